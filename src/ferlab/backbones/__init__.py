"""Networks from images to feature vectors. Checkpoints name them by the paths exported here."""

from ferlab.backbones.base import Backbone
from ferlab.backbones.fer_am import FerAm
from ferlab.backbones.lbp import Lbp
from ferlab.backbones.mini_xception import MiniXception
from ferlab.backbones.residual import Residual
from ferlab.backbones.spam_cnn import SpamCnn
from ferlab.backbones.subnets import SubnetA, SubnetB, SubnetC
from ferlab.backbones.timm_model import Timm
from ferlab.backbones.trunks import SmallTrunk, TimmTrunk

__all__ = [
    "Backbone",
    "FerAm",
    "Lbp",
    "MiniXception",
    "Residual",
    "SmallTrunk",
    "SpamCnn",
    "SubnetA",
    "SubnetB",
    "SubnetC",
    "Timm",
    "TimmTrunk",
]
