"""--resume after SIGKILL, against the same job in one go. The library's tests cut the power too."""

import contextlib
import fcntl
import glob
import json
import os
import shutil
import signal
import struct
import subprocess
from random import Random

import pytest
from frames import crc32c
from jobs import some_block_size, some_job, some_output, take_files
from storage import gzip_member
from strategies import MODES
from support import DATA, TIMEOUT, error, names, output, read, run, seeds, wait_until, write

EVERY_BLOCK = {"LINEMILL_CHECKPOINT_MS": "0"}
LINES = b"".join(b"%d\n" % number for number in range(1, 20001))
SLOWLY = ["--resume", "--block-size", "16"]


def states(folder):
    found = []
    for path in glob.glob(f"{folder}/.linemill-resume-*/**/state", recursive=True):
        with contextlib.suppress(FileNotFoundError):
            found.append(read(path))
    return found


def start(arguments):
    command = ["linemill", *map(str, arguments)]
    return subprocess.Popen(command, env={**os.environ, **EVERY_BLOCK}, stderr=subprocess.PIPE)


def stop_after_checkpoints(arguments, count=1, folder=".", how=signal.SIGKILL):
    """Returns the status and stderr. Reading that to its end waits for the run's children too."""
    seen = states(folder)
    process = start(arguments)
    for _ in range(count):
        wait_until(lambda seen=seen: process.poll() is not None or states(folder) != seen)
        seen = states(folder)
    process.send_signal(how)
    message = process.communicate(timeout=TIMEOUT)[1]
    return process.returncode, message


def run_through_kills(random, some_arguments, folder):
    """Returns the status and stderr of the run that ends the job."""
    while True:
        status, message = stop_after_checkpoints(some_arguments(), random.randint(1, 3), folder)
        if status != -signal.SIGKILL:
            return status, message
        if not glob.glob(f"{folder}/.linemill-resume-*/job"):
            # It was killed after its end, whichever that was.
            discard_checkpoint(folder)
            return None, None


def discard_checkpoint(folder="."):
    for path in glob.glob(f"{folder}/.linemill-*"):
        shutil.rmtree(path) if os.path.isdir(path) else os.remove(path)


def some_way(random, job):
    way = [*some_block_size(random, job, 12), "--threads", random.randint(1, 3), *random.choice(MODES)]
    return ["--resume", *way]


@pytest.mark.parametrize("seed", seeds(60))
def test_a_job_that_is_killed_again_and_again_equals_one_run(seed):
    random = Random(seed)
    job = some_job(random, ordered=True)
    counting = ["--count"] if random.random() < 0.1 else []
    arguments = [*job.arguments, *counting, *job.inputs, *some_output(random, job)]
    take_files()
    single = run(*arguments)
    expected = take_files()

    status, message = run_through_kills(random, lambda: arguments + some_way(random, job), "out")
    assert status in (None, single.returncode), (arguments, message)
    if status:
        assert message.startswith(single.stderr.rstrip())
    # A kill between the two steps that name the file of rejects leaves it under a hidden name.
    assert status != 0 or not glob.glob("out/.linemill-resume-*")
    discard_checkpoint("out")
    assert take_files() == expected, arguments


@pytest.mark.parametrize("seed", range(6))
def test_no_file_is_edited_twice(seed):
    random = Random(seed)
    texts = {"a": LINES[:900], "b": b"", "c.gz": gzip_member(LINES[:700]), "d": b"x\n" * 200, "e": b"1\n"}
    job = ["--replace", "1", "11", "--in-place"]
    for folder in ("once", "out"):
        os.mkdir(folder)
        files = [write(f"{folder}/{name}", text) for name, text in texts.items()]
        os.chmod(files[0], 0o640)
    output(*job, *(f"once/{name}" for name in texts))
    untouched = os.stat("out/d")
    arguments = [*job, *files, "--resume", "--block-size", 150]
    status, message = run_through_kills(random, lambda: arguments + random.choice(MODES), "out")
    assert not status, message
    assert (os.stat("out/a").st_mode & 0o777, os.stat("out/d").st_ino) == (0o640, untouched.st_ino)
    assert take_files("out") == take_files("once")


def test_an_edit_that_stops_says_which_files_are_done_and_notices_if_they_change():
    job = ["--drop", "1", "--in-place", "--resume", write("a.csv", b"abc\n"), write("b", b"abc\n\xff\n")]
    for options in ([], ["--bytes"]):
        assert "the files up to a.csv were edited" in error(*job, *options)
    assert "a run with --resume is unfinished" in error("--drop", "1", "--in-place", "b", "a.csv")
    assert "began with a.csv is unfinished" in error(write("0", b""), *job)
    os.remove("0")
    write("b", b"abc\n")
    output(*job)
    assert (names(), read("a.csv"), read("b")) == (["a.csv", "b"], b"bc\n", b"bc\n")
    write("b", b"\xff\n")
    error(*job)
    write("a.csv", b"restored\n")
    assert "a file that was edited has changed" in error(*job)


