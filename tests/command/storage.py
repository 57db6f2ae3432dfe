"""The forms in which a text can be stored, made without the command's help."""

import gzip
import struct
import subprocess
import zlib

MARK = "\ufeff"
BGZIP_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")


def zstd(data, *options):
    return subprocess.run(["zstd", "-q", *options], input=data, capture_output=True, check=True).stdout


def unzstd(data):
    return zstd(data, "-d")


def sized_zstd(data):
    return zstd(data, f"--stream-size={len(data)}")


def skippable_frame(payload, variant=0):
    return struct.pack("<II", 0x184D2A50 + variant, len(payload)) + payload


def gzip_member(data):
    return gzip.compress(data, 6, mtime=0)


def bgzip_member(data):
    body = gzip_member(data)[10:]
    return BGZIP_END[:16] + struct.pack("<H", 18 + len(body) - 1) + body


def annotated_gzip_member(data):
    """With every optional part of the header."""
    header = b"\x1f\x8b\x08\x1e\0\0\0\0\0\x03" + b"\x06\0xy\x02\0\0\0" + b"name.txt\0" + b"a comment\0"
    return header + struct.pack("<H", zlib.crc32(header) & 0xFFFF) + gzip_member(data)[10:]


def cut_somewhere(random, data, most_pieces):
    cuts = sorted(random.randint(0, len(data)) for _ in range(random.randrange(most_pieces)))
    return [data[start:stop] for start, stop in zip([0, *cuts], [*cuts, len(data)], strict=True)]


def as_gzip(random, data):
    makers = [gzip_member, annotated_gzip_member]
    return b"".join(random.choice(makers)(piece) for piece in cut_somewhere(random, data, 3))


def as_bgzip(random, data):
    size = max(random.choice([7, 300, 60000]), min(len(data) // 50, 60000))
    return b"".join(bgzip_member(data[at : at + size]) for at in range(0, len(data), size)) + BGZIP_END


def as_zstd(random, data):
    frames = [random.choice([zstd, sized_zstd])(piece) for piece in cut_somewhere(random, data, 2)]
    frames.insert(random.randint(0, len(frames)), skippable_frame(b"index", random.randrange(16)))
    return b"".join(frames)


def as_utf16(random, data):
    """None for text that UTF-16 cannot stand in for."""
    try:
        text = data.decode()
    except UnicodeDecodeError:
        return None
    return (
        None
        if text.startswith((MARK, "\0"))
        else (MARK + text).encode(random.choice(["utf-16-le", "utf-16-be"]))
    )


def store_somehow(random, data):
    """A name for the way, and bytes that must read as `data` does. Most often they are `data`."""
    way = ""
    if (
        data.startswith((b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"\xff\xfe", b"\xfe\xff"))
        or data[1:4] == b"*M\x18"
    ):
        return "as given", data
    if random.random() < 0.12 and (encoded := as_utf16(random, data)):
        way, data = "as_utf16 ", encoded
    if random.random() < 0.25:
        compress = random.choice([as_gzip, as_gzip, as_bgzip, as_bgzip, as_zstd])
        way, data = way + compress.__name__, compress(random, data)
    return way or "plain", data
