"""The predictions table: a row per scored sample, and a probability column per class.

After the classes come what a comparison of runs needs: `subject` where subjects are known, and each row's `kl` where
the data has label distributions.
"""

import re
from collections.abc import Collection
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ferlab.data.manifest import Manifest
from ferlab.files import write_text
from ferlab.formulas import FORMULA_START

TEXT_COLUMNS = ("id", "split", "label", "prediction", "subject")
RESERVED_COLUMNS = (*TEXT_COLUMNS, "fold", "kl", "condition")
_APOSTROPHE = re.compile(r"^'")


def predictions_table(rows: Manifest, split: str, probabilities: NDArray[np.float64], fold: int | None) -> pd.DataFrame:
    names = np.array(rows.classes, dtype=object)
    table = pd.DataFrame(
        {"id": rows.ids, "split": split, "label": names[rows.labels], "prediction": names[probabilities.argmax(1)]}
    )
    if fold is not None:
        table["fold"] = fold
    table = table.join(pd.DataFrame(probabilities, columns=rows.classes))
    if any(rows.subjects):
        table["subject"] = rows.subjects
    if rows.distributions is not None:
        from ferlab.evaluation.measures import per_row  # here, so that reading the table needs no torch

        table["kl"] = per_row("kl", probabilities, rows.distributions).numpy()
    return table


def write_predictions(path: Path, table: pd.DataFrame) -> None:
    write_text(
        path, _substitute(table, FORMULA_START, "'").to_csv(index=False, float_format="%.7g", lineterminator="\n")
    )


def read_predictions(path: Path, columns: Collection[str] | None = None) -> pd.DataFrame:
    """All the columns, or those of `columns` that the file has."""
    content = path.read_bytes()
    table = pd.read_csv(
        BytesIO(content),
        usecols=None if columns is None else lambda name: name.removeprefix("'") in columns,
        dtype=dict.fromkeys(TEXT_COLUMNS, str),
        na_filter=False,
        low_memory=False,
    )
    return _substitute(table, _APOSTROPHE, "") if b"'" in content else table


def _substitute(table: pd.DataFrame, pattern: re.Pattern[str], text: str) -> pd.DataFrame:
    cells = {name: table[name].str.replace(pattern, text, regex=True) for name in TEXT_COLUMNS if name in table}
    return table.assign(**cells).rename(columns=lambda name: pattern.sub(text, name))
