"""-o: whole or not at all."""

import os
import resource
import signal
import stat
import subprocess

import pytest
from support import TIMEOUT, error, names, output, read, shell, write

DATA = b"0123456789\n" * 300_000


def test_a_replaced_file_keeps_its_mode_attributes_and_links():
    os.chmod(write("real", b"old\n"), 0o640)
    os.symlink("real", "link")
    try:
        os.setxattr("real", "user.origin", b"here")
    except OSError:
        pass  # not on this file system
    attributes = os.listxattr("real")
    output("-o", "link", stdin=b"new\n")
    assert (read("real"), os.readlink("link"), names()) == (b"new\n", "real", ["link", "real"])
    assert (stat.S_IMODE(os.stat("real").st_mode), os.listxattr("real")) == (0o640, attributes)


def test_a_new_file_follows_the_umask_and_takes_no_spare_space():
    output("-o", "out", "--sync", stdin=DATA, umask=0o027)
    status = os.stat("out")
    assert (read("out"), stat.S_IMODE(status.st_mode)) == (DATA, 0o640)
    assert status.st_blocks * 512 < len(DATA) + 256 * 1024


def test_empty_input_gives_an_empty_file():
    output("-o", "out")
    assert read("out") == b""


@pytest.mark.parametrize(
    "command", ["in -o in", "in -o hard", "in -o soft", "-o in <in", "in >>in", "<in >>hard"]
)
def test_an_input_is_never_the_output(command):
    write("in", b"mine\n")
    os.link("in", "hard")
    os.symlink("in", "soft")
    assert b"also the output" in shell(f"linemill --keep 1 2>&1 {command}; test $? = 2")
    assert read("in") == b"mine\n"


@pytest.mark.parametrize(
    ("second", "cause"),
    [("absent", "absent: cannot open: No such file"), (".", "Is a directory"), ("bad", "bad: line 2: ")],
)
def test_a_failed_job_leaves_the_old_file_and_nothing_else(second, cause):
    write("out", b"old\n")
    write("bad", b"ok\n\xff\xff\n")
    assert cause in error("--keep", "1-", write("good", DATA), second, "-o", "out")
    assert (read("out"), names()) == (b"old\n", ["bad", "good", "out"])


def test_a_file_size_limit_is_an_error_and_not_a_death():
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(DATA), len(DATA)))

    write("out", b"old\n")
    assert "out: cannot write: File too large" in error(
        write("in", DATA), "in", "-o", "out", preexec_fn=limit
    )
    assert (read("out"), names()) == (b"old\n", ["in", "out"])
    output("in", "-o", "out", preexec_fn=limit)
    assert read("out") == DATA


def test_a_full_device_and_a_wrong_place_are_named():
    assert "No space left" in error("-o", "/dev/full", stdin=b"x\n")
    assert b"standard output: cannot write: No space" in shell("! echo x | linemill 2>&1 >/dev/full")
    assert "no/out: cannot create: No such file" in error("-o", "no/out")
    assert "Is a directory" in error("-o", ".")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
@pytest.mark.parametrize("input_ends", [False, True])
def test_a_signal_publishes_nothing(number, input_ends):
    write("out", b"old\n")
    with subprocess.Popen(["linemill", "-o", "out"], stdin=subprocess.PIPE) as process:
        process.stdin.write(DATA)
        process.stdin.flush()
        process.send_signal(number)
        if input_ends:
            process.stdin.close()
        assert process.wait(TIMEOUT) == -number
    assert read("out") == b"old\n"
    # Where the file system has no O_TMPFILE, only SIGKILL can leave a hidden file.
    assert number == signal.SIGKILL or names() == ["out"]
