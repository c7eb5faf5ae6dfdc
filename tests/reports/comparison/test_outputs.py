"""The command and its files."""

import shlex
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from ferlab.cli.report_command import main
from ferlab.errors import UserError
from tests.reports.comparison.folders import reported, write_run, write_sweep
from tests.reports.pages import read_page

HOSTILE = [r"a_b%&\input{x}", "=cmd()", "<script>x</script>", "[a](b)|*c*`d`_e_", "$#~^^5c--é笑", "@SUM(1)"]


@pytest.fixture
def hostile(tmp_path):
    jobs = {
        shlex.quote(f"backbone.name={name}"): {"figures": {"train/seconds": 9**at}} for at, name in enumerate(HOSTILE)
    }
    return write_sweep(tmp_path / "a_b%&", jobs | {"backbone.name=x": HOSTILE[2]})


def texts(path):
    return [element.text for element in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]


def test_users_text_stays_text(hostile):
    rows = reported(hostile)
    assert [row["backbone.name"].removeprefix("'") for row in rows] == [*HOSTILE, "x"]
    assert not any(cell.startswith(("=", "@")) for row in rows for cell in row.values())
    rendered = MarkdownIt().enable("table").render((hostile / "results.md").read_text(encoding="utf-8"))
    (hostile / "rendered.html").write_text(rendered.replace(" />", ">").join(["<div>", "</div>"]), encoding="utf-8")
    for page in (read_page(hostile / name) for name in ("results.html", "rendered.html")):
        assert [row[0] for row in page.tables()[0][1:]] == [*HOSTILE, "x"]
        assert not page.all("script", "a", "link")
    for chart in ("scores", "time"):
        assert {f"backbone.name={name}" for name in HOSTILE} <= set(texts(hostile / f"results-{chart}.svg"))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("document", ["results.tex", "paper.tex"])
