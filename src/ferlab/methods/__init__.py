"""The papers' methods, each a LightningModule, and the SVM that they are compared with."""

from ferlab.methods.classifier import Classifier
from ferlab.methods.edl_lrl import EdlLrl
from ferlab.methods.ensemble import Ensemble
from ferlab.methods.fer_am import FerAm
from ferlab.methods.spam_cnn import SpamCnn
from ferlab.methods.svm import Svm

__all__ = ["Classifier", "EdlLrl", "Ensemble", "FerAm", "SpamCnn", "Svm"]
