"""`ferlab eval`: a checkpoint's scores on any data set, clean, occluded and corrupted."""

from collections.abc import Sequence
from pathlib import Path
from textwrap import fill, indent
from typing import TYPE_CHECKING

from ferlab.cli.arguments import parse
from ferlab.cli.compose import CONF, compose_plain
from ferlab.cli.missing_data import refuse_missing_data

if TYPE_CHECKING:
    from ferlab.runs.evaluation.config import EvalConfig

HELP = """usage: ferlab eval checkpoint=RUN [dataset=NAME] [key=value ...] [--config-dir FOLDER] [--import MODULE]

Scores a checkpoint of any method: accuracy with its interval, calibration, synthetic occlusion, corruptions and the
published subsets. Writes report.html, metrics.json, predictions.csv and conditions.csv to a folder of its own.

examples:
  ferlab eval checkpoint=RUN                                  on the run's own data set
  ferlab eval checkpoint=RUN/best.ckpt dataset=ferplus
  ferlab eval checkpoint=RUN dataset=folder dataset.root=faces 'occlusions=[mask]' 'corruptions=[]'
  ferlab eval checkpoint=RUN dataset=ferplus against=outputs/eval-OTHER
  ferlab eval checkpoint=RUN --import mine                    with your own backbone, from mine.py

data sets (with the same dataset.KEY settings as in training):
{datasets}

settings:
{settings}"""


def main(arguments: list[str]) -> None:
    if {"--help", "-h"}.intersection(arguments):
        names = ", ".join(sorted(path.stem for path in (CONF / "dataset").glob("*.yaml")))
        settings = (CONF / "eval.yaml").read_text(encoding="utf-8").partition("\n\n")[2]
        return print(HELP.format(datasets=indent(fill(names, 116), "  "), settings=indent(settings, "  ")), end="")
    options = parse("eval", arguments, trains=False)
    config = compose_eval(options.overrides, options.config_dir)
    _refuse_missing_files(config)

    # Only now, so that those mistakes are refused without waiting for torch.
    from ferlab.console import out
    from ferlab.reports.evaluation import summary_sections
    from ferlab.reports.terminal import print_sections
    from ferlab.runs.evaluation.evaluate import evaluate
    from ferlab.runs.folder import REPORT

    folder, findings = evaluate(config, ["ferlab", "eval", *arguments])
    out.print()
    print_sections(summary_sections(findings))
    return out.print(f"Report: {folder / REPORT}")


def compose_eval(overrides: Sequence[str], config_dir: Path | None = None) -> "EvalConfig":
    plain = compose_plain(overrides, config_dir, "eval")
    plain.get("dataset", {}).pop("prefers", None)  # it is about training

    from ferlab.parts import checked
    from ferlab.runs.evaluation.config import EvalConfig

    return checked("", plain, EvalConfig)


def _refuse_missing_files(config: "EvalConfig") -> None:
    from ferlab.runs.checkpoints import locate_checkpoints

    locate_checkpoints(config.checkpoint)
    refuse_missing_data(config.dataset or {})
