import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from ferlab.cli.compose import CONF, compose_config
from ferlab.cli.sweep import node as node_module
from ferlab.cli.sweep.jobs import Planned
from ferlab.cli.sweep.node import Node
from ferlab.cli.sweep.processes import Call, Died
from ferlab.cli.sweep.slots import Cards, Slots
from ferlab.cli.sweep.view import View
from ferlab.console import err
from ferlab.files import read_json
from ferlab.runs.identity import code_hash
from tests.cli.sweep.probes import code_hash_if_the_source_were, given, processes_in, stand_in, start_a_rank, until

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="looks for processes in /proc")


@pytest.fixture(scope="module")
def config():
    return compose_config([])


@pytest.fixture
def jobs(config, tmp_path, monkeypatch):
    monkeypatch.setattr(node_module, "train", stand_in)
    monkeypatch.setattr(node_module.joblib, "cpu_count", lambda: 16)
    monkeypatch.delenv("OMP_NUM_THREADS")

    def make(count, *, on_gpu=True, devices=1, threads=None):
        chosen = config.model_copy(update={"trainer": config.trainer | {"devices": devices}})
        shared = {"config": chosen, "command": [], "finished": False, "notices": [], "on_gpu": on_gpu}
        return [Planned(title=f"[{n}]", folder=tmp_path / f"job{n}", threads=threads, **shared) for n in range(count)]

    return make


@pytest.fixture
def start():
    """Hand a job to a node. All are stopped after the test."""
    with ThreadPoolExecutor(8) as pool, ExitStack() as stops:

        def submit(node, job):
            stops.callback(node.stop)
            return pool.submit(node.run, job, View([job]))

        yield submit


def node_for(jobs, cards=("3", "5"), gigabytes=8, at_once=None, jobs_per_gpu=None):
    return Node(jobs, Cards(list(cards), gigabytes * 2**30), at_once=at_once, jobs_per_gpu=jobs_per_gpu)


def test_a_job_gets_the_card_that_came_free_also_from_another_sweep(jobs, start):
    first, second, third = jobs(3)
    ours, theirs = node_for([first, second]), node_for([third])
    start(ours, first)
    assert given(first)["cards"] == "3"
    start(ours, second)
    assert given(second)["cards"] == "5"
    start(theirs, third)
    (second.folder / "go").touch()
    assert given(third)["cards"] == "5"  # its number modulo two would have said 3


def test_a_job_on_several_cards(jobs, start):
    pair = jobs(2, devices=2)
    node = node_for(pair, cards=("7", "GPU-a1", "0", "2"))
    for job in pair:
        start(node, job)
    assert sorted(given(job)["cards"] for job in pair) == ["0,2", "7,GPU-a1"]


def test_cards_fill_evenly_and_a_wide_job_takes_all_or_nothing():
    slots = Slots("gpu", ["3", "5"], 2)
    with ExitStack() as held:
        assert [slots.take(1, held) for _ in range(3)] == [["3"], ["5"], ["3"]]
        assert [slots.take(2, held), slots.take(1, held), slots.take(1, held)] == [[], ["5"], []]
    with ExitStack() as held:
        assert slots.take(2, held) == ["3", "5"]


@pytest.mark.parametrize(
    ("made", "settings", "at_once"),
    [
        ({}, {}, 2),
        ({}, {"gigabytes": 40}, 4),
        ({}, {"gigabytes": 140}, 8),  # two cores each
        ({}, {"jobs_per_gpu": 7}, 14),
        ({}, {"at_once": 5}, 5),
        ({"devices": 2}, {"jobs_per_gpu": 3}, 3),
        ({"devices": -1}, {}, 1),
        ({"on_gpu": False}, {"cards": ()}, 16),
    ],
)
def test_how_many_run_at_once(jobs, made, settings, at_once):
    assert node_for(jobs(30, **made), **settings).at_once == at_once


def test_cores_are_shared_out_and_a_continued_job_keeps_its_own(jobs, start):
    new, continued = jobs(3, on_gpu=False)[:2], jobs(3, on_gpu=False, threads=2)[2]
    node = node_for([*new, continued])
    for job in (*new, continued):
        start(node, job)
    assert [given(job) for job in (*new, continued)] == [{"cards": "", "threads": count} for count in (5, 5, 2)]


def test_the_view_shows_each_job(jobs):
    done, running, _ = all_jobs = jobs(3)
    view = View(all_jobs)
    running.folder.mkdir()
    (running.folder / "job.log").write_text("training 90/100  an earlier attempt\n")
    view.started(running, "GPU 5")
    with (running.folder / "job.log").open("a") as log:
        log.write("training 20/100  loss 1.5\na warning\n")
    view.ended(done, "It broke.")
    with err.capture() as shown:
        err.print(view.live.get_renderable())
    counts, first, second = (" ".join(line.split()) for line in shown.get().splitlines())
    assert counts == "0 finished, 1 failed, 1 running, 1 waiting"
    assert (first.startswith("[1] GPU 5"), first.endswith("20/100 loss 1.5"), second) == (True, True, "[2] waiting")


def test_a_job_records_the_code_that_it_runs_and_not_a_later_edit(tmp_path):
    (tmp_path / "edited.py").touch()
    assert Call(code_hash_if_the_source_were, tmp_path).result() == Call(code_hash, {}).result()


@on_linux
def test_a_killed_job_takes_its_ranks_with_it(tmp_path):
    call = Call(start_a_rank, tmp_path / "pids")
    until((tmp_path / "pids").exists)
    leader, rank = read_json(tmp_path / "pids")
    assert rank in processes_in(tmp_path)
    os.kill(leader, signal.SIGKILL)
    with pytest.raises(Died, match="SIGKILL"):
        call.result()
    until(lambda: rank not in processes_in(tmp_path), 30)


@on_linux
def test_a_killed_sweep_takes_its_jobs_with_it(tmp_path):
    (folder := tmp_path / "apart").mkdir()
    script = (
        "import pathlib, ferlab.cli.sweep.processes as processes, tests.cli.sweep.probes as probes;"
        "processes.Call(probes.start_a_rank, pathlib.Path('pids')).result()"
    )
    sweep = subprocess.Popen([sys.executable, "-c", script], cwd=folder, env=os.environ | {"PYTHONPATH": CONF.parent})
    until((folder / "pids").exists)
    assert set(read_json(folder / "pids")) <= set(processes_in(folder))
    sweep.kill()
    sweep.wait()
    until(lambda: not processes_in(folder), 30)


@on_linux
def test_a_killed_sweep_leaves_no_idle_worker(tmp_path):
    (folder := tmp_path / "apart").mkdir()
    script = (
        "import os, ferlab.cli.sweep.launcher as launcher;"
        "launcher.Launcher([], None).run_here(print, 2, 2);"
        "os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=folder).returncode == -signal.SIGKILL
    until(lambda: not processes_in(folder), 30)
