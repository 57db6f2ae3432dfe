"""--slurm on the one-node cluster that scripts/test-cluster starts."""

import os
import signal
import subprocess
from pathlib import Path

import pytest
from awkward import NAME, STEPS, enter_awkward_job
from support import TIMEOUT, error, names, output, read, shell, wait_until, write

FOLDER = ".linemill-slurm-out"
JOB = ["--drop", "2of3", "in", "-o", "out", "--slurm", "3"]


@pytest.fixture(autouse=True)
def idle_cluster(in_empty_folder):
    assert "ClusterName=linemill\n" in Path(os.environ["SLURM_CONF"]).read_text()
    shell("seq 300000 > in")
    yield
    assert queue() == []


def queue(*options):
    return shell(" ".join(["squeue --noheader --array", *options])).decode().split()


def start(*options):
    return subprocess.Popen(["linemill", *JOB, *options], stderr=subprocess.PIPE, start_new_session=True)


def start_with_shard_2_stuck():
    """Returns the submitter and the shard's process, once the other shards are done.

    The shard waits for a reader of the FIFO that has been put in the place of its file.
    """
    submitter = start("--sbatch", "--hold")
    wait_until(lambda: len(queue("--format=%i")) == 4)
    os.mkfifo(f"{FOLDER}/shard-2-of-3")
    shell(f"scontrol release {','.join(set(queue('--format=%F')))}")
    wait_until(lambda: sorted(queue("--format=%K:%T")) == ["2:RUNNING", "N/A:PENDING"])
    wait_until(shard_2)
    return submitter, int(shard_2())


def shard_2():
    return shell("pgrep -f '^[^ ]*linemill --shard 2/3' || true")


def finish_with(shards):
    if os.path.exists(f"{FOLDER}/shard-2-of-3"):
        os.remove(f"{FOLDER}/shard-2-of-3")
    log = shell(f"linemill {' '.join(JOB)} --log-level info 2>&1").decode()
    assert f"submitted shards {shards} as job" in log
    require_done()


def require_done():
    assert read("out") == output("--drop", "2of3", "in")
    assert names() == ["in", "out"]


def test_a_count_comes_to_standard_output():
    job = ["--count-by", "1", "--head", "3", "in", "in"]
    assert output(*job, "--slurm", 5) == output(*job)
    assert names() == ["in"]


def test_shards_may_run_one_at_a_time():
    output(*JOB, "--sbatch", "--array=%1")
    require_done()


def test_words_reach_the_nodes_unchanged():
    expected = enter_awkward_job()
    before = names()
    output(*STEPS, "--slurm", 3, "-o", NAME + b".out", "--", NAME, env={"SBATCH_EXPORT": "NONE"})
    result = os.fsdecode(NAME + b".out")
    assert read(result) == expected and names() == sorted([*before, result])


def test_partition_and_limits_reach_both_jobs(monkeypatch):
    monkeypatch.setenv("SBATCH_PARTITION", "other")
    submitter = start("--threads", "2", "--memory", "64M", "--sbatch", "--time=7", "--sbatch", "--hold")
    wait_until(lambda: len(queue("--format=%i")) == 4)
    assert queue("--format=%P,%C,%m,%l") == ["other,2,136M,7:00"] * 4
    submitter.terminate()
    submitter.communicate(timeout=TIMEOUT)
    assert names() == ["in"]


def test_what_slurm_refuses_is_said_in_its_words():
    assert "nvalid partition" in error(*JOB, "--sbatch", "--partition=none")
    assert "MaxArraySize" in error(*JOB, "--slurm", 2000)
    assert names() == ["in"]


def test_a_failed_shard_has_its_own_message():
    write("in", read("in") + b"\xff\n")
    assert "shard 3 of 3: in: line 300001: " in error(*JOB)


def test_a_killed_task_is_named_and_a_rerun_does_only_its_shard():
    submitter, shard = start_with_shard_2_stuck()
    os.kill(shard, signal.SIGKILL)
    message = submitter.communicate(timeout=TIMEOUT)[1].decode()
    assert submitter.returncode == 1
    assert "shard 2 of 3: Slurm job" in message and "ended as FAILED on localhost, by signal 9" in message
    finish_with("2")


def test_ctrl_c_cancels_and_keeps_the_finished_shards():
    submitter, _ = start_with_shard_2_stuck()
    os.killpg(submitter.pid, signal.SIGINT)
    assert submitter.communicate(timeout=TIMEOUT)[1] == b"" and submitter.returncode == -signal.SIGINT
    wait_until(lambda: not shard_2() and queue() == [])
    finish_with("2")


def test_a_rerun_takes_over_the_jobs_of_a_submitter_that_was_killed():
    submitter = start("--sbatch", "--hold")
    wait_until(lambda: len(queue("--format=%i")) == 4)
    submitter.kill()
    submitter.communicate()
    rerun = start("--log-level", "info")
    assert any(b"waiting for the jobs of an earlier run" in line for line in iter(rerun.stderr.readline, b""))
    shell(f"scontrol release {','.join(set(queue('--format=%F')))}")
    assert b"submitted" not in rerun.communicate(timeout=TIMEOUT)[1] and rerun.returncode == 0
    require_done()
