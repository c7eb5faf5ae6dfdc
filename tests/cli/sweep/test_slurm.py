"""The cluster path. The test against a real Slurm starts one of its own, as root; docs/sweeps.md has the command."""

import os
import platform
import signal
import subprocess
import sys
from contextlib import ExitStack

import pytest

from ferlab.cli.compose import CONF
from ferlab.runs.sweep_record import read_sweep
from tests.cli.sweep.parts import STEPS
from tests.cli.sweep.probes import until
from tests.data import layouts
from tests.tiny import tiny

SLURM_CONF = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={folder}/munge.socket,cred_expire=5
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/slurmd.log
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
KillWait=5
GresTypes=gpu
NodeName={host} NodeAddr=127.0.0.1 CPUs=4 Gres=gpu:2
PartitionName=all Nodes=ALL Default=YES
"""


def output(*command):
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.split()


@pytest.fixture
def slurm(tmp_path_factory, monkeypatch):
    """One node on loopback, with two stand-in cards."""
    if not os.environ.get("FERLAB_TEST_SLURM"):
        pytest.skip("FERLAB_TEST_SLURM is not set")
    folder = tmp_path_factory.mktemp("slurm")
    layouts.write(folder / "slurm.conf", SLURM_CONF.format(host=platform.node().partition(".")[0], folder=folder))
    layouts.write(folder / "gres.conf", "Name=gpu File=/dev/null\nName=gpu File=/dev/zero\n")
    (folder / "munge.key").write_bytes(os.urandom(128))
    (folder / "munge.key").chmod(0o600)
    monkeypatch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
    munge_files = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed")]
    munged = ["munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *munge_files]
    with ExitStack() as daemons:
        for command in (munged, ["slurmctld", "-D"], ["slurmd", "-D"]):
            daemons.callback(daemons.enter_context(subprocess.Popen(command)).terminate)
            until((folder / "munge.socket").exists, 10)
        until(lambda: output("sinfo", "--noheader", "--format=%t") == ["idle"], 30)
        yield
        output("scancel", "--me")
        until(lambda: not output("squeue", "--noheader"))


def start(*overrides):
    launcher = ("hydra/launcher=submitit_slurm", "hydra.launcher.cpus_per_task=1")
    command = [sys.executable, "-m", "ferlab", "train", "-m", *tiny(*STEPS, *launcher, "output_dir=sweep", *overrides)]
    return subprocess.Popen(command, env=os.environ | {"PYTHONPATH": CONF.parent}, stderr=subprocess.PIPE, text=True)


def halfway(folder, count):
    until(lambda: len(list(folder.glob("halfway-*"))) >= count, 300)


def test_a_real_slurm_requeues_a_job_which_then_resumes(slurm, tmp_path, train):
    (tmp_path / "hold").touch()
    with start("seed=0,1", "+loss.fatal=false") as sweep:
        halfway(tmp_path, 2)
        output("scancel", "--signal=USR2", "1_0")  # what Slurm sends before the time limit
        output("scancel", "1_1")
        (tmp_path / "hold").unlink()
        printed = sweep.communicate(timeout=300)[1]
    requeued, cancelled = read_sweep(tmp_path / "sweep")
    assert (sweep.returncode, requeued.error, "1 of 2 jobs failed" in printed) == (1, None, True), printed
    assert "killed or cancelled" in cancelled.error
    log = (tmp_path / "sweep" / requeued.folder / "job.log").read_text()
    assert ("Requeued job" in log, "from step 10 of 20" in log) == (True, True)
    unbroken = train(*STEPS).folder / "predictions.csv"
    assert (tmp_path / "sweep" / requeued.folder / "predictions.csv").read_text() == unbroken.read_text()

    with start("seed=0,1", "+loss.fatal=false") as again:
        printed = again.communicate(timeout=300)[1]
    assert (again.returncode, "of which 1 finished before" in printed) == (0, True), printed


def test_ctrl_c_cancels_the_jobs_on_a_real_slurm(slurm, tmp_path):
    (tmp_path / "hold").touch()
    with start("seed=0,1", "hydra.launcher.array_parallelism=1") as sweep:
        halfway(tmp_path, 1)
        sweep.send_signal(signal.SIGINT)
        sweep.communicate(timeout=60)
    assert sweep.returncode == 130
    until(lambda: not output("squeue", "--noheader"), 60)


@pytest.mark.parametrize(
    ("overrides", "asked", "left_out"),
    [
        (["trainer.accelerator=gpu", "trainer.devices=2"], ["--gpus-per-node=2", "--cpus-per-task=8"], "--gres"),
        (["trainer.accelerator=cpu", "hydra.launcher.partition=slow"], ["--partition=slow"], "--gpus"),
        (["hydra.launcher.gres=gpu:a100:1"], ["--gres=gpu:a100:1"], "--gpus"),
    ],
)
@pytest.mark.skipif(sys.platform == "win32", reason="the stand-ins are shell scripts")
def test_what_slurm_is_asked_for_and_its_refusal(ferlab, tmp_path, monkeypatch, overrides, asked, left_out):
    for name in ("sbatch", "srun"):
        layouts.write(tmp_path / "bin" / name, '#!/bin/sh\ncp "$1" script\necho "error: no such account" >&2\nexit 1\n')
        (tmp_path / "bin" / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    status, printed = ferlab("train", "-m", *tiny("seed=0,1", "hydra/launcher=submitit_slurm", *overrides))
    script = (tmp_path / "script").read_text()
    assert all(f"#SBATCH {line}\n" in script for line in [*asked, "--array=0-1%2"])
    assert (left_out in script, status) == (False, 1)
    assert "Slurm refuses the jobs: error: no such account" in printed
