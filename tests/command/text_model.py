"""A plain reference for the steps on text, and random text to try them on."""

import os
import re
import subprocess

from strategies import run_somehow

ENDINGS = {"lf": ["\n", "\n", "\r\n"], "cr": ["\r"], "nul": ["\0"]}
# With the Kelvin sign and the long s, which equal ASCII letters when case is ignored, and with
# invalid bytes, which Python decodes to the surrogates that linemill also takes them for.
ASCII = "aaabbcksAK012  .-\t"
UNICODE = ASCII + "éÉвВ中٣\u212a\u017f😀"
DAMAGED = UNICODE + "\udcff\udca9"


def encode(text):
    return text.encode(errors="surrogateescape")


def random_records(random, alphabet, eol="lf", most=60):
    """Pairs of content and ending. Other modes' endings occur as content."""
    extra = {"lf": "\0", "cr": "\n", "nul": "\n\r"}[eol]
    characters = alphabet * 3 + extra
    lengths = [0, 1, 3, 8, 8, 20, 20, 70, 200]
    records = [
        ("".join(random.choices(characters, k=random.choice(lengths))), random.choice(ENDINGS[eol]))
        for _ in range(random.randint(0, most))
    ]
    if records and records[-1][0] and random.random() < 0.3:
        records[-1] = (records[-1][0], "")
    return records


def joined(records):
    return encode("".join(content + ending for content, ending in records))


def check(random, arguments, records, expected):
    outcome = run_somehow(random, arguments, [joined(records)])
    assert (outcome.status, outcome.message) == (0, ""), outcome.strategy
    assert outcome.output == joined(expected), outcome.strategy


def check_against(random, arguments, data, *tool):
    """Compares with a standard tool in the C locale."""
    peer = subprocess.run(tool, input=data, capture_output=True, env={**os.environ, "LC_ALL": "C"})
    assert peer.stderr == b"", tool
    outcome = run_somehow(random, arguments, [data])
    assert (outcome.status, outcome.output) == (0, peer.stdout), (outcome.strategy, outcome.message)


def substitute(regex, fill_in, content):
    """Like re.sub, but as in sed an empty match right after another match does not count."""
    result, copied, start, previous_end = "", 0, 0, None
    while start <= len(content) and (match := regex.search(content, start)):
        if match.end() != previous_end:
            result += content[copied : match.start()] + fill_in(match)
            copied = previous_end = match.end()
        start = match.end() + (not match[0])
    return result + content[copied:]


class Patterns:
    """Random patterns that PCRE2 and Python read alike."""

    CLASSES = (
        ".",
        r"\d",
        r"\w",
        r"\s",
        r"\S",
        r"\W",
        r"\D",
        "[ab]",
        "[^a]",
        "[0-9]",
        "[a-k]",
        r"[\-.]",
        r"\x61",
    )

    def __init__(self, random, alphabet):
        self.random = random
        self.alphabet = alphabet

    def single(self):
        kind = self.random.random()
        if kind < 0.3:
            return self.random.choice(self.CLASSES)
        if kind < 0.35:
            return "[" + "".join(map(re.escape, self.random.choices(self.alphabet, k=2))) + "]"
        return re.escape(self.random.choice(self.alphabet))

    def part(self, depth):
        kind = self.random.random()
        if kind < 0.1:
            around = [f"({way}{self.single()})" for way in ("?=", "?!", "?<=", "?<!")]
            return self.random.choice(["^", "$", r"\b", *around])
        if kind < 0.25 and depth < 2:
            # A repeated group that can match nothing is where engines differ.
            branches = [self.sequence(depth + 1) + self.single() for _ in range(self.random.randint(1, 3))]
            opening = self.random.choice(["(", "(?:", "(?i:"])
            return opening + "|".join(branches) + ")" + self.random.choice(["", "", "?", "{2}", "{1,2}"])
        repeats = ["?", "{2}", "{1,3}", "??"] + (["*", "+", "{2,}", "+?"] if depth == 0 else [])
        return self.single() + (self.random.choice(repeats) if kind > 0.75 else "")

    def sequence(self, depth):
        return "".join(self.part(depth) for _ in range(self.random.randint(0 if depth else 1, 3 - depth)))

    def draw(self):
        return "|".join(self.sequence(0) for _ in range(self.random.choice([1, 1, 1, 2, 3])))
