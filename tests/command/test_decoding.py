"""Compressed and encoded input."""

import itertools
import random
import select
import struct
import subprocess
import zlib

import pytest
import storage
from storage import BGZIP_END, MARK, bgzip_member, gzip_member, sized_zstd, skippable_frame, zstd
from strategies import run_somehow
from support import TIMEOUT, error, names, output, read, run, wait_until, write

LAYERS = [storage.as_gzip, storage.as_bgzip, storage.as_zstd]


def some_text(chance, lines, alphabet="abc  \téß大件😀\0"):
    return "".join(
        "x" + "".join(chance.choices(alphabet, k=chance.randrange(60))) + "\n" for _ in range(lines)
    )


def numbers(count):
    return b"".join(b"%d\n" % i for i in range(count))


@pytest.mark.parametrize("seed", range(4))
def test_every_layering_reads_like_the_text_itself(seed):
    chance = random.Random(seed)
    for layer, is_utf16 in itertools.product([*LAYERS, None], [False, True]):
        text = some_text(chance, chance.choice([0, 1, 8, 5000])).encode()
        stored = storage.as_utf16(chance, text) if is_utf16 else text
        stored = layer(chance, stored) if layer else stored
        outcome = run_somehow(chance, [], [stored, stored])
        assert (outcome.status, outcome.output) == (0, text + text), outcome


def test_a_line_may_run_through_several_members():
    for member in (gzip_member, bgzip_member, zstd, sized_zstd):
        assert (
            output("--keep", "2-", stdin=member(b"fi") + member(b"") + member(b"g\nplum\n")) == b"ig\nlum\n"
        )


def test_zeros_may_pad_gzip_but_other_bytes_may_not():
    assert output(stdin=gzip_member(b"a\n") + bytes(600)) == b"a\n"
    assert "line 2: the data at byte 22 is not gzip" in error(stdin=gzip_member(b"a\n") + b"b\n")
    assert "is not zstd" in error(stdin=zstd(b"a\n") + b"more text\n")


def test_zstd_may_start_with_any_skippable_frame():
    for variant in (0, 15):
        assert output(stdin=skippable_frame(bytes(300_000), variant) + zstd(b"a\n")) == b"a\n"


def test_a_long_window_is_read_if_memory_allows():
    stored = write("in", zstd(b"a\n", "--long=28"))
    assert output(stored, "--memory", "300M") == b"a\n"
    for memory in ("64M", "200M"):
        assert "raise --memory" in error(stored, "--memory", memory)


def test_a_size_in_a_header_gets_no_memory():
    member = bgzip_member(b"a\n")
    for claim in (0, 5_000_000, 2**32 - 1):
        assert "fails its checksum" in error("--memory", "4M", stdin=member[:-4] + struct.pack("<I", claim))
    frame = b"\x28\xb5\x2f\xfd\xc0\x00" + struct.pack("<Q", 2**50) + b"\x11\0\0a\n"
    assert "is damaged" in error("--memory", "4M", stdin=frame)


@pytest.mark.parametrize("member", [storage.annotated_gzip_member, bgzip_member, zstd, sized_zstd])
def test_every_cut_is_an_error_and_publishes_nothing(member):
    first = member(b"one\n")
    whole = first + member(b"two\n")
    for size in range(len(first) + 1, len(whole)):
        write("in", whole[:size])
        assert f"at byte {len(first)} is cut short" in error(
            "in", "-o", "out", "--block-size", 1 + size % 3 * 40
        )
        assert names() == ["in"]


@pytest.mark.parametrize("member", [gzip_member, bgzip_member, zstd, sized_zstd])
def test_damage_gives_the_same_output_and_message_at_any_block_size(member):
    chance = random.Random(5)
    text = numbers(60_000)
    size = 60_000 if member is bgzip_member else 200_000
    members = [member(text[at : at + size]) for at in range(0, len(text), size)]
    for trial in range(8):
        broken = bytearray(members[1])
        at = chance.randrange(18, len(broken) - 16)
        broken[at : at + 8] = bytes(byte ^ 0xFF for byte in broken[at : at + 8])
        write("in", members[0] + (broken + b"".join(members[2:]) if trial else broken[:at]))
        # With little memory, even members that give their size are read in order.
        ways = [
            ["--block-size", 999],
            ["--threads", 3],
            ["--block-size", "40K"],
            ["--memory", "7M", "--threads", 4],
        ]
        results = [run("in", *way) for way in ways]
        assert len({(each.returncode, each.stdout, each.stderr) for each in results}) == 1, results[0].stderr
        result = results[0]
        assert result.returncode == 1 and result.stdout.startswith(text[: size - 10])
        line = result.stdout.count(b"\n") + 1
        assert (
            f"in: line {line}: " in result.stderr.decode()
            and b"at byte %d " % len(members[0]) in result.stderr
        )


