"""Draws docs/results.svg from the FER2013 rows of the table in docs/results.md: python -m benchmarks.results_chart"""

import math
import re
from pathlib import Path

from ferlab.reports.page import standalone_svg
from ferlab.reports.time_chart import Point, time_chart

PAGE = Path(__file__).parents[1] / "docs/results.md"


def number(cell):
    found = re.search(r"\d[\d,.]*", cell)
    return found and float(found[0].replace(",", ""))


def svg():
    lines = PAGE.read_text(encoding="utf-8").splitlines()
    header, *rows = ([cell.strip() for cell in line.split("|")] for line in lines if line.startswith("|"))
    points = []
    for row in (dict(zip(header, row, strict=True)) for row in rows if row[1] == "FER2013"):
        name = re.search(r"`(\w+)", row["`experiment`"])[1]
        if name == "svm":  # so far below that it would squeeze the others together
            continue
        kind = "From ImageNet's weights" if name == "finetune" else "No outside data"
        test, views = (number(row[column]) for column in ("Test", "With views"))
        points.append(
            Point(name, kind, math.log10(60 * number(row["Core-minutes"])), test / 100, views and views / 100)
        )
    title = "FER2013 PrivateTest accuracy against training time on one CPU core"
    return standalone_svg(time_chart(points, points, title=title, y_format="%"), "Drawn by benchmarks.results_chart")


if __name__ == "__main__":
    PAGE.with_suffix(".svg").write_text(svg(), encoding="utf-8")
