"""A page's tables as LaTeX floats, in a file that compiles alone and that a paper can also \\input."""

import re
import unicodedata
from collections.abc import Sequence

from ferlab.reports.blocks import Cell, Notice, Section, Table, flattened
from ferlab.reports.charts import Chart

_ROWS = 36  # of one float, which cannot break across pages
_OPENING = r"""% To \input this file, load the packages booktabs and graphicx.
\ifdefined\section \def\ferlabend{}\else
  \documentclass{article}\usepackage[margin=2cm]{geometry}\usepackage{booktabs,graphicx}
  \begin{document}\def\ferlabend{\null\end{document}}
\fi
"""
_FLOAT = r"""\begin{table}[htbp]
\centering\small
\caption{%s}
\medskip
\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{\begin{tabular}{%s}
\toprule
%s \\
\midrule
%s \\
\bottomrule
\end{tabular}}
\end{table}
"""
_SYMBOLS = {
    **{symbol: f"\\{symbol}" for symbol in "#$%&_{}"},
    **{symbol: f"{{{symbol}}}" for symbol in "[]*"},  # after a row's end they would be its arguments
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    "–": "--",
    "±": r"$\pm$",
    "ß": r"\ss{}",
    "ø": r"\o{}",
}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))


def latex(sections: Sequence[Section]) -> str:
    floats = []
    for section in sections:
        blocks = [block.table if isinstance(block, Chart) else block for block in flattened(section.blocks)]
        notices = [block.text for block in blocks if isinstance(block, Notice)]
        for table in (block for block in blocks if isinstance(block, Table)):
            caption = " ".join(filter(None, [f"{section.title}.", section.note, table.caption, *notices]))
            floats += [_float(table, start, caption, section.title) for start in range(0, len(table.rows), _ROWS)]
    return "\n".join([_OPENING, *floats, "\\ferlabend\n"])


def escape(text: str) -> str:
    """ASCII that every engine prints as the text. A letter that pdfLaTeX has no font for shows as its code point."""
    return "".join(map(_character, re.sub(r"([-'])(?=\1)", "\\1\0", unicodedata.normalize("NFC", text))))


def _character(character: str) -> str:
    if character == "\0":  # between two that would join, as -- does into a dash
        return "{}"
    if character in _SYMBOLS or character.isascii():
        return _SYMBOLS.get(character, character if character.isprintable() else " ")
    parts = unicodedata.normalize("NFD", character)
    if parts[0].isascii() and parts[0].isalpha() and parts[1:] in _ACCENTS:
        return f"\\{_ACCENTS[parts[1:]]}{{{parts[0]}}}"
    return f"{{[}}U+{ord(character):04X}{{]}}"


def _float(table: Table, start: int, caption: str, title: str) -> str:
    aligned = ["l" if at < table.names else "r" for at in range(len(table.header))]
    header = " & ".join(map(_heading, table.header, aligned))
    rows = " \\\\\n".join(" & ".join(map(_cell, cells)) for cells in table.cells[start : start + _ROWS])
    # LaTeX holds only so many floats that wait for a page.
    flush = "\\clearpage\n" * (len(table.rows) > _ROWS)
    return _FLOAT % (escape(f"{title}, continued." if start else caption), "".join(aligned), header, rows) + flush


def _heading(text: str, side: str) -> str:
    lines = " \\\\ ".join(map(escape, text.split("\n")))
    return f"\\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{lines}\\end{{tabular}}" if "\n" in text else lines


def _cell(cell: Cell) -> str:
    text = re.sub(r"(?:^|(?<=\{\[\})|(?<= ))-(?=\d)", "$-$", escape(cell.text))
    return f"\\textbf{{{text}}}" if cell.strong else text
