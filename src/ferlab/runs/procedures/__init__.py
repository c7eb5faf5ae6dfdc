"""How each method gets from a split to a fitted recognizer."""

from typing import Protocol

from ferlab.errors import UserError
from ferlab.methods import Classifier, EdlLrl, Ensemble, FerAm, Svm
from ferlab.parts import prepare
from ferlab.runs.config import RunConfig
from ferlab.runs.procedures import edl_lrl, ensemble, fer_am, network, svm
from ferlab.runs.stage import Fitted, Stage

PARTS = ("backbone", "members", "checkpoints", "loss", "optimizer", "scheduler", "augment")


class Procedure(Protocol):
    """A module of this package."""

    def parts(self, config: RunConfig) -> set[str]:
        """Which of PARTS it needs. It has no use for the others."""

    def check(self, stage: Stage) -> None:
        """Refuse what cannot work, before any training."""

    def fit(self, stage: Stage) -> Fitted:
        """Fit, or go on from what the stage's folder holds."""


# The first that fits is taken, so a subclass comes before its base.
PROCEDURES: dict[type, Procedure] = {FerAm: fer_am, Classifier: network, Ensemble: ensemble, EdlLrl: edl_lrl, Svm: svm}


def procedure_for(config: RunConfig) -> Procedure:
    method = prepare("method", config.method).func
    found = [known for base, known in PROCEDURES.items() if isinstance(method, type) and issubclass(method, base)]
    if not found:
        raise UserError(f"method._target_={config.method['_target_']} must be a subclass of a ferlab method.")
    needed = found[0].parts(config)
    for part in PARTS:
        if part in needed and not getattr(config, part):
            raise UserError(f"The method {method.__name__} needs {part}=.")
        if part not in needed and getattr(config, part):
            raise UserError(
                f"The method {method.__name__} has no use for {part}=. Drop that, or choose the method by experiment=."
            )
    return found[0]
