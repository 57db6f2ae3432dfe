"""--slurm against a stand-in for Slurm. engines/on_slurm.py has the real one."""

import gzip
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from awkward import NAME, STEPS, enter_awkward_job
from support import TIMEOUT, error, names, output, read, run, shell, wait_until, write

FOLDER = ".linemill-slurm-out"
JOB = ["--drop", "2of3", "in", "-o", "out", "--slurm", "4"]
LINES = b"".join(b"line %d\n" % i for i in range(1, 1001))
CALM = {
    "held": [],  # tasks that stay pending until there is a file "released"; "0" is the merge
    "reason": "Priority",  # for which they do
    "fates": {},  # the states that tasks end in without having run
    "errors": {},  # for each program, how its next calls fail; None lets one through
    "forgets": False,  # whether jobs leave squeue as soon as they end
    "before_merge": "",  # a shell command
}


class Cluster:
    def __init__(self, path):
        self.path = path
        path.write_text(json.dumps({"jobs": {}, **CALM}))

    def set(self, **conditions):
        self.path.write_text(json.dumps({**json.loads(self.path.read_text()), **CALM, **conditions}))

    def jobs(self):
        return list(json.loads(self.path.read_text())["jobs"].values())

    def arrays(self):
        return [job["options"].get("array", "merge") for job in self.jobs()]

    def states(self):
        return [state for job in self.jobs() for state in job["tasks"].values()]


@pytest.fixture(autouse=True)
def cluster(tmp_path_factory, monkeypatch, in_empty_folder):
    folder = tmp_path_factory.mktemp("slurm")
    fake = shlex.join([sys.executable, "-IS", str(Path(__file__).with_name("fake_slurm.py"))])
    for program in "sbatch", "squeue", "scancel":
        (folder / program).write_text(f'#!/bin/sh\nexec {fake} {program} "$@"\n')
        (folder / program).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    monkeypatch.setenv("FAKE_SLURM", str(folder / "cluster.json"))
    write("in", LINES)
    return Cluster(folder / "cluster.json")


def require_done():
    assert read("out") == output("--drop", "2of3", "in")
    assert names() == ["in", "out"]


def start_with_shard_3_held(cluster):
    """In a process group of its own, which has the stand-ins too."""
    cluster.set(held=["3"])
    process = subprocess.Popen(["linemill", *JOB], stderr=subprocess.PIPE, start_new_session=True)
    wait_until(lambda: cluster.states().count("COMPLETED") == 3)
    return process


def test_an_array_and_its_merge_get_the_limits(cluster):
    limits = ["--threads", "2", "--memory", "1G", "--sbatch", "--partition=short", "--sbatch=--time=5"]
    variables = {"SBATCH_QOS": "low", "SBATCH_WAIT": "1", "SBATCH_ARRAY_INX": "1", "SQUEUE_PARTITION": "x"}
    assert output(*JOB, *limits, env=variables) == b""
    require_done()
    array, merge = cluster.jobs()
    assert cluster.arrays() == ["1-4", "merge"] and merge["options"]["dependency"] == "afterok:100"
    for job in array, merge:
        wanted = {"cpus-per-task": "2", "mem": "1216M", "partition": "short", "time": "5"}
        assert wanted.items() <= job["options"].items()
        words = {word.removeprefix("+") for word in job["script"]}
        assert {"--threads=2", "--memory=1G", os.path.realpath(shutil.which("linemill"))} <= words
        assert variables.keys() & job["environment"].keys() == {"SBATCH_QOS"}


def test_a_limit_on_running_tasks_is_for_the_shards_alone(cluster):
    output(*JOB, "--sbatch", "--array=%2")
    assert cluster.arrays() == ["1-4%2", "merge"]
    require_done()


def test_a_job_that_cannot_start_gets_one_warning(cluster):
    cluster.set(held=["3"], reason="PartitionConfig")
    process = subprocess.Popen(["linemill", *JOB], stderr=subprocess.PIPE, bufsize=0)
    assert b"job 100 cannot start: PartitionConfig" in process.stderr.readline()
    cluster.path.with_name("released").touch()
    assert process.communicate(timeout=TIMEOUT)[1] == b"" and process.returncode == 0
    require_done()


def test_memory_asked_of_sbatch_is_left_alone(cluster):
    output(*JOB, "--memory", "1G", "--sbatch", "--mem-per-cpu=2G")
    assert [job for job in cluster.jobs() if "mem" in job["options"]] == []


