import io
import sys

from rich.table import Table

from ferlab.console import out


def test_the_users_text_cannot_steer_the_terminal(capsys):
    name, table = "[red]:smile:\x1b[2J\udcff", Table("a heading wider than the name")
    table.add_row(name)
    out.print(f"{name}\nnext")
    out.print(table)
    printed = capsys.readouterr().out
    assert printed.count("[red]:smile:\ufffd[2J\ufffd") == 2
    assert "\nnext\n" in printed


def test_what_the_output_cannot_encode_stops_nothing(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252", newline=""))
    out.print("é表.jpg")
    assert sys.stdout.buffer.getvalue() == b"\xe9?.jpg\n"
