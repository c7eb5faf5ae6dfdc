"""The classical baseline: a linear support vector machine for each class against the rest, on fixed features.

    minimise  ½‖w‖² + C·Σ_i max(0, 1 − y_i·(w·x_i + b))²

Its probabilities are a softmax of the margins, at the temperature that fits the validation rows.
"""

from dataclasses import dataclass

from pydantic import PositiveFloat
from sklearn.svm import LinearSVC

from ferlab.data.manifest import Indices
from ferlab.solvers.admm import Matrix
from ferlab.solvers.discriminant import Layer
from ferlab.solvers.scaling import Scaler, Scaling


@dataclass(frozen=True, kw_only=True)
class Svm:
    c: PositiveFloat
    scaling: Scaling

    def fit(self, features: Matrix, labels: Indices, classes: int, *, balanced: bool) -> tuple[Scaler, Layer]:
        scaler = Scaler.fit(self.scaling, features)
        # The primal solver draws no random numbers.
        machine = LinearSVC(C=self.c, dual=False, class_weight="balanced" if balanced else None)
        return scaler, Layer.of(machine.fit(scaler(features), labels), classes)