def test_damage_under_utf16_is_reported_as_such():
    stored = gzip_member((MARK + "one\ntwo\n").encode("utf-16-le"))
    assert "line 3: the gzip member at byte 0 is cut short" in error(stdin=stored[:-3])


def test_the_utf16_mark_is_dropped_and_the_utf8_mark_is_kept():
    assert output("--keep", "1", stdin=(MARK + "ok\r\nno\r\n").encode("utf-16-le")) == b"o\r\nn\r\n"
    assert output("--keep", "1", stdin=gzip_member((MARK + "ok\n").encode())) == (MARK + "o\n").encode()


@pytest.mark.parametrize("bad", [b"\x00\xd8a\0", b"\x00\xdca\0", b"\x00\xd8", b"a"])
def test_broken_utf16_names_its_place(bad):
    for block in (1, 5, 4096):
        result = run("--block-size", block, stdin=(MARK + "ok\nn").encode("utf-16-le") + bad)
        assert (result.returncode, result.stdout) == (1, b"ok\n")
        assert b"line 2: " in result.stderr and b"at byte 10 " in result.stderr


@pytest.mark.parametrize(
    ("encoding", "alphabet"),
    [("gbk", "a大文件"), ("latin1", "aéÿ"), ("iso-2022-jp", "a日本"), ("utf-16be", "a😀"), ("utf-32", "a😀")],
)
def test_a_named_encoding_becomes_utf8(encoding, alphabet):
    text = some_text(random.Random(1), 30, alphabet)
    for block, layer in ((1, bytes), (7, gzip_member), (4096, bytes)):
        assert (
            output("--encoding", encoding, "--block-size", block, stdin=layer(text.encode(encoding)))
            == text.encode()
        )


def test_steps_see_decoded_characters():
    assert output("--encoding", "gbk", "--drop", "2of3", stdin="大文件\n".encode("gbk")) == "大件\n".encode()


def test_a_mark_overrules_the_named_encoding():
    assert output("--encoding", "latin1", stdin=(MARK + "é\n").encode()) == (MARK + "é\n").encode()
    assert output("--encoding", "latin1", stdin=(MARK + "é\n").encode("utf-16-be")) == "é\n".encode()


def test_the_utf32_mark_is_not_taken_for_utf16():
    assert "--encoding utf-32" in error(stdin=(MARK + "a\n").encode("utf-32-le"))


def test_undecodable_text_and_unknown_encodings_get_a_message():
    write("out", b"old")
    assert "line 2: the text at byte 3 is not valid gbk" in error(
        "--encoding", "gbk", "-o", "out", stdin=b"a\nb\xff\n"
    )
    assert "part of a character" in error("--encoding", "gbk", "-o", "out", stdin=b"a\n\xb4")
    assert read("out") == b"old"
    for name in ("klingon", "gbk//IGNORE"):
        assert name in error("--encoding", name, status=2)


def flushed_gzip():
    stream = zlib.compressobj(wbits=31)
    return [stream.compress(line) + stream.flush(zlib.Z_SYNC_FLUSH) for line in (b"1\n", b"2\n")] + [
        stream.flush()
    ]


@pytest.mark.parametrize(
    "make_pieces",
    [
        flushed_gzip,
        lambda: [bgzip_member(b"1\n") + bgzip_member(b"2\n")[:20], bgzip_member(b"2\n")[20:], BGZIP_END],
        lambda: [zstd(b"1\n"), sized_zstd(b"2\n"), b""],
        lambda: [b"\xff\xfe1\0\n\x002", b"\0\n\0", b""],
    ],
)
def test_a_slow_pipe_is_answered_at_once(make_pieces):
    *pieces, end = make_pieces()
    with open("out", "wb") as file:
        for sink in (subprocess.PIPE, file):
            with subprocess.Popen(["linemill"], stdin=subprocess.PIPE, stdout=sink, bufsize=0) as process:
                for piece, line in zip(pieces, (b"1\n", b"2\n"), strict=True):
                    process.stdin.write(piece)
                    if sink is file:
                        wait_until(lambda line=line: read("out").endswith(line))
                    else:
                        assert (
                            select.select([process.stdout], [], [], TIMEOUT)[0]
                            and process.stdout.read(9) == line
                        )
                process.stdin.write(end)
            assert process.returncode == 0
