"""Outputs named .gz and .zst."""

import gzip
import os
import random
import struct
import subprocess
import zlib

import pytest
from storage import unzstd, zstd
from strategies import MODES
from support import error, names, output, read, shell, write

UNPACK = {".gz": gzip.decompress, ".zst": unzstd}


def requests(count):
    chance = random.Random(3)
    pages = [b"/%x/%x" % (chance.getrandbits(8), chance.getrandbits(24)) for _ in range(200)]
    return b"".join(
        b"%d GET %s %d\n" % (i, chance.choice(pages), chance.randrange(9000)) for i in range(count)
    )


@pytest.mark.parametrize("name", ["out.gz", "OUT.GZ", "out.zst", "out.Zst"])
def test_the_extension_compresses_even_nothing(name):
    tool = "gzip" if name.lower().endswith("gz") else "zstd"
    for text in (b"", b"a\r\nb"):
        output("-o", name, stdin=text)
        assert shell(f"{tool} -dc < {name}") == output(name) == text


@pytest.mark.parametrize("extension", UNPACK)
def test_the_bytes_depend_on_neither_threads_nor_blocks(extension):
    # With this memory a frame is 1 MiB, so one text ends on the edge of a frame and one just past it.
    chance = random.Random(1)
    for size in (1 << 20, (2 << 20) + 1):
        text = requests(100_000)[:size]
        write("in", text)
        results = set()
        for threads, block in ((1, "64K"), (2, 5000), (3, "1M")):
            options = ["--threads", threads, "--block-size", block, "--memory", "31M", *chance.choice(MODES)]
            output("in", *options, "-o", "out" + extension)
            results.add(read("out" + extension))
        assert len(results) == 1
        assert UNPACK[extension](results.pop()) == output("out" + extension) == text


def test_many_workers_keep_the_frames_in_order():
    text = requests(100_000) * 4
    output(write("in", text), "--threads", 8, "--level", 1, "-o", "out.gz")
    assert gzip.decompress(read("out.gz")) == text


@pytest.mark.parametrize(
    ("extension", "peer"), [(".gz", lambda text: gzip.compress(text, 6)), (".zst", zstd)]
)
def test_little_output_from_each_block_compresses_as_well(extension, peer):
    write("in", requests(100_000))
    job = ["in", "--sample", "0.5", "--seed", 1, "--block-size", "2K"]
    output(*job, "-o", "out" + extension)
    assert len(read("out" + extension)) <= 1.03 * len(peer(output(*job)))


def test_gzip_members_give_their_size_and_zstd_frames_have_a_checksum():
    text = requests(100_000)
    for name in ("out.gz", "out.zst"):
        output("-o", name, stdin=text)
    assert read("out.zst")[4] & 4
    rest, members = read("out.gz"), []
    while rest:
        label, size = struct.unpack_from("<4sI", rest, 12)
        assert label == b"LM\x04\0"
        members.append(zlib.decompress(rest[:size], 31))
        rest = rest[size:]
    assert len(members) > 1 and b"".join(members) == text


@pytest.mark.parametrize("extension", UNPACK)
def test_a_higher_level_is_smaller(extension):
    text = requests(10_000)
    for level in (1, 9):
        output("--level", level, "-o", f"{level}{extension}", stdin=text)
    assert len(read(f"9{extension}")) < len(read(f"1{extension}"))
    assert UNPACK[extension](read(f"9{extension}")) == text


@pytest.mark.parametrize(
    "arguments", [[13, "-o", "o.gz"], [23, "-o", "o.zst"], [0, "-o", "o.gz"], [3, "-o", "o"], [3]]
)
def test_a_level_that_cannot_apply_is_refused(arguments):
    assert "--level" in error("--level", *arguments, status=2)
    assert names() == []


@pytest.mark.parametrize("extension", UNPACK)
def test_little_memory_means_smaller_frames_and_fewer_workers(extension):
    text = requests(100_000)
    output(write("in", text), "--memory", "4M", "--threads", 16, "-o", "out" + extension)
    assert output("out" + extension, "--memory", "4M") == text


def test_a_failed_job_leaves_no_archive():
    assert "line 2" in error("--keep", 1, "-o", "out.gz", stdin=b"a\n\xff\n")
    assert names() == []


def test_a_fifo_gets_what_there_is_when_the_input_stalls():
    os.mkfifo("out.gz")
    with subprocess.Popen(["linemill", "-o", "out.gz"], stdin=subprocess.PIPE, bufsize=0) as process:
        with open("out.gz", "rb", buffering=0) as fifo:
            process.stdin.write(b"first\n")
            assert gzip.decompress(fifo.read(4096)) == b"first\n"
            process.stdin.close()
            assert gzip.decompress(fifo.read()) == b""
    assert process.returncode == 0
