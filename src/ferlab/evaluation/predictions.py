"""The predictions table: a row per scored sample, and a probability column per class."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ferlab.data.manifest import Manifest
from ferlab.files import write_text

TEXT_COLUMNS = ("id", "split", "label", "prediction")
RESERVED_COLUMNS = (*TEXT_COLUMNS, "fold")
# A spreadsheet runs a cell that starts like a formula, unless an apostrophe stands before it.
_FORMULA_START = re.compile(r"^(?=[=+\-@\t\r'])")
_APOSTROPHE = re.compile(r"^'")


def predictions_table(rows: Manifest, split: str, probabilities: NDArray[np.float64], fold: int | None) -> pd.DataFrame:
    names = np.array(rows.classes, dtype=object)
    table = pd.DataFrame(
        {"id": rows.ids, "split": split, "label": names[rows.labels], "prediction": names[probabilities.argmax(1)]}
    )
    if fold is not None:
        table["fold"] = fold
    return table.join(pd.DataFrame(probabilities, columns=rows.classes))


def write_predictions(path: Path, table: pd.DataFrame) -> None:
    write_text(
        path, _substitute(table, _FORMULA_START, "'").to_csv(index=False, float_format="%.7g", lineterminator="\n")
    )


def read_predictions(path: Path) -> pd.DataFrame:
    table = pd.read_csv(path, dtype=dict.fromkeys(TEXT_COLUMNS, str), keep_default_na=False)
    return _substitute(table, _APOSTROPHE, "")


def _substitute(table: pd.DataFrame, pattern: re.Pattern[str], text: str) -> pd.DataFrame:
    cells = {column: table[column].str.replace(pattern, text, regex=True) for column in TEXT_COLUMNS}
    return table.assign(**cells).rename(columns=lambda name: pattern.sub(text, name))
