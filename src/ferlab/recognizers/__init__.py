"""What every method ends in: face crops in, probabilities by class name out. Checkpoints name these paths."""

from ferlab.recognizers.base import Recognizer
from ferlab.recognizers.fusion import Fused
from ferlab.recognizers.maximum_entropy import MaximumEntropy
from ferlab.recognizers.network import Network

__all__ = ["Fused", "MaximumEntropy", "Network", "Recognizer"]
