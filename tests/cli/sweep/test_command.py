import json
import os
import shlex
import signal
import subprocess
import sys

import pytest

from ferlab.cli.arguments import parse
from ferlab.cli.compose import CONF
from ferlab.cli.sweep.points import points_of
from ferlab.files import read_json
from ferlab.runs.sweep_record import read_sweep
from tests.cli.sweep.parts import STEPS
from tests.cli.sweep.probes import processes_in, until
from tests.data import layouts
from tests.runs.test_tracking import leet
from tests.tiny import tiny

SWEEPS = CONF.parent / "sweeps"


def points(*arguments):
    options = parse("train", list(arguments), trains=True)
    return list(points_of(options.overrides, options.variants, None))


def test_jobs_are_known_by_their_config_also_after_the_grid_has_grown(ferlab, tmp_path):
    status, printed = ferlab("train", "-m", *tiny("loss.s=5,10,10.0", "output_dir=sweep"))
    assert (status, printed.count("] Finished")) == (0, 2)
    status, printed = ferlab("train", "-m", *tiny("seed=1,0", "loss.s=10", "output_dir=sweep"))
    assert (status, printed.count("] Finished"), "2 jobs, of which 1 finished before" in printed) == (0, 1, True)
    jobs = read_sweep(tmp_path / "sweep")
    assert [(job.settings["loss.s"], job.settings["seed"]) for job in jobs] == [(5, 0), (10, 0), (10, 1)]
    records = {path.parent.name: read_json(path) for path in tmp_path.glob("sweep/*/run.json")}
    assert {name: record["settings"] for name, record in records.items()} == {job.folder: job.settings for job in jobs}
    assert (tmp_path / "sweep/results.html").exists()
    status, printed = ferlab(*shlex.split(records[jobs[0].folder]["command"])[1:])
    assert (status, "This run has finished before" in printed) == (0, True)


def test_each_job_is_a_wandb_run_in_the_sweeps_group(ferlab, tmp_path):
    assert ferlab("train", "-m", *tiny("seed=0,1", "logger=wandb", "output_dir=my_sweep"))[0] == 0
    runs = [json.loads(leet("summary", run)) for run in sorted(tmp_path.glob("my_sweep/*/wandb/offline-run-*"))]
    configs = [run["config"]["cfg"] for run in runs]
    assert [(config["seed"], config["logger"]["group"]) for config in configs] == [(0, "my_sweep"), (1, "my_sweep")]
    assert len({run["run_id"] for run in runs if run["state"] == "finished"}) == 2


def test_a_job_that_fails_lets_the_rest_finish(ferlab, tmp_path):
    status, printed = ferlab("train", "-m", *tiny("optimizer=sgd", "optimizer.lr=1e30,0.1", "hydra/launcher=basic"))
    assert (status, len(list(tmp_path.glob("outputs/sweep-demo/*/metrics.json")))) == (1, 1)
    assert printed.index("Failed: optimizer.lr=1e+30") < printed.index("Started optimizer.lr=0.1")
    assert "1 of 2 jobs failed" in printed


def test_a_killed_job_is_reported_and_later_continued(ferlab, tmp_path):
    command = ("train", "-m", *tiny(*STEPS, "+loss.fatal=true,false", "output_dir=sweep"))
    assert ferlab(*command)[0] == 1
    killed, spared = read_sweep(tmp_path / "sweep")
    assert ("SIGKILL" in killed.error, spared.error) == (True, None)
    assert ferlab(*command)[0] == 0
    assert [job.error for job in read_sweep(tmp_path / "sweep")] == [None, None]
    killed, spared = (tmp_path / "sweep" / job.folder for job in (killed, spared))
    assert "from step 10 of 20" in (killed / "job.log").read_text()
    assert (killed / "predictions.csv").read_text() == (spared / "predictions.csv").read_text()


@pytest.mark.skipif(sys.platform != "linux", reason="looks for processes in /proc")
def test_ctrl_c_leaves_no_process(tmp_path):
    layouts.write(tmp_path / "apart/hold", "")
    folder = tmp_path / "apart"
    command = [sys.executable, CONF.parent / "src/train.py", "-m", *tiny(*STEPS, "seed=0,1,2", "output_dir=sweep")]
    settings = {"cwd": folder, "env": os.environ | {"PYTHONPATH": CONF.parent}, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*command, "hydra.launcher.n_jobs=2"], start_new_session=True, **settings) as sweep:
        try:
            until(lambda: len(list(folder.glob("halfway-*"))) == 2 or sweep.poll())
        finally:
            os.killpg(sweep.pid, signal.SIGINT)
        printed = sweep.communicate()[1]
    assert (sweep.returncode, "Traceback" in printed) == (130, False)
    until(lambda: not processes_in(folder), 30)
    assert [job.error for job in read_sweep(folder / "sweep")] == [None] * 3
    assert len(list(folder.glob("sweep/*/last.ckpt"))) == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-m", "loss.s=5,-1"], "No job was started, because of loss.s=-1"),
        (["--variant", "", "--variant", "los=softmax"], "because of los=softmax. los is not a setting"),
        (["--variant", "loss.s='5"], "a quotation mark is not closed"),
        (["--variant", "jobs_per_gpu=2"], "cannot be part of a --variant"),
        (["-m", "trainer.devices=[1]"], "set CUDA_VISIBLE_DEVICES"),
        (["-m", "jobs_per_gpu=0"], "jobs_per_gpu=0: it should be greater than 0"),
        (["-m", "hydra.launcher.n_jobs=some"], "could not be converted to Integer"),
        (["-m", "hydra.launcher.partition=gpu"], "need hydra/launcher=submitit_slurm"),
        (["-m", "hydra/launcher=submitit_local"], "is not supported"),
        (["-m", "hydra.sweep.dir=here"], "is output_dir="),
        (["jobs_per_gpu=2"], "It needs -m"),
    ],
)
def test_a_mistake_stops_the_sweep_before_it_starts(ferlab, tmp_path, arguments, message):
    status, printed = ferlab("train", *tiny(), *arguments)
    assert (status, list(tmp_path.iterdir())) == (1, [])
    assert message in printed


def test_variants_are_changes_to_a_base():
    found = points("loss.s=10", "seed=0,1", "--variant", "", "--variant", "loss.s=20", "--variant", "seed=7 tta=none")
    assert [(each.config.loss["s"], each.config.seed, each.config.tta) for each in found] == [
        (10, 0, "flip"),
        (10, 1, "flip"),
        (20, 0, "flip"),
        (20, 1, "flip"),
        (10, 7, "none"),
    ]
    assert found[-1].title == "loss.s=10 seed=7 tta=none"


def test_the_papers_first_two_tables_have_eleven_points():
    apart = [f"--variant=@{SWEEPS / name}" for name in ("cosine_table1_margin.args", "cosine_table2_scale.args")]
    joined, together = (
        {(point.config.loss["s"], point.config.loss["m"]) for point in points(*arguments)}
        for arguments in (apart, [f"@{SWEEPS / 'cosine_tables_1_2.args'}"])
    )
    assert (len(joined), joined) == (11, together)