def test_a_checkpoint_that_is_left_is_named():
    job = ["--drop", "1", "--block-size", "100", write("in", LINES[:400] + b"\xff\n"), "-o", "out"]
    assert "kept in .linemill-resume-out" in error(*job, "--resume", env=EVERY_BLOCK)
    assert b".linemill-resume-out is left" in run(*job, "--bytes").stderr


@pytest.mark.parametrize("name", ["out.gz", "out.zst"])
def test_compressed_frames_are_cut_as_in_one_run(name):
    job = ["--memory", "16M", "--level", "1", write("in", LINES * 40), "-o", name]
    output(*job)
    expected = read(name)
    os.remove(name)
    assert not run_through_kills(Random(1), lambda: [*job, "--resume", "--block-size", "200K"], ".")[0]
    assert read(name) == expected


def test_a_shard_and_a_merge_resume_too():
    random = Random(1)
    job = ["--drop", "1", "--rejects", "bad", write("in", LINES[:3000] + b"\xff\n" + LINES[:100])]
    expected = run(*job).stdout, read("bad")
    os.remove("bad")
    for number in (1, 2):
        shard = [*job, "--resume", "--block-size", 200, "--shard", f"{number}/2", "-o", "d"]
        assert not run_through_kills(random, lambda shard=shard: shard, "d")[0]
    assert not run_through_kills(random, lambda: ["merge", "d", "--resume", "-o", "out"], ".")[0]
    assert (read("out"), read("bad")) == expected


def test_a_finished_job_leaves_only_its_output():
    output("--drop", "2of3", "--resume", write("in", LINES), "-o", "out")
    assert names() == ["in", "out"]
    with open("in", "rb") as redirected:
        output("--resume", "-o", "out", stdin=redirected)
    assert (names(), read("out")) == (["in", "out"], LINES)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("stored", [LINES, gzip_member(LINES)], ids=["plain", "gzip"])
def test_the_old_file_stays_until_the_end_and_done_steps_are_not_repeated(how, stored):
    job = ["--number", write("in", stored), "-o", write("out", b"old")]
    os.chmod("out", 0o604)
    assert stop_after_checkpoints([*job, *SLOWLY], 4, how=how)[0] == -how
    assert read("out") == b"old"
    assert 0 < json.loads(run(*job, "--resume", "--stats=json").stderr)["records_in"] < 20000
    assert (read("out"), os.stat("out").st_mode & 0o777) == (output("--number", "in"), 0o604)
    assert names() == ["in", "out"]


def test_a_sample_without_a_seed_goes_on_with_its_own():
    job = ["--sample", "0.5", write("in", LINES), "-o", "out"]
    stop_after_checkpoints([*job, *SLOWLY])
    shutil.copytree(".linemill-resume-out", "saved")
    output(*job, "--resume")
    first = read("out")
    os.rename("saved", ".linemill-resume-out")
    output(*job, "--resume")
    assert read("out") == first


def test_changed_steps_or_inputs_are_refused_and_the_checkpoint_stays():
    job = ["--grep-file", write("list", b"1\n"), write("in", LINES), "-o", "out"]
    stop_after_checkpoints([*job, *SLOWLY])
    for other in (["--trim"], ["-i"], ["--skip", "1"], ["--csv"]):
        assert "the steps or the options have changed" in error(*job, *other, "--resume")
    assert "the inputs have changed" in error(*job, "in", "--resume")
    write("list", b"2\n")
    assert "the steps or the options have changed" in error(*job, "--resume")
    write("list", b"1\n")
    times = os.stat("in")
    write("in", LINES.replace(b"1", b"2", 1))
    os.utime("in", ns=(times.st_atime_ns, times.st_mtime_ns))
    assert ".linemill-resume-out: the input in has changed" in error(*job, "--resume")
    assert names() == [".linemill-resume-out", "in", "list"]


def test_the_option_that_an_error_names_lets_the_job_go_on():
    job = ["--drop", "1", write("in", LINES[:400] + b"\xff\n" + LINES[:400] + b"x" * 99 + b"\n"), "-o", "out"]
    expected = run(*job[:-2], "--rejects", "expected").stdout
    job += ["--resume", "--block-size", "100", "--max-line", "50"]
    assert "line 128" in error(*job, env=EVERY_BLOCK)
    assert "--max-line" in error(*job, "--rejects", "bad", env=EVERY_BLOCK)
    assert "--rejects has been left out" in error(*job)
    assert run(*job, "--rejects", "bad", "--max-line", "1K").returncode == 0
    assert (read("out"), read("bad")) == (expected, read("expected"))


