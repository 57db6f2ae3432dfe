"""--in-place."""

import gzip
import os
import random
import resource
import signal
import subprocess

import pytest
from storage import BGZIP_END, MARK, bgzip_member, gzip_member, unzstd, zstd
from strategies import MODES, THREADS
from support import error, names, output, read, wait_until, write

EDIT = ["--in-place", "--drop", "1"]


def identity(name):
    status = os.stat(name)
    return status.st_ino, status.st_mtime_ns, status.st_ctime_ns


def test_each_file_is_its_own_job():
    files = {write(f"f{i}", b"%d\n" % i * 3 + b"z"): b"1\t%d\n2\t%d\n" % (i, i) for i in range(70)}
    files[write("large", b"a\n" * 600_000)] = b"1\ta\n2\ta\n"
    assert output("--in-place", "--head", 2, "--number", *files) == b""
    assert {name: read(name) for name in names()} == files


def test_mode_owner_attributes_and_symbolic_link_stay():
    os.chmod(write("f", b"pear\n"), 0o754)
    owner = (1234, 4321) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    os.chown("f", *owner)
    os.symlink("f", "link")
    try:
        os.setxattr("f", "user.origin", b"orchard")
    except OSError:
        pytest.skip("the file system has no extended attributes")
    output(*EDIT, "link")
    status = os.stat("f")
    assert (read("f"), status.st_mode & 0o7777, (status.st_uid, status.st_gid)) == (b"ear\n", 0o754, owner)
    assert (os.readlink("link"), os.getxattr("f", "user.origin")) == ("f", b"orchard")


LAYERS = {
    "plain": (bytes, bytes),
    "gzip": (gzip_member, gzip.decompress),
    "bgzip": (lambda data: bgzip_member(data) + BGZIP_END, gzip.decompress),
    "zstd": (zstd, unzstd),
}
ENCODINGS = [
    ("utf-8", "", []),
    ("utf-8", MARK, []),
    ("utf-16-le", MARK, []),
    ("utf-16-be", MARK, []),
    ("utf-16-le", "", ["--encoding", "utf-16"]),
    ("utf-32-be", MARK, ["--encoding", "utf-32"]),
    ("gbk", "", ["--encoding", "gbk"]),
    ("iso-2022-jp", "", ["--encoding", "iso-2022-jp"]),
]


@pytest.mark.parametrize("layer", LAYERS)
def test_compression_encoding_and_mark_stay_and_no_change_touches_nothing(layer):
    chance = random.Random(layer)
    pack, unpack = LAYERS[layer]
    for encoding, mark, options in ENCODINGS:
        # The name says nothing of the content.
        write("f.gz", pack((mark + "a日本\r\n" * 20 + "b本").encode(encoding)))
        job = ["--in-place", "f.gz", *options, *chance.choice(MODES)]
        job += ["--block-size", chance.choice([3, 50, 4096]), "--threads", chance.choice(THREADS)]
        before = identity("f.gz")
        output(*job, "--drop", "9-")
        assert identity("f.gz") == before, job
        output(*job, "--drop", "1")
        assert unpack(read("f.gz")) == (mark + "日本\r\n" * 20 + "本").encode(encoding), job
        assert names() == ["f.gz"]


def test_bgzip_stays_bgzip():
    text = random.Random(1).randbytes(200_000)
    write(
        "f", b"".join(bgzip_member(text[at : at + 50_000]) for at in range(0, len(text), 50_000)) + BGZIP_END
    )
    output("--in-place", "--skip", 1, "f")
    rest = read("f")
    assert gzip.decompress(rest) == text.split(b"\n", 1)[1] and rest.endswith(BGZIP_END)
    while rest:
        assert rest[:16] == BGZIP_END[:16]
        rest = rest[int.from_bytes(rest[16:18], "little") + 1 :]


@pytest.mark.parametrize(
    ("steps", "wanted"),
    [
        (["--head", 2], b"a\nb\n"),
        (["--head", 3], None),
        (["--drop", 2], b"a\nb\nc\n"),
        (["--lines", "9-"], b""),
    ],
)
def test_a_change_at_the_very_end_is_a_change(steps, wanted):
    for block in (1, 4096):
        before = identity(write("f", b"a\nb\ncd\n"))
        output("--in-place", *steps, "--block-size", block, "f")
        assert read("f") == wanted if wanted is not None else identity("f") == before


