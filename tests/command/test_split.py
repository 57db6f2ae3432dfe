"""--split, --split-lines and --force."""

import gzip
import os
import random
import resource
import signal
import subprocess

import pytest
from storage import unzstd
from strategies import MODES, THREADS
from support import error, names, output, read, run, wait_until, write

MARK = b"\xef\xbb\xbf"


def parts(folder="."):
    return {name: read(f"{folder}/{name}") for name in names(folder) if not name.startswith("in")}


def reference(inputs, size, count, top):
    records = [line for data in inputs for line in data.splitlines(keepends=True)]
    records[:-1] = [each if each.endswith(b"\n") else each + b"\n" for each in records[:-1]]
    groups = []
    for record in records:
        if (
            not groups
            or len(groups[-1]) == count
            or (size and len(top + b"".join(groups[-1]) + record) > size)
        ):
            groups.append([])
        groups[-1].append(record)
    return [top + b"".join(group) for group in groups]


@pytest.mark.parametrize("seed", range(6))
def test_parts_agree_with_the_reference(seed):
    chance = random.Random(seed)
    for trial in range(15):
        inputs = [
            b"".join(
                b"x" * chance.randrange(9) + chance.choice([b"\n", b"\r\n"])
                for _ in range(chance.randrange(25))
            )
            + chance.choice([b"", b"end"])
            for _ in range(chance.randint(1, 3))
        ]
        top = chance.choice([b"", MARK])
        size, count = chance.choice([(chance.randint(1, 60), 0), (0, chance.randint(1, 9)), (30, 4)])
        extension, unpack = chance.choice(
            [("", bytes), ("", bytes), (".gz", gzip.decompress), (".zst", unzstd)]
        )
        if extension == ".zst":
            size, count = size * 5, count * 5
        os.mkdir(str(trial))
        arguments = [write(f"in{i}", top * (i == 0) + data) for i, data in enumerate(inputs)]
        arguments += ["--split", size] * (size > 0) + ["--split-lines", count] * (count > 0)
        arguments += ["--block-size", chance.choice([1, 7, 64, 4096]), "--threads", chance.choice(THREADS)]
        output(*arguments, *chance.choice(MODES), "-o", f"{trial}/p{{}}{extension}")
        wanted = {
            f"p{i:05}{extension}": part for i, part in enumerate(reference(inputs, size, count, top), 1)
        }
        assert {name: unpack(data) for name, data in parts(str(trial)).items()} == wanted, arguments


@pytest.mark.parametrize(("extension", "unpack"), [("", bytes), (".gz", gzip.decompress)])
def test_parts_of_many_blocks_and_frames(extension, unpack):
    text = b"".join(b"%07d\n" % i for i in range(100_000)) * 8
    output(write("in", text), "--split", "2560K", "--threads", 4, "-o", "p{}" + extension)
    size = 2560 << 10
    assert [unpack(part) for part in parts().values()] == [
        text[at : at + size] for at in range(0, len(text), size)
    ]


def test_each_part_is_as_full_as_it_can_be():
    output("--split", 8, "-o", "p-{}", stdin=b"aaaaaa\nb\ncccccc\nd\ne\n")
    assert parts() == {
        "p-00001": b"aaaaaa\n",
        "p-00002": b"b\n",
        "p-00003": b"cccccc\n",
        "p-00004": b"d\ne\n",
    }


def test_an_added_ending_counts():
    output("--split", 4, "-o", "p{}", write("in1", b"a\nbc"), write("in2", b"d\n"))
    assert list(parts().values()) == [b"a\n", b"bc\n", b"d\n"]


def test_a_step_that_has_had_enough_ends_the_last_part():
    output("--head", 3, "--split-lines", 2, "-o", "p{}", stdin=b"aa\nbbbb\nc\nd\n")
    assert list(parts().values()) == [b"aa\nbbbb\n", b"c\n"]


def test_no_records_make_no_parts():
    output("--split", 8, "-o", "p{}.gz", stdin=MARK)
    assert names() == []


def test_any_number_of_parts_needs_few_descriptors():
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))

    output(
        "--split-lines",
        1,
        "--threads",
        3,
        "--block-size",
        99,
        "-o",
        "p{}",
        stdin=b"a\n" * 500,
        preexec_fn=limit,
    )
    assert list(parts().values()) == [b"a\n"] * 500


def test_old_parts_are_refused_until_force_replaces_the_whole_set():
    output("--split-lines", 1, "-o", "p-{}", stdin=b"1\n2\n3\n4\n5\n")
    old = parts()
    assert "--force" in error("--split-lines", 1, "-o", "p-{}", stdin=b"a\nb\n")
    assert "line 3" in error("--keep", 1, "--split-lines", 1, "-o", "p-{}", "--force", stdin=b"a\nb\n\xff\n")
    assert parts() == old
    output("--split-lines", 1, "-o", "p-{}", "--force", stdin=b"a\nb\n")
    assert parts() == {"p-00001": b"a\n", "p-00002": b"b\n"}


def test_a_lone_old_part_far_down_the_numbering_is_refused():
    write("p-00900", b"old\n")
    assert "p-00900" in error("--split-lines", 1, "-o", "p-{}", stdin=b"a\n")


def test_force_removes_only_what_could_be_a_part():
    others = [write(name, b"") for name in ("p-notes", "p-7", "p-20260131", "p-000002", "p-00002.bak")]
    output("--split-lines", 1, "-o", "p-{}", "--force", stdin=b"a\n")
    assert names() == sorted([*others, "p-00001"])


@pytest.mark.parametrize("name", ["p-00001", "p-00009"])
def test_an_input_is_neither_replaced_nor_removed(name):
    write(name, b"a\nb\n")
    os.symlink(name, "link")
    job = ["--split-lines", 1, "-o", "p-{}", "--force"]
    with open(name, "rb") as redirected:
        for arguments, stdin in (
            ([name], b""),
            (["link"], b""),
            (["--grep-file", name], b"a\n"),
            ([], redirected),
        ):
            assert name in error(*job, *arguments, stdin=stdin, status=2)
    assert names() == ["link", name] and read(name) == b"a\nb\n"


def test_a_folder_or_link_with_the_name_of_a_part_is_refused():
    os.mkdir("p00002")
    os.symlink(write("precious", b"x"), "q00001")
    for template in ("p{}", "q{}"):
        assert "no regular file" in error("--split", 1, "--force", "-o", template, stdin=b"a\n")
    assert names() == ["p00002", "precious", "q00001"]


@pytest.mark.parametrize("arguments", [[], ["-o", "p"], ["-o", "{}-{}"], ["-o", "{}/p"]])
def test_the_name_needs_one_place_for_the_number(arguments):
    assert "part-{}" in error("--split", "1M", *arguments, status=2)


def test_a_full_disk_leaves_no_part():
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    result = run("--split-lines", 1, "-o", "p{}", stdin=b"a\n" * 300 + b"b" * 2000, preexec_fn=limit)
    assert (result.returncode, names()) == (1, [])


@pytest.mark.parametrize(("killer", "count"), [(signal.SIGKILL, 3), (signal.SIGTERM, 400)])
def test_a_killed_job_leaves_nothing(killer, count):
    with subprocess.Popen(
        ["linemill", "--split-lines", "1", "-o", "p{}"], stdin=subprocess.PIPE, bufsize=0
    ) as process:
        process.stdin.write(b"a\n" * count)
        wait_until(lambda: int(read(f"/proc/{process.pid}/io").split()[3]) >= 2 * (count - 1))
        assert not any(name.startswith("p") for name in names())
        process.send_signal(killer)
        assert process.wait() == -killer
    assert names() == []