def test_a_failure_before_any_progress_leaves_nothing():
    write("t.csv", b"a,b\n1,2\n")
    error("--fields", "c", "--resume", "t.csv", "-o", "out", status=2)
    error("--fields", "c", "--resume", "t.csv", "--in-place", status=2)
    write("p-1", b"")
    assert "already exists" in error("--split-by", "a", "--resume", "t.csv", "-o", "p-{}")
    assert names() == ["p-1", "t.csv"]


def test_old_parts_give_way_only_at_the_end():
    old = [write(f"p{number:05}", b"old") for number in range(1, 5)]
    job = [write("in", LINES), "--split-lines", 15000, "--force", "-o", "p{}"]
    stop_after_checkpoints([*job, *SLOWLY])
    assert [read(name) for name in old] == [b"old"] * 4
    output(*job, "--resume")
    assert names() == ["in", *old[:2]] and read(old[0]) + read(old[1]) == LINES


def test_a_second_run_is_locked_out():
    job = [write("in", LINES), "-o", "out"]
    stop_after_checkpoints([*job, *SLOWLY])
    with open(".linemill-resume-out/lock", "r+b") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "another run" in error(*job, "--resume")
    first = start([*job, *SLOWLY])
    before = states(".")
    wait_until(lambda: states(".") != before)
    first.send_signal(signal.SIGSTOP)
    assert "another run" in error(*job, "--resume")
    first.kill()
    first.communicate()
    output(*job, "--resume")
    assert read("out") == LINES


@pytest.mark.parametrize(
    "name, change, cause",
    [
        ("state", lambda data: data[:-1], "damaged"),
        ("job", lambda data: data[:20] + b"?" + data[21:], "damaged"),
        ("state", lambda data: data[:8] + b"\x02" + data[9:], "version 2, which needs a newer linemill"),
        ("files/out", lambda data: b"", "shorter than its checkpoint says"),
    ],
)
def test_a_damaged_or_newer_checkpoint_is_refused(name, change, cause):
    job = [write("in", LINES), "-o", "out"]
    stop_after_checkpoints([*job, *SLOWLY], 2)
    path = f".linemill-resume-out/{name}"
    write(path, change(read(path)))
    assert cause in error(*job, "--resume")
    assert not os.path.exists("out")


@pytest.mark.parametrize("kept", sorted((DATA / "checkpoints-v1").glob("*/")), ids=lambda path: path.name)
def test_checkpoints_of_format_version_1_still_resume(kept):
    """These are never made again: they stand for what users have kept."""
    shutil.copytree(kept, ".", dirs_exist_ok=True)
    # A checkout has other times than the input had.
    [job_file] = glob.glob("out/.linemill-resume-*/job")
    sealed, status = read(job_file), os.stat("in")
    stamp = struct.pack("<4q", *divmod(status.st_mtime_ns, 10**9), *divmod(status.st_ctime_ns, 10**9))
    value = sealed[16:-40] + stamp + sealed[-8:]
    write(job_file, sealed[:12] + struct.pack("<I", crc32c(value)) + value)

    arguments = read("arguments").decode().split()
    resumed = json.loads(run(*arguments, "--resume", "--stats=json").stderr.splitlines()[-1])
    files = take_files()
    single = json.loads(run(*arguments, "--stats=json").stderr.splitlines()[-1])
    assert files == take_files() and 0 < resumed["records_in"] < single["records_in"]


def test_a_link_in_the_checkpoint_s_place_is_not_followed():
    os.mkdir("precious")
    write("precious/file", b"x")
    os.symlink("precious", ".linemill-resume-out")
    error(write("in", LINES), "--resume", "-o", "out")
    assert names("precious") == ["file"]


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["--unique", "in", "-o", "out"], "--unique"),
        (["--unique-by", "1", "in", "-o", "out"], "--unique-by"),
        (["--count-by", "1", "in", "-o", "out"], "--count-by"),
        (["--count-by", "1", "in", "-o", "d", "--shard", "1/2"], "--count-by,"),
        (["-o", "out"], "pipe"),
        (["in"], "-o FILE"),
        (["in", "-o", "/dev/null"], "-o FILE"),
    ],
)
def test_what_could_not_go_on_is_refused_at_the_start(arguments, cause):
    write("in", LINES)
    assert cause in error("--resume", *arguments, status=2)
    assert names() == ["in"]
