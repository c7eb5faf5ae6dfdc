"""Networks from images to feature vectors. Checkpoints name them by the paths exported here."""

from ferlab.backbones.base import Backbone
from ferlab.backbones.lbp import Lbp
from ferlab.backbones.mini_xception import MiniXception
from ferlab.backbones.spam_cnn import SpamCnn
from ferlab.backbones.subnets import SubnetA, SubnetB, SubnetC
from ferlab.backbones.timm_model import Timm

__all__ = ["Backbone", "Lbp", "MiniXception", "SpamCnn", "SubnetA", "SubnetB", "SubnetC", "Timm"]
