"""The figures that runs can be ranked by."""

from dataclasses import dataclass

from ferlab.reports.blocks import ABSENT

SPLITS = {"val": "validation", "test": "test"}  # those that are scored, in words


@dataclass(frozen=True)
class Metric:
    name: str  # as in metrics.json, after "val/" or "test/"
    title: str
    higher_is_better: bool
    percent: bool = False

    def merit(self, value: float) -> float:
        return value if self.higher_is_better else -value

    def text(self, value: float | None, sign: str = "") -> str:
        if value is None:
            return ABSENT
        return f"{100 * value:{sign}z.2f}" if self.percent else f"{value:{sign}z.4f}"

    @property
    def heading(self) -> str:
        return self.title + " (%)" * self.percent

    @property
    def capitalized(self) -> str:
        return self.title[0].upper() + self.title[1:]

    @property
    def tick_format(self) -> str:
        return "%" if self.percent else ",g"


DISTRIBUTION_METRICS = (
    Metric("chebyshev", "Chebyshev", False),
    Metric("clark", "Clark", False),
    Metric("canberra", "Canberra", False),
    Metric("kl", "KL", False),
    Metric("cosine", "Cosine", True),
    Metric("intersection", "Intersection", True),
)
METRICS = {
    metric.name: metric
    for metric in (
        Metric("accuracy", "accuracy", True, percent=True),
        Metric("accuracy_tta", "TTA accuracy", True, percent=True),
        Metric("mean_class_accuracy", "mean class accuracy", True, percent=True),
        Metric("macro_f1", "macro F1", True, percent=True),
        Metric("nll", "NLL", False),
        Metric("ece", "calibration error", False, percent=True),
        *DISTRIBUTION_METRICS,
    )
}
ACCURACY = METRICS["accuracy"]
UNSEEN = Metric("accuracy_unseen", "unseen", True, percent=True)  # of test rows only, so it can rank nothing
