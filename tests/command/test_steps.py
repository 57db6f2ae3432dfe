"""The steps on text that take no pattern."""

import re
from random import Random

import pytest
from strategies import run_somehow
from support import cpu_levels, error, names, output, shell, write
from text_model import ASCII, DAMAGED, UNICODE, check, check_against, encode, random_records

NUMBERS = b"".join(b"%d\n" % n for n in range(1, 20_001))


def written_as_set(characters):
    return encode("".join(f"\\{ord(each):03o}" if each in "\0\r\n-" else each for each in characters))


def random_step(random, alphabet, records):
    """A step's arguments, and what it makes of the records."""

    def rewritten(function):
        return [(function(content), ending) for content, ending in records]

    some = random.choices(random.choice([ASCII, alphabet]) + "\0\r\n", k=random.randint(1, 5))
    match random.choice(["tr", "tr", "delete", "delete", "trim", "lines", "head", "number", "unique"]):
        case "tr":
            to = random.choices(random.choice([ASCII, alphabet]) + "\n", k=random.randint(1, 5))
            table = {ord(each): to[min(i, len(to) - 1)] for i, each in enumerate(some)}
            return ["--tr", written_as_set(some), written_as_set(to)], rewritten(lambda c: c.translate(table))
        case "delete":
            table = dict.fromkeys(map(ord, some))
            return ["--delete", written_as_set(some)], rewritten(lambda c: c.translate(table))
        case "trim":
            return ["--trim"], rewritten(lambda content: content.strip(" \t"))
        case "lines":
            a, b, c, d = sorted(random.choices(range(1, 50), k=4))
            text, wanted = random.choice(
                [
                    (f"{c}-{d},{a}-{b}", [*range(a, b + 1), *range(c, d + 1)]),
                    (f"-{a},{c}-", [*range(a + 1), *range(c, 99)]),
                    (f"{a},{b},{a}-{c}", range(a, c + 1)),
                ]
            )
            return ["--lines", text], [record for n, record in enumerate(records, 1) if n in wanted]
        case "head":
            count = random.randint(0, 40)
            return ["--head", count], records[:count]
        case "number":
            return ["--number"], [(f"{n}\t{content}", end) for n, (content, end) in enumerate(records, 1)]
    firsts = {}
    for content, ending in records:
        firsts.setdefault(content, ending)
    return ["--unique"], list(firsts.items())


@pytest.mark.parametrize("seed", range(4))
def test_chains_of_steps_agree_with_the_reference(seed):
    random = Random(seed)
    for _ in range(40):
        alphabet = random.choice([ASCII, UNICODE, DAMAGED])
        eol = random.choice(["lf", "lf", "cr", "nul"])
        expected = records = random_records(random, alphabet, eol)
        arguments = ["--eol", eol]
        for _ in range(random.randint(1, 3)):
            step, expected = random_step(random, alphabet, expected)
            arguments += step
        if random.random() < 0.15:
            arguments.append("--count")
            expected = [(str(len(expected)), {"lf": "\n", "cr": "\r", "nul": "\0"}[eol])]
        check(random, arguments, records, expected)


def any_bytes(random):
    content = [byte for byte in range(256) if byte not in b"\r\n"]
    return b"".join(bytes(random.choices(content, k=random.randint(0, 150))) + b"\n" for _ in range(400))


@pytest.mark.parametrize(
    "sets",
    [
        ["a-z", "A-Z"],
        ["[:upper:][:digit:]", "[:lower:]#"],
        [r"\0-\011\200-\377", "?"],
        ["a-m", "x[y*3][z*]12"],
        [r"\\\-a-", r"\t\a/_"],
        ["[a]", "123"],
        ["aab", "123"],
        ["[=e=]\\400", "123"],
    ],
)
def test_tr_agrees_with_tr(sets):
    random = Random(1)
    theirs = [each.replace("\\400", "\\0400") for each in sets]
    check_against(random, ["--bytes", "--tr", *sets], any_bytes(random), "tr", *theirs)


@pytest.mark.parametrize("name", "alnum alpha blank digit graph lower print punct upper xdigit".split())
def test_delete_agrees_with_tr(name):
    random = Random(name)
    check_against(random, ["--delete", f"[:{name}:]"], any_bytes(random), "tr", "-d", f"[:{name}:]")


def test_steps_agree_with_cut_and_sed():
    random = Random(1)
    data = any_bytes(random)
    check_against(random, ["--bytes", "--keep", "3,9-60,100-"], data, "cut", "-b", "3,9-60,100-")
    check_against(random, ["--trim"], data, "sed", "-E", r"s/^[ \t]+|[ \t]+$//g")
    check_against(random, ["--lines", "7,90-200"], data, "sed", "-n", "7p;90,200p")
    check_against(random, ["--count"], data, "grep", "-ac", "")


