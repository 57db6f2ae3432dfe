"""Pipes, redirects and files that are not what they seem."""

import gzip
import json
import os
import signal
import subprocess
from subprocess import PIPE

import pytest
from support import TIMEOUT, error, is_sanitized, output, read, run, shell, wait_until, write


@pytest.mark.parametrize("threads", [2, 8])
def test_many_small_files_are_read_as_if_one_by_one(threads):
    texts = [f"é{i}\n".encode() * (i % 7) ** 4 for i in range(200)]
    ways = [bytes, gzip.compress, lambda text: text.decode().encode("utf-16"), bytes, bytes]
    names = [write(f"in{i}", ways[i % 5](text)) for i, text in enumerate(texts)]
    options = ["--threads", threads, "--block-size", "4K"]
    result = run(*options, "--stats=json", *names)
    assert result.stdout == b"".join(texts)
    assert json.loads(result.stderr)["bytes_in"] == sum(map(os.path.getsize, names))

    write("in150", gzip.compress(b"")[:-3])
    result = run(*options, *names)
    assert result.stdout == b"".join(texts[:150])
    assert (result.returncode, b"in150: " in result.stderr) == (1, True)


def test_each_input_starts_a_new_line():
    files = [write("a", b"xy"), write("empty", b""), write("b", b"z")]
    assert output(*files, "empty") == b"xy\nz"


def test_a_line_much_longer_than_a_block():
    line = b"abc" * 7_000_000
    assert (
        output("--drop", "2of3", stdin=line + b"\nxyz\n") == line[:7_000_000] + line[14_000_000:] + b"\nxz\n"
    )


def test_an_endless_line_is_refused():
    assert "line 1: the line is longer than 2.0 MiB; raise --max-line" in error(
        "--max-line", "2M", "/dev/zero"
    )


def test_memory_is_bounded_by_its_option():
    assert "--memory" in error("--memory", "2M", "/dev/zero")
    lines = b"\n" * 3_000_000
    assert output("--memory", "1M", "--threads", 64, "--drop", 1, stdin=lines) == lines


def test_an_address_space_limit_gives_a_message():
    if is_sanitized():
        pytest.skip("sanitizers reserve terabytes of address space")
    assert b"no memory left" in shell("ulimit -v 400000; ! linemill --threads 2 --max-line 2G /dev/zero 2>&1")


def test_a_redirects_offset_is_honoured_and_advanced():
    write("in", b"first\nsecond\n")
    assert shell("{ read -r _; linemill; echo -; cat; } <in") == b"second\n-\n"


@pytest.mark.parametrize("redirect", [">>", ">"])
@pytest.mark.parametrize("option", ["", "-o /dev/stdout"])
def test_output_shares_a_redirect_with_other_commands(redirect, option):
    data = b"line\n" * 300_000
    write("in", data)
    write("out", b"old\n")
    shell(f"{{ echo before; linemill in {option}; echo after; }} {redirect}out")
    assert read("out") == b"old\n" * (redirect == ">>") + b"before\n" + data + b"after\n"


@pytest.mark.parametrize("path", ["/proc/version", "/sys/devices/system/cpu/online"])
def test_a_file_that_misreports_its_size(path):
    assert output(path) == read(path) != b""


@pytest.mark.parametrize("change", ["grows", "shrinks"])
def test_a_file_that_changes_while_it_is_read(change):
    data = b"123456789\n" * 1_000_000
    with subprocess.Popen(
        ["linemill", "--threads", "2", write("in", data)], stdout=PIPE, stderr=PIPE
    ) as process:
        first = process.stdout.read(10)
        with open("in", "ab") as file:
            file.write(b"more\n") if change == "grows" else file.truncate(6_000_000)
        result = first + process.stdout.read()
        if change == "grows":
            assert (process.wait(), result) == (0, data + b"more\n")
        else:
            assert process.wait() == 1 and b"shrank" in process.stderr.read() and data.startswith(result)


@pytest.mark.parametrize("blocking", [True, False])
def test_a_slow_pipe_is_answered_line_by_line(blocking):
    reading, writing = os.pipe()
    os.set_blocking(reading, blocking)
    with (
        open("out", "wb") as out,
        subprocess.Popen(["linemill", "--keep", "1"], stdin=reading, stdout=out) as process,
    ):
        try:
            for count in range(1, 4):
                os.write(writing, b"a\n")
                wait_until(lambda count=count: read("out") == b"a\n" * count)
        finally:
            os.close(writing)
            os.close(reading)
    assert process.returncode == 0


def test_a_stalled_reader_holds_the_input_back():
    data = b"123456789\n" * 3_000_000
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    with subprocess.Popen(
        ["linemill", "--threads", "2", "--progress", write("in", data)], stdout=writing, stderr=PIPE
    ) as process:
        os.close(writing)
        with open(reading, "rb") as pipe:
            assert int(process.stderr.readline().split(b"]")[1].split(b"%")[0]) < 25
            assert pipe.read() == data


@pytest.mark.parametrize("source", ["yes", "echo y; exec sleep 600"])
def test_a_closed_pipe_ends_the_run_quietly(source):
    with subprocess.Popen(["sh", "-c", source], stdout=PIPE) as feeder:
        with subprocess.Popen(["linemill"], stdin=feeder.stdout, stdout=PIPE, stderr=PIPE) as process:
            try:
                assert process.stdout.readline() == b"y\n"
                process.stdout.close()
                assert (process.wait(TIMEOUT), process.stderr.read()) == (-signal.SIGPIPE, b"")
            finally:
                feeder.kill()


def test_a_bad_line_does_not_wait_for_the_pipe_to_end():
    with subprocess.Popen(["linemill", "--keep", "1"], stdin=PIPE, stderr=PIPE) as process:
        process.stdin.write(b"\xff\xff\xff\xff\n")
        process.stdin.flush()
        assert process.wait(TIMEOUT) == 1


def test_fifos_and_substitutions_are_read_and_written():
    script = "mkfifo i o; echo abc >i & cat o & linemill --keep 2 i <(echo xyz) -o o; wait; test -p o"
    assert shell(script) == b"b\ny\n"


def test_more_inputs_than_descriptors():
    files = [write(f"f{i:03}", b"%d\n" % i) for i in range(200)]
    assert shell("ulimit -n 32; linemill f*") == b"".join(map(read, files))


@pytest.mark.parametrize("closing", ["<&-", "in >&-"])
def test_a_closed_standard_stream_is_an_error(closing):
    write("in", b"a\n")
    assert b"Bad file descriptor" in shell(f"! linemill 2>&1 {closing}")


def test_of_very_many_inputs_the_first_that_is_missing_is_named():
    inputs = [write("a", b"1\n"), write("b", b"2\n")] * 1500
    assert output("--threads", 3, *inputs) == b"1\n2\n" * 1500
    inputs[1999], inputs[2000] = "early", "late"
    assert "early: cannot open" in error("--threads", 3, *inputs)
