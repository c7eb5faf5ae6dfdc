"""A spreadsheet runs a cell that starts like a formula, unless an apostrophe stands before it."""

import re

# With the apostrophe itself, so that a reader can always take one off.
FORMULA_START = re.compile(r"^(?=[=+\-@\t\r'])")


def as_text(cell: str) -> str:
    return FORMULA_START.sub("'", cell)