@pytest.mark.parametrize(
    ("arguments", "given", "expected"),
    [
        (["--grep", "z", "--count"], b"a\n", b"0\n"),
        (["--count"], b"", b"0\n"),
        (["--count"], b"\xef\xbb\xbfa\nb", b"2\n"),
        (["--count", "--number", "--count"], b"a\nb\n", b"1\n"),
        (["--number"], b"\xef\xbb\xbfa\r\n", b"\xef\xbb\xbf1\ta\r\n"),
        (["--grep", "7", "--lines", "2-3", "--number"], NUMBERS, b"1\t17\n2\t27\n"),
        (["--unique"], b"x\ny\r\nx\r\ny", b"x\ny\r\n"),
        (["--delete", "[:space:][:cntrl:]"], b"a \0\rb\r\n\n", b"ab\r\n\n"),
        (["--delete", r"\0", "--trim", "--tr", "a-z-", "A-Z_"], b"\0 x-y \r\n", b"X_Y\r\n"),
        (["--tr", "а-я", "А-Я"], "да, ёж\n".encode(), "ДА, ёЖ\n".encode()),
        (["--tr", r"\302\240", " "], b"a\xc2\xa0b\xc3\xa0\n", b"a b\xc3\xa0\n"),
        (["--delete", r"\251"], b"\xc3\xa9\xa9\n", b"\xc3\xa9\n"),
        (["--sample", "1", "--count"], NUMBERS, b"20000\n"),
        (["--sample", "0", "--count"], NUMBERS, b"0\n"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_examples(arguments, given, expected):
    assert output(*arguments, stdin=given) == expected


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--lines", "r1"], "not known in advance"),
        (["--lines", "1of2"], "not known in advance"),
        (["--lines", "0"], "count from 1"),
        (["--head", "-1"], "whole number"),
        (["--sample", "2"], "from 0 to 1"),
        (["--sample", "nan"], "from 0 to 1"),
        (["--sample", ""], "from 0 to 1"),
        (["--tr", "z-a", "x"], "backwards"),
        (["--tr", "a", ""], "--delete"),
        (["--delete", "[:vowel:]"], "no such class"),
        (["--delete", r"\200-\377"], "--bytes"),
        (["--delete", r"\x00"], "octal"),
    ],
)
def test_wrong_arguments(arguments, cause):
    assert cause in error(*arguments, status=2)


def test_reading_stops_once_no_more_can_pass():
    assert shell("yes | linemill --head 2") == b"y\ny\n"
    assert shell("yes | linemill --number --lines 2,100000 --count") == b"2\n"
    assert shell("yes | linemill --head 0") == b""


def test_a_bad_line_after_the_head_is_never_reached():
    assert output("--keep", "1", "--head", "1", stdin=b"a\n\xff\n") == b"a\n"


def test_a_failed_job_gives_no_count():
    outcome = run_somehow(Random(1), ["--keep", "1", "--count"], [NUMBERS + b"\xff\n"])
    assert outcome.status == 1 and not outcome.output


def test_a_seed_fixes_the_sample():
    random = Random(1)
    samples = {run_somehow(random, ["--sample", "10%", "--seed", 7], [NUMBERS]).output for _ in range(8)}
    assert len(samples) == 1
    kept = [int(line) for line in samples.pop().split()]
    assert kept == sorted(set(kept)) and 1800 < len(kept) < 2200
    assert 850 < sum(n > 10_000 for n in kept) < 1150


def test_samples_are_independent():
    seeds = [[], [], ["--seed", 0], ["--seed", 1]]
    assert len({output("--sample", "0.5", *seed, stdin=NUMBERS) for seed in seeds}) == 4
    twice = output("--sample", "0.5", "--sample", "0.5", "--seed", 1, "--count", stdin=NUMBERS)
    assert 4700 < int(twice) < 5300


def test_unique_is_exact_on_many_keys():
    random = Random(1)
    # Among this many, some pairs share the set's 32-bit hash.
    lines = [b"%d\n" % random.randrange(400_000) for _ in range(600_000)]
    assert run_somehow(random, ["--unique"], [b"".join(lines)]).output == b"".join(dict.fromkeys(lines))


def test_unique_past_its_memory_says_how_far_it_got():
    write("in", b"".join(b"%020d\n" % n for n in range(200_000)))
    message = error("--unique", "--memory", "4M", "in", "-o", "out")
    line, kept = map(int, re.search(r"in: line (\d+): .* after (\d+) distinct .*--memory", message).groups())
    # Three quarters of the memory, at 40 bytes more than each key's own.
    assert line == kept + 1 and kept > (3 << 20) // 60
    assert names() == ["in"]


@pytest.mark.parametrize("level", cpu_levels())
def test_a_count_of_nothing_but_endings_is_exact(level):
    source = write("in", b"\n" * 1_000_127)
    assert output("--count", source, env={"LINEMILL_CPU": level}) == b"1000127\n"
