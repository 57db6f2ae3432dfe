"""--keep and --drop, and the rules for lines, against the reference under every strategy."""

import re
from random import Random

import pytest
import reference
from strategies import run_somehow
from support import cpu_levels, error, output

ALPHABETS = ["ab", "abcdefghij \t\0\r", "abcdefghijklmnopé", "大文件处理", "aé大😀\r\ufeff", "😀"]
ENDINGS = {"lf": b"\n", "cr": b"\r", "nul": b"\0"}


def some_list(random):
    def position():
        parts = random.choice([1, 2, 3, 5, 40])
        number = random.randint(1, random.choice([4, 70, 1500]))
        return random.choice([f"{number}", f"r{number}", f"{random.randint(1, parts)}of{parts}"])

    def item():
        low, high = sorted(random.randint(1, 80) for _ in range(2))
        shapes = [position(), f"{position()}-", f"-{position()}", f"{low}-{high}", f"r{high}-r{low}"]
        return random.choice([*shapes, f"{low}-r{high}", f"r{high}-{low}", f"{low}-3of4"])

    return ",".join(item() for _ in range(random.choice([1, 1, 1, 2, 3, 60])))


def some_text(random, eol):
    alphabet, longest = random.choice(ALPHABETS), random.choice([2, 8, 30, 70, 300, 2500])
    endings = random.choice([[b"\n"], [b"\r\n"], [b"\n", b"\r\n"]]) if eol == b"\n" else [eol]
    count = random.choice([0, 1, 2, 5, 20000 // (longest + 10)])
    text = b"".join(
        "".join(random.choices(alphabet, k=random.randint(0, longest))).encode() + random.choice(endings)
        for _ in range(count)
    )
    return reference.MARK * (random.random() < 0.2) + text + b"tail" * (random.random() < 0.3)


@pytest.mark.parametrize("seed", range(250))
def test_agrees_with_the_reference(seed):
    random = Random(seed)
    eol_name = random.choice(["lf", "lf", "lf", "lf", "cr", "nul"])
    eol, as_bytes, skip = ENDINGS[eol_name], random.random() < 0.2, random.choice([0, 0, 0, 1, 4])
    to_eol = random.choice([None, None, None, "lf", "crlf"])
    steps = [(random.random() < 0.5, some_list(random)) for _ in range(random.choice([0, 1, 1, 1, 2, 3]))]
    inputs = [some_text(random, eol) for _ in range(random.choice([1, 1, 2, 4]))]

    pairs = [pair for data in inputs for pair in reference.records(data, eol)[skip:]]
    arguments = ["--eol", eol_name, "--skip", skip, *["--bytes"] * as_bytes]
    for keep, text in steps:
        pairs = [(reference.sliced(content, text, keep, as_bytes), ending) for content, ending in pairs]
        arguments += ["--keep" if keep else "--drop", text]
    if to_eol:
        eol = b"\n" if to_eol == "lf" else b"\r\n"
        pairs = [(content, ending and eol) for content, ending in pairs]
        arguments += ["--to-eol", to_eol]
    expected = reference.MARK * inputs[0].startswith(reference.MARK) + reference.joined(pairs, eol)

    outcome = run_somehow(random, arguments, inputs)
    assert (outcome.status, outcome.message, outcome.output) == (0, "", expected), outcome.strategy


@pytest.mark.parametrize("seed", range(50))
def test_the_earliest_bad_line_is_reported_and_all_before_it_is_written(seed):
    random = Random(seed)
    lines = [b"x" * random.randint(0, 40) for _ in range(random.choice([5, 300]))]
    faults = [
        b"\xff",
        b"a\xc3",
        b"\xc0\x80",
        b"\xed\xa0\x80",
        b"\xf4\x90\x80\x80",
        b"\x80" * 40,
        b"y" * 41,
        b"y" * 900,
    ]
    places = sorted(random.sample(range(1, len(lines)), 3))
    for place in places:
        lines[place] = random.choice(faults)
    ending = random.choice([b"\n", b"\r\n"])

    arguments = ["--keep", "1-", "--max-line", 40, "--skip", 1]
    outcome = run_somehow(random, arguments, [b"h\nfine\n", ending.join(lines)])
    option = "--max-line" if lines[places[0]].startswith(b"y") else "--bytes"
    assert outcome.status == 1, outcome.strategy
    assert re.fullmatch(
        f"linemill: (in1|standard input): line {places[0] + 1}: .*{option}.*\n", outcome.message
    )
    assert outcome.output in (None, b"fine\n" + b"".join(line + ending for line in lines[1 : places[0]]))


@pytest.mark.parametrize("alphabet", ["abcdefg", "aé大😀"])
def test_every_length_on_every_cpu_level(alphabet):
    lines = [(alphabet * length)[:length] for length in [*range(200), *range(1020, 1028), 70000]]
    expected = "".join(f"{line[: len(line) // 3]}{line[len(line) // 3 * 2 :]}\n" for line in lines).encode()
    for level in cpu_levels():
        forced = {"LINEMILL_CPU": level}
        assert f"CPU level: {level} ".encode() in output("--version", env=forced)
        assert output("--drop", "2of3", stdin="\n".join([*lines, ""]).encode(), env=forced) == expected


@pytest.mark.parametrize(
    ("arguments", "given", "expected"),
    [
        ("--drop 2of3", "\n1\n12\n123\n12345\n1234567890\n", "\n1\n12\n13\n1345\n1237890\n"),
        ("--drop 2of3", "123456\r\n123456\n123456", "1256\r\n1256\n1256"),
        ("--drop 2of3", "春夏秋冬东西\n", "春夏东西\n"),
        ("--keep 3of3", "12345\n12\n", "345\n12\n"),
        ("--keep r1,2,1-2", "12345\n1\n", "125\n1\n"),
        ("--keep 2", "\ufeffxyz\n", "\ufeffy\n"),
        ("--keep 9-,r9", "123\n", "\n"),
        ("--keep 18446744073709551615", "123\n", "\n"),
        ("--keep 1-2 --keep r1", "a\rb\n", "\r\n"),
        ("--eol nul --skip 1 --keep 1", "top\0a\nb\0cd\0", "a\0c\0"),
        ("--eol cr --to-eol crlf", "a\rb\rc", "a\r\nb\r\nc"),
    ],
)
def test_examples(arguments, given, expected):
    assert output(*arguments.split(), stdin=given.encode()) == expected.encode()


def test_bytes_need_not_be_utf8():
    assert output("--bytes", "--drop", "2of3", stdin=b"\xe9\xff\x80\n") == b"\xe9\x80\n"


@pytest.mark.parametrize(
    "text", ["", "0", "4of3", "0of3", "1of0", "5-3", "r1-r2", "1,,2", "-", "1-2-3", "x", "r", "1 2"]
)
def test_a_wrong_list_is_named(text):
    assert f"--keep '{text}'" in error("--keep", text, "no-such-file", status=2)


@pytest.mark.parametrize(
    "options", [[], ["--block-size", 1], ["--max-line", 8, "--block-size", 2], ["--skip", 1]]
)
def test_cr_endings_are_named(options):
    assert "--eol cr" in error(*options, stdin=b"one\rtwo\rthree\rfour\r")


@pytest.mark.parametrize(
    "kind, text, hint",
    [
        ("--plain", b"one\rtwo three four\nfive\n", "--eol cr if its CRs end lines"),
        ("--plain", b"one two three\rfour", "--max-line"),
        ("--csv", b'a,b\n1,2\n3,"x\ny z z z z"\n', "never closes"),
        ("--csv", b'a,b\n1,2\n3,"x y z z z z', "--max-line"),
    ],
)
def test_the_message_for_a_long_line_does_not_depend_on_the_block_size(kind, text, hint):
    [message] = {error(kind, "--max-line", 8, "--block-size", size, stdin=text) for size in (1, 5, 99)}
    assert message.endswith(hint + "\n")