def test_a_file_named_twice_is_edited_once():
    os.mkdir("folder")
    os.symlink("../f", "folder/link")
    output(*EDIT, write("f", b"abcd\n"), "f", "folder/../f", "folder/link")
    assert read("f") == b"bcd\n"


def test_hard_links_need_force():
    os.link(write("f", b"abc\n"), "g")
    os.link("f", "h")
    assert "--force" in error(*EDIT, write("first", b"abc\n"), "f")
    assert read("first") == read("f") == b"abc\n"
    output(*EDIT, "--force", "f", "g")
    assert [read(name) for name in "fgh"] == [b"bc\n", b"bc\n", b"abc\n"]


@pytest.mark.parametrize(
    "arguments",
    [["--count", "f"], ["f", "-o", "out"], ["f", "--split", 9], [], ["f", "-"], ["f", "/dev/null"]],
)
def test_what_makes_no_sense_is_refused(arguments):
    write("f", b"abc\n")
    assert "--in-place" in error(*EDIT, *arguments, status=2)
    assert (names(), read("f")) == (["f"], b"abc\n")


def test_a_missing_file_or_a_wrong_step_stops_all_before_it_starts():
    assert "missing" in error(*EDIT, write("f", b"abc\n"), "missing")
    assert "files failed" not in error(*EDIT, "--keep", "x", "f", write("g", b""), status=2)
    assert read("f") == b"abc\n"


def test_a_failed_file_stays_and_the_others_are_edited():
    contents = {"a": b"ab\n", "b": b"ab\n\xff\n", "c": gzip_member(b"ab\n")[:-1], "d": b"ab\n"}
    message = error(*EDIT, *(write(name, data) for name, data in contents.items()))
    assert message.startswith("linemill: b: line 2") and "2 of 4 files" in message
    assert {name: read(name) for name in names()} == {**contents, "a": b"b\n", "d": b"b\n"}


def test_text_that_the_encoding_cannot_hold_is_an_error():
    write("f", b"a\n\xe9b\n")
    assert "line 2 of the new text has part of" in error(*EDIT, "--bytes", "--encoding", "latin1", "f")
    assert (names(), read("f")) == (["f"], b"a\n\xe9b\n")


def test_a_character_that_the_encoding_lacks_is_named():
    write("f", b"a\n\xe9b\n")
    message = error("--in-place", "--replace", "b", "大", "--encoding", "latin1", "f")
    assert "f: line 2 of the new text has '大'" in message and read("f") == b"a\n\xe9b\n"


@pytest.mark.parametrize("entries", [1, 2000])
def test_a_list_from_a_pipe_serves_every_file(entries):
    files = [write(f"f{i}", b"id0.\nother\n") for i in range(5)]
    listed = b"".join(b"id%d.\n" % i for i in range(entries))
    output("--in-place", "--grep-file", "-", *files, *random.Random(entries).choice(MODES), stdin=listed)
    assert {read(name) for name in files} == {b"id0.\n"}


def test_a_small_file_may_use_all_of_the_memory():
    files = [write(f"f{i}", zstd(b"ab\n", "--long=28")) for i in range(5)]
    output(*EDIT, *files, "--memory", "640M")
    assert {unzstd(read(name)) for name in files} == {b"b\n"}


def test_a_full_disk_leaves_the_old_file():
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (120_000, 120_000))

    write("f", b"a\n" * 50_000)
    assert "f: cannot write" in error("--in-place", "--number", "f", preexec_fn=limit)
    assert (names(), read("f")) == (["f"], b"a\n" * 50_000)


@pytest.mark.parametrize("killer", [signal.SIGKILL, signal.SIGTERM])
def test_a_kill_leaves_each_file_old_or_new(killer):
    old, new = b"ab\n" * 3000, b"b\n" * 3000
    files = [write(f"f{i}", old) for i in range(150)]
    with subprocess.Popen(["linemill", *EDIT, *files]) as process:
        wait_until(lambda: read("f0") == new)
        process.send_signal(killer)
    assert {read(name) for name in files} <= {old, new}
    assert killer == signal.SIGKILL or names() == sorted(files)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [(b"a\n\x87\x90\n", "b", "bytes would change"), (b"a\n", "¥", "turn into another")],
)
def test_an_encoding_that_would_alter_text_in_silence_is_refused(old, new, cause):
    assert cause in error("--in-place", "--encoding", "cp932", "--replace", "a", new, write("f", old))
    assert read("f") == old
