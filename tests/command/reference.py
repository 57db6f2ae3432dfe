"""The plain meaning of lines and lists, one record at a time, to compare the command with."""

import re

MARK = b"\xef\xbb\xbf"


def records(data, eol=b"\n"):
    """(content, ending) pairs."""
    *ended, rest = data.removeprefix(MARK).split(eol)
    pairs = [(line[:-1], b"\r\n") if eol == b"\n" and line.endswith(b"\r") else (line, eol) for line in ended]
    return pairs + [(rest, b"")] * bool(rest)


def joined(pairs, eol=b"\n"):
    """A record without an ending gets one if another follows it."""
    return b"".join(
        content + (ending or eol * (i + 1 < len(pairs))) for i, (content, ending) in enumerate(pairs)
    )


def covered(position, length):
    """The first and last one-based places that a position stands for."""
    if match := re.fullmatch(r"(\d+)of(\d+)", position):
        k, n = map(int, match.groups())
        return (k - 1) * (length // n) + 1, length if k == n else k * (length // n)
    place = length + 1 - int(position[1:]) if position.startswith("r") else int(position)
    return place, place


def listed(text, length):
    """Zero-based, in the order written."""
    for item in text.split(","):
        first, dash, last = item.partition("-")
        start, stop = covered(first or "1", length)[0], covered((last or "r1") if dash else first, length)[1]
        yield from range(max(start, 1) - 1, min(stop, length))


def sliced(content, text, keep, as_bytes):
    units = content if as_bytes else content.decode()
    chosen = set(listed(text, len(units)))
    kept = [unit for i, unit in enumerate(units) if (i in chosen) == keep]
    return bytes(kept) if as_bytes else "".join(kept).encode()