def test_the_latex_compiles_alone_and_within_a_paper(hostile, document):
    write_sweep(hostile / "grid", {f"dataset=demo loss.s={s} loss.m={m}": {} for s in range(7) for m in range(6)})
    reported(hostile)
    (hostile / "x.tex").write_text(r"\errmessage{a name was run}")
    paper = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}\input{results}\typeout{after}"
    (hostile / "paper.tex").write_text(paper + r"\end{document}")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", document]
    done = subprocess.run(command, cwd=hostile, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
    assert "Output written" in done.stdout
    assert "Overfull" not in done.stdout
    assert ("\nafter" in done.stdout) == (document == "paper.tex")


def test_one_axis_draws_a_curve_and_two_a_heat_map(tmp_path):
    jobs = {f"loss.m=0.30 loss.s={scale}": {"test": 0.5} for scale in (5, 10, 20)} | {"loss.m=0.30 loss.s=15": "Killed"}
    reported(write_sweep(tmp_path, jobs))
    assert any("loss.s=15: failed" in text for text in texts(tmp_path / "results-loss.s.svg"))
    reported(write_sweep(tmp_path, jobs | {f"loss.m=0.40 loss.s={scale}": {"test": 0.75} for scale in (5, 10)}))
    assert sorted(path.name for path in tmp_path.glob("*.svg")) == ["results-test.svg", "results-validation.svg"]
    assert "50.00 50.00 failed 50.00 75.00 75.00 not run not run" in " ".join(texts(tmp_path / "results-test.svg"))


def test_time_is_drawn_where_it_differs_with_the_hardware_told_apart(tmp_path):
    write_run(tmp_path / "a", "experiment=fast")
    write_run(tmp_path / "b", "experiment=best")
    reported(tmp_path)
    assert not (tmp_path / "results-time.svg").exists()
    write_run(tmp_path / "c", "experiment=fast", val=0.7, figures={"train/seconds": 2}, hardware="H100, bf16-mixed")
    reported(tmp_path)
    found = texts(tmp_path / "results-time.svg")
    assert found.count("experiment=fast") == 2
    assert {"H100, bf16-mixed", "x86_64 CPU, 2 threads", "experiment=best", "1 min"} <= set(found)


def test_synthetic_data_and_the_papers_protocol_are_labelled_beside_every_figure(tmp_path, capsys):
    (row, _) = reported(write_sweep(tmp_path, {f"dataset=demo protocol=paper loss.s={s}": {} for s in (5, 9)}))
    label = "demo (synthetic data; protocol=paper: selected on test)"
    assert (row["synthetic"], row["data_protocol"]) == ("true", "paper")
    assert capsys.readouterr().out.count(label) == 2
    assert (tmp_path / "results.tex").read_text().count(label) == 2
    assert label in " ".join(texts(tmp_path / "results-loss.s.svg"))
    assert all(
        label in title for title, part in read_page(tmp_path / "results.html").sections().items() if part.tables()
    )


@pytest.mark.parametrize("name", ["results.csv", "results.html", "results-loss.s.svg"])
def test_no_other_file_is_written_over(tmp_path, name):
    write_sweep(tmp_path, {"loss.s=5": {}, "loss.s=9": {}})
    theirs = [tmp_path / name, tmp_path / "report.html", tmp_path / "job0/report.html"]
    for path in theirs:
        path.write_text("mine")
    for folder in (tmp_path, tmp_path, tmp_path / "job0"):
        main([f"input={folder}"])
    assert {path.read_text() for path in theirs} == {"mine"}
    assert [path.name for path in tmp_path.glob("*.md")] == ["results_2.md"]


def test_the_command_takes_several_inputs_and_needs_no_torch(tmp_path):
    for name, loss in (("a1", "cosine"), ("a2", "island"), ("b", "softmax")):
        write_run(tmp_path / name, f"loss={loss}")
    code = "import sys, ferlab.cli; ferlab.cli.main(); assert not {'torch', 'hydra'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code, "report", "input=a*", "input=b"], check=True)
    assert len((tmp_path / "outputs/report/results.csv").read_text().splitlines()) == 4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("input=nowhere", "is not a folder"),
        ("input=empty", "holds no run"),
        ("input=newer", "run format 2"),
        ("input=run metric=acuracy", "Choices: accuracy"),
        ("input=run output=run/run.json", "is a file"),
    ],
)
def test_bad_input_is_named(tmp_path, arguments, message):
    write_run(tmp_path / "run")
    write_run(tmp_path / "newer", record={"format": 2})
    (tmp_path / "empty").mkdir()
    with pytest.raises(UserError, match=message):
        main(arguments.split())


def test_a_sweep_in_which_every_job_failed_still_has_a_report(tmp_path):
    rows = reported(write_sweep(tmp_path, {"loss.s=5": "Killed", "loss.s=9": "Killed"}))
    assert [(row["dataset"], row["status"]) for row in rows] == [("fer2013", "failed")] * 2


def test_some_of_a_sweeps_jobs_keep_their_errors(tmp_path, capsys):
    write_sweep(tmp_path, {"loss.s=5": {}, "loss.s=9": "Out of memory", "loss=island": {}})
    rows = reported(tmp_path / "job0", tmp_path / "job1")
    assert [(row["name"], row["status"]) for row in rows] == [("loss.s=5", "finished"), ("loss.s=9", "failed")]
    assert "Out of memory" in " ".join(capsys.readouterr().out.split())  # wherever the line wraps


def test_control_codes_and_bytes_that_are_no_text_reach_no_file(tmp_path):
    write_run(tmp_path / "a", "note=caf\udce9\x1b[2J\r")
    write_run(tmp_path / "b", "note=plain")
    assert reported(tmp_path)[0]["note"] == "caf\ufffd\ufffd[2J\ufffd"
    written = [path.read_bytes().decode() for path in tmp_path.glob("results*")]
    assert [("caf" in text, "\x1b" in text or "\r" in text) for text in written] == [(True, False)] * 5