def test_words_reach_the_nodes_unchanged():
    expected = enter_awkward_job()
    before = names()
    output(*STEPS, "--slurm", 3, "-o", NAME + b".out", "--", NAME)
    result = os.fsdecode(NAME + b".out")
    assert read(result) == expected and names() == sorted([*before, result])


def test_the_merge_splits_and_compresses():
    options = ["--split-lines", "400", "--level", "1", "--to-eol", "crlf", "--sync", "--resume"]
    output("in", *options, "-o", "part-{}.gz", "--slurm", 3)
    assert names() == ["in", "part-00001.gz", "part-00002.gz", "part-00003.gz"]
    assert b"".join(gzip.decompress(read(name)) for name in names()[1:]) == LINES.replace(b"\n", b"\r\n")


def test_a_stream_is_merged_here(cluster):
    assert output("--grep", "7", "--count", "in", "--slurm", 3) == b"271\n"
    assert shell("linemill in --slurm 2 -o >(cat)") == LINES
    assert cluster.arrays() == ["1-3", "1-2"] and names() == ["in"]


def test_a_closed_pipe_leaves_no_shards():
    write("in", LINES * 500)
    assert shell("linemill in --slurm 2 | head -n 1") == b"line 1\n"
    assert names() == ["in"]


@pytest.mark.parametrize(
    "source, target", [("t.csv", "o.jsonl"), ("t.csv", "o.csv"), ("t.txt", "o.csv"), ("t.lmr", "o.tsv")]
)
def test_an_extension_converts_as_on_one_machine(cluster, source, target):
    write("t.txt", read(write("t.csv", b"a;b\n" + b"1;x y\n" * 50)))
    output("t.csv", "-o", "t.lmr")
    output(source, "-o", f"plain-{target}")
    output(source, "-o", target, "--slurm", 3)
    assert read(target) == read(f"plain-{target}")
    assert ("+--to" in cluster.jobs()[0]["script"]) == (target != "o.csv")


def test_warnings_rejects_and_counts_reach_the_user():
    write("t.jsonl", b'{"a":1}\n' * 99 + b"[\n")
    write("commas", b"a,b\n" * 100)
    for job in ["--fields", "a,z", "t.jsonl", "--rejects", "bad"], ["--fields", "1", "commas"]:
        results = []
        for mode in [], ["--slurm", 3]:
            *messages, stats = run(*job, "-o", "out", "--stats=json", *mode).stderr.splitlines()
            counts = [value for key, value in json.loads(stats).items() if key.startswith(("re", "bytes"))]
            results.append((messages, counts[:5], read("out"), read("bad")))
        assert results[0] == results[1] and b"warning" in messages[0]


@pytest.mark.parametrize(
    "words, status, cause",
    [
        ("-o out", 2, "standard input: --slurm needs files"),
        ("<(cat in) -o out", 2, "--slurm needs files"),
        ("/dev/fd/3 -o out 3<in", 2, "--slurm needs files"),
        ("--grep-file /dev/stdin in -o out <in", 2, "--slurm needs files"),
        ("absent -o out", 1, "absent"),
        ("in -o in", 2, "also the output"),
        ("in --grep-file old-00001 -o old-00001", 2, "also the output"),
        ("in -o no/out", 1, "no/out"),
        ("in -o out --rejects no/bad", 1, "no/bad"),
        ("in -o out --rejects in", 2, "also an input"),
        ("in --split 1K -o 'old-{}'", 1, "--force"),
        ("in --split 1K -o out", 2, "{}"),
        ("in --level 3 -o out", 2, "--level"),
        ("in --resume", 2, "--resume needs -o"),
        ("--keep 1 old-00001 -o out", 1, "old-00001: line 1"),
        ("in --head 3 -o out", 2, "--head"),
        ("in --grep '(' -o out", 2, "--grep"),
        ("in --header --fields city -o out", 2, "city"),
        ("in --in-place", 2, "--in-place"),
        ("in --shard 1/2 -o out", 2, "--shard"),
        ("in -o out --sbatch --array=1-4%1", 2, "--array=%N"),
        ("in -o out --sbatch -a1-4", 2, "--array=%N"),
        ("in -o out --sbatch short", 2, "--partition=short"),
    ],
)
def test_what_would_fail_is_refused_before_submitting(cluster, words, status, cause):
    write("old-00001", b"\xff\n")
    said = shell(f"linemill --slurm 2 {words} 2>&1; echo $?").decode().splitlines()
    assert cause in said[0] and said[1:] == [str(status)]
    assert cluster.jobs() == [] and names() == ["in", "old-00001"]


