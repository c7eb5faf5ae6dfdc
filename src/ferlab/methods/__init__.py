"""The papers' methods, each a LightningModule."""

from ferlab.methods.classifier import Classifier
from ferlab.methods.edl_lrl import EdlLrl
from ferlab.methods.ensemble import Ensemble
from ferlab.methods.spam_cnn import SpamCnn

__all__ = ["Classifier", "EdlLrl", "Ensemble", "SpamCnn"]
