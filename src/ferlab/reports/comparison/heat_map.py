"""A study's scores over two axes."""

from ferlab.reports.blocks import Cell, Table
from ferlab.reports.charts import Chart, Tile, short, text_width
from ferlab.reports.comparison.axes import levels
from ferlab.reports.comparison.findings import Findings
from ferlab.reports.comparison.tables import shortfalls
from ferlab.reports.metrics import SPLITS

_TILE = (66, 38)  # pixels
_BELOW = 36  # pixels for the axis
_DEPTHS = (0.08, 0.95)


def heat_map(findings: Findings, split: str) -> Chart:
    down, across = findings.study.design.axes
    rows, columns = (levels(values[axis] for values in findings.study.design.values) for axis in (down, across))
    tiles = _tiles(findings, split, rows, columns)
    title = f"{SPLITS[split].capitalize()} {findings.metric.heading}"
    chosen = f"chosen on {SPLITS[findings.chosen_on]}."
    marked = any(tile.kind == "chosen" for tile in tiles.values())
    partial = shortfalls(findings, [each for each in findings.study.candidates if not findings.gap(each)])
    cells = {place: Cell(tile.text, strong=tile.kind == "chosen") for place, tile in tiles.items()}
    table = Table(
        [down, *(f"{across}={column}" for column in columns)],
        [[row, *(cells[row, column] for column in columns)] for row in rows],
        caption=f"{title}." + f" Bold: {chosen}" * marked + partial,
    )
    left = max(text_width(short(row)) for row in rows) + 28
    width = max(_TILE[0], *(text_width(short(column)) + 8 for column in columns)) * len(columns)
    return Chart(
        title=title,
        name=SPLITS[split],
        tiles=list(tiles.values()),
        note="Stronger blue is better." + f" Outlined: {chosen}" * marked + partial,
        table=table,
        x_label=across,
        y_label=down,
        x_ticks=[(x, short(column)) for x, column in enumerate(columns)],
        y_ticks=[(-y, short(row)) for y, row in enumerate(rows)],
        size=(round(max(left + width, 300)), round(max(_TILE[1] * len(rows), text_width(down))) + _BELOW),
        margins=(left, 0, 0, _BELOW),
    )


def _tiles(findings: Findings, split: str, rows: list[str], columns: list[str]) -> dict[tuple[str, ...], Tile]:
    metric, candidates = findings.metric, findings.study.candidates
    scores = {each: score for each in candidates if (score := findings.score(each, split)) is not None}
    worst, best = min(map(metric.merit, scores.values())), max(map(metric.merit, scores.values()))
    tiles: dict[tuple[str, ...], Tile] = {
        (row, column): Tile((x, -y), "not run", kind="empty")
        for y, row in enumerate(rows)
        for x, column in enumerate(columns)
    }
    for candidate in candidates:
        place = tuple(candidate.values.values())
        if candidate in scores:
            share = (metric.merit(scores[candidate]) - worst) / (best - worst) if best > worst else 0.5
            depth, text = _DEPTHS[0] + share * (_DEPTHS[1] - _DEPTHS[0]), metric.text(scores[candidate])
            tiles[place] = Tile(tiles[place].point, text, depth, "chosen" if candidate is findings.winner else "scored")
        else:
            gap = findings.gap(candidate)
            tiles[place] = Tile(tiles[place].point, gap or "unscored", kind="broken" if gap else "empty")
    return tiles