def test_sbatch_needs_slurm_and_slurm_needs_its_programs():
    assert "--sbatch needs --slurm" in error("in", "--sbatch=--time=5", status=2)
    assert "squeue: cannot run" in error(*JOB, env={"PATH": os.environ["LINEMILL_BUILD"]})
    assert names() == ["in"]


def test_the_earliest_shards_own_message_is_reported_and_the_merge_cancelled(cluster):
    write("in", LINES * 200 + b"\xff\n" + LINES * 200 + b"\xff\n" + LINES * 100)
    message = error(*JOB)
    assert "shard 2 of 4: in: line 200001: " in message and "2 shards failed" in message and FOLDER in message
    assert cluster.states() == ["COMPLETED", "FAILED", "COMPLETED", "FAILED", "CANCELLED"]

    write("in", LINES)
    output(*JOB)
    assert cluster.arrays()[2:] == ["1-4", "merge"]
    require_done()


def test_a_command_that_the_shards_find_wrong_has_status_2():
    assert "--transport needs" in error(*JOB, "--transport", "tcp", status=2)
    assert names() == ["in"]


def test_a_rerun_submits_only_what_is_missing(cluster):
    cluster.set(fates={"2": "TIMEOUT", "4": "NODE_FAIL"})
    assert "shard 2 of 4: Slurm job 100_2 ended as TIMEOUT on node7" in error(*JOB)
    cluster.set(fates={"0": "OUT_OF_MEMORY"})
    assert "the merge: Slurm job 103 ended as OUT_OF_MEMORY" in error(*JOB)
    cluster.set()
    output(*JOB)
    assert cluster.arrays() == ["1-4", "merge", "2,4", "merge", "merge"]
    require_done()


def test_a_rerun_with_another_count_starts_afresh(cluster):
    cluster.set(fates={"2": "TIMEOUT"}, forgets=True)
    assert "100_2 ended without a result" in error(*JOB)
    cluster.set()
    output(*JOB, "--slurm", "3")
    require_done()


def test_a_rerun_replaces_a_shard_that_the_merge_found_damaged(cluster):
    cluster.set(before_merge=f"printf X | dd of={FOLDER}/shard-3-of-4 bs=1 seek=200 conv=notrunc status=none")
    assert "shard-3-of-4: the shard is damaged" in error(*JOB)
    cluster.set()
    output(*JOB)
    assert cluster.arrays()[2:] == ["3", "merge"]
    require_done()


def test_ctrl_c_cancels_the_jobs_and_keeps_finished_shards(cluster):
    process = start_with_shard_3_held(cluster)
    os.killpg(process.pid, signal.SIGINT)
    assert process.communicate(timeout=TIMEOUT)[1] == b"" and process.returncode == -signal.SIGINT
    assert cluster.states() == ["COMPLETED", "COMPLETED", "CANCELLED", "COMPLETED", "CANCELLED"]
    cluster.set()
    output(*JOB)
    assert cluster.arrays()[2:] == ["3", "merge"]
    require_done()


def test_a_rerun_takes_over_the_jobs_of_a_submitter_that_was_killed(cluster):
    process = start_with_shard_3_held(cluster)
    assert "another run has locked" in error(*JOB)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    assert "scancel --name linemill-" in error("--trim", *JOB)

    rerun = subprocess.Popen(["linemill", *JOB, "--progress"], stderr=subprocess.PIPE)
    assert b"3/4 shards, queued: Priority" in rerun.stderr.readline()
    cluster.path.with_name("released").touch()
    rerun.communicate(timeout=TIMEOUT)
    assert rerun.returncode == 0 and cluster.arrays() == ["1-4", "merge"]
    require_done()


def test_failures_of_squeue_are_waited_out(cluster):
    cluster.set(errors={"squeue": ["busy", None, "busy", "busy", "busy"]})
    result = run(*JOB)
    assert result.returncode == 0
    assert result.stderr == b"linemill: warning: squeue: error: busy; still trying\n"
    require_done()


def test_a_refused_submission_leaves_nothing(cluster):
    cluster.set(errors={"sbatch": ["Invalid job array specification"]})
    assert "MaxArraySize" in error(*JOB)
    cluster.set(errors={"sbatch": [None, "QOSMaxSubmitJobPerUserLimit\nfailed"]})
    assert "sbatch: error: QOSMaxSubmitJobPerUserLimit; failed" in error(*JOB)
    assert cluster.states() == ["CANCELLED"] * 4 and names() == ["in"]
