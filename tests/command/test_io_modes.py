"""--io: every way of reading a file gives the same bytes, also while the file changes."""

import json
import os
import random
import subprocess

import pytest
from support import TIMEOUT, error, io_modes, is_sanitized, output, shell, write

MIB = 1 << 20
LINE = b"0123456789abcde\n"


@pytest.fixture(params=["read", "mmap", "uring"])
def mode(request):
    if request.param not in io_modes():
        pytest.skip("this system forbids it")
    return request.param


def copy_while(change, mode, *options):
    """Copies `in` into a pipe, and calls `change` while the full pipe holds the job near its start."""
    command = ["linemill", "--io", mode, "--threads", "2", "--memory", "8M", *options, "in"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0) as job:
        first = job.stdout.read(1)
        change()
        rest, message = job.communicate(timeout=TIMEOUT)
    return job.returncode, first + rest, message


def test_sizes_around_pages_and_blocks(mode):
    rng = random.Random(5)
    sizes = [0, 1, 4095, 4096, 4097, 32768, 32769, 262144, 3 * MIB + 5]
    contents = [b"\n" + rng.randbytes(size - 2) + b"\n" if size > 1 else b"\n" * size for size in sizes]
    files = [write(f"in{i}", data) for i, data in enumerate(contents)]
    for options in [[], ["--block-size", 5001], ["--block-size", "2M"], ["--memory", "1M"]]:
        assert output("--io", mode, *options, *files) == b"".join(contents), options


def test_a_redirect_is_read_from_its_offset_and_left_at_the_end(mode):
    data = b"".join(b"%d\n" % i for i in range(100_000))
    with open(write("in", data), "rb", buffering=0) as file:
        file.seek(300_001)
        assert output("--io", mode, stdin=file) == data[300_001:]
        assert file.tell() == len(data)


def test_pipes_and_files_without_a_size_are_simply_read(mode):
    assert output("--io", mode, stdin=b"a\n") == b"a\n"
    assert output("--io", mode, "/proc/sys/kernel/ostype") == b"Linux\n"


@pytest.mark.parametrize("new_size", [0, 5 * MIB + 100, 6 * MIB - 100])
def test_a_file_that_shrinks_is_an_error_and_no_byte_is_invented(mode, new_size):
    data = LINE * (6 * MIB // len(LINE))
    write("in", data)
    status, copied, message = copy_while(lambda: os.truncate("in", new_size), mode)
    assert (status, message) == (1, b"linemill: in: the file shrank while it was read\n")
    assert data.startswith(copied)


def test_a_file_that_grows_is_read_to_its_new_end(mode):
    data = LINE * (6 * MIB // len(LINE)) + b"half"
    write("in", data)
    assert copy_while(lambda: shell("echo ' and more' >> in"), mode) == (0, data + b" and more\n", b"")


def test_memory_does_not_grow_with_the_file(mode):
    if is_sanitized():
        pytest.skip("a sanitizer has memory of its own")
    shell("yes 0123456789 | head -c 96M > in")
    # The peak is inherited across exec, so a small process must start the command.
    stats = shell(f"linemill --io {mode} --memory 16M --stats=json in 2>&1 > /dev/null; rm in")
    assert json.loads(stats)["peak_memory"] < 48 * MIB


def test_an_unknown_mode_lists_the_known():
    assert "read, mmap, uring" in error("--io", "aio", status=2)
