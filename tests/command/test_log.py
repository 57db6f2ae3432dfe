"""--log and --log-level."""

import os
import re
import signal
import socket
import subprocess

import pytest
from support import TIMEOUT, error, names, output, read, run, shell, wait_until, write


def entries(text):
    """Without their times, and with the figures that vary replaced by N."""
    lines = [
        re.fullmatch(r"\d{4}-\d\d-\d\dT[\d:]{8}\.\d{6}Z (.*)", line)[1] for line in text.decode().splitlines()
    ]
    return [re.sub(r"(?<=process )\d+|(?<=linemill )[\d.]+|[\d.]+(?= s$)", "N", line) for line in lines]


def test_a_run_appends_its_start_inputs_and_totals():
    arguments = ["--keep", "1", write("a", b"one\ntwo\n"), write("b\nERROR", b"three\n"), "--log", "log"]
    for _ in range(2):
        assert output(*arguments) == b"o\nt\nt\n"
    assert entries(read("log")) == 2 * [
        "INFO process N writes to standard output",
        "INFO started: linemill N, steps: keep",
        "INFO reading a",
        "INFO reading b\\nERROR",
        "INFO done: 3 records and 14 bytes in, 3 records and 6 bytes out, N s",
    ]


def test_debug_adds_the_blocks_in_order_and_a_level_alone_means_stderr():
    result = run("--log-level", "debug", "--block-size", 4, write("in", b"abc\n" * 50))
    blocks = [entry for entry in entries(result.stderr) if entry.startswith("DEBUG")]
    assert blocks[:50] == [f"DEBUG block {i}: 1 records in, 1 records and 4 bytes out" for i in range(50)]


def test_a_failure_is_logged_as_it_is_reported():
    message = error("missing", "--log", "log", "--log-level", "error")
    assert entries(read("log")) == ["ERROR failed: " + message.removeprefix("linemill: ").strip()]


def test_a_signal_is_logged():
    with subprocess.Popen(["linemill", "--log", "log"], stdin=subprocess.PIPE) as job:
        wait_until(lambda: os.path.exists("log") and b"started" in read("log"))
        job.terminate()
        assert job.wait(TIMEOUT) == -signal.SIGTERM
    assert entries(read("log"))[-1] == "WARNING stopped: the job was cancelled"


@pytest.mark.parametrize(
    "arguments, role",
    [
        ("in --log in", "an input"),
        ("in --log hard", "an input"),
        ("--log ./in < in", "an input"),
        ("new --log new", "an input"),
        ("in -o old --log old", "the output"),
        ("in --log old >> old", "the output"),
        ("in -o new --log ./new", "the output"),
        ("in -o new --log dangling", "the output"),
        ("in --split 1M --force -o 'p-{}.txt' --log ./p-00001.txt", "named like a part"),
        ("in --grep-file old --log old", "an input"),
        ("in --in-place --log hard", "an input"),
    ],
)
def test_the_log_is_kept_apart_from_the_data(arguments, role):
    shell("echo data > in; echo old > old; ln in hard; ln -s new dangling")
    message = shell(f"linemill 2>&1 {arguments}; test $? = 2").decode()
    assert f"the log is also {role}" in message
    assert (read("in"), read("old"), names()) == (b"data\n", b"old\n", ["dangling", "hard", "in", "old"])


def test_the_log_may_lie_beside_the_parts():
    output(write("in", b"a\n"), "--split", "1M", "-o", "p-{}.txt", "--log", "p-run.log")
    assert names() == ["in", "p-00001.txt", "p-run.log"]


def test_standard_error_may_be_joined_to_the_output():
    assert b"\ndata\n" in shell("echo data | linemill --log stderr 2>&1")


@pytest.mark.parametrize("log, cause", [("/dev/full", "No space left"), ("no/log", "No such file")])
def test_a_log_that_cannot_be_written_fails_before_the_job(log, cause):
    assert cause in error(write("in", b"a\n"), "-o", "out", "--log", log)
    assert names() == ["in"]


def test_syslog_gets_the_entries():
    """In a mount namespace whose /dev/log is this test's own socket."""
    private = ["unshare", "--map-root-user", "--mount", "sh", "-ec"]
    own_dev = 'mount -t tmpfs none /dev; ln -s "$PWD/socket" /dev/log'
    if subprocess.run([*private, own_dev], capture_output=True).returncode != 0:
        pytest.skip("no mount namespace can be made here")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as daemon:
        daemon.bind("socket")
        daemon.settimeout(TIMEOUT)
        subprocess.run(
            [*private, f"{own_dev}; linemill --log syslog"], input=b"", check=True, timeout=TIMEOUT
        )
        received = [daemon.recv(9000) for _ in range(4)]
    assert re.fullmatch(rb"<14>\w{3} [ \d]\d [\d:]{8} linemill\[\d+\]: done: 0 records .*", received[-1])
