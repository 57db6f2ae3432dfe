"""--grep, --grep-out, --grep-file, --replace and --extract."""

import gzip
import json
import os
import re
from random import Random

import pytest
from support import error, output, read, shell, write
from text_model import (
    ASCII,
    DAMAGED,
    UNICODE,
    Patterns,
    check,
    check_against,
    encode,
    joined,
    random_records,
    substitute,
)

# Raise this for a longer search.
ROUNDS = int(os.environ.get("LINEMILL_ROUNDS", "1"))


def check_random_pattern(random):
    alphabet = random.choice([ASCII, UNICODE, DAMAGED])
    eol = random.choice(["lf", "lf", "cr", "nul"])
    records = random_records(random, alphabet, eol)
    pattern = Patterns(random, random.choice([ASCII, alphabet])).draw()
    options, flags = ["--eol", eol], re.DOTALL
    if random.random() < 0.3:
        options, flags = [*options, "-i"], flags | re.IGNORECASE
    seen = records
    if random.random() < 0.2:
        # Text that an earlier filter has left with gaps.
        options, seen = [*options, "--lines", "2-5,7-"], records[1:5] + records[6:]
    regex = re.compile(pattern.replace("$", r"\Z"), flags)
    group = random.randint(0, regex.groups)

    def fill_in(match):
        return f"<{match[group] or ''}>"

    step = random.choice(["--grep", "--grep-out", "--replace", "--replace", "--extract"])
    if step == "--replace":
        expected = [(substitute(regex, fill_in, content), end) for content, end in seen]
    elif step == "--extract":
        expected = [(fill_in(match), end) for content, end in seen if (match := regex.search(content))]
    else:
        expected = [record for record in seen if bool(regex.search(record[0])) == (step == "--grep")]
    text = [] if "grep" in step else [f"<${group}>"]
    check(random, [*options, step, encode(pattern), *text], records, expected)


@pytest.mark.parametrize("seed", range(4 * ROUNDS))
def test_patterns_agree_with_python(seed):
    random = Random(seed)
    for _ in range(50):
        check_random_pattern(random)


@pytest.mark.parametrize(
    "pattern", ["ab", "a*", "[0-9]+", "^ *", " +$", "a.c", "(a|k)b?", "[^ab]{2}", r"\.[012]", "^$", "é"]
)
def test_patterns_agree_with_grep_and_sed(pattern):
    random = Random(pattern)
    data = b"".join(encode(content) + b"\n" for content, _ in random_records(random, DAMAGED, most=200))
    check_against(random, ["--bytes", "--grep", pattern], data, "grep", "-aE", pattern)
    check_against(random, ["--bytes", "-i", "--grep-out", pattern], data, "grep", "-aEvi", pattern)
    check_against(random, ["--bytes", "--replace", pattern, "<$0>"], data, "sed", "-E", f"s/{pattern}/<&>/g")


@pytest.mark.parametrize("pattern", [r"é\w", r"(?<=a)b+", r"\bk", r"中\d|^a|b$", "c*", r"zy+\S"])
def test_long_lines_are_searched_like_short_ones(pattern):
    random = Random(pattern)
    filler = ["".join(random.choices(DAMAGED, k=20_000)), "x" * 16_380, "中" * 11_000]
    records = [("".join(random.sample(filler, 3)) + "zyy.b", "\r\n") for _ in range(2)]
    regex = re.compile(pattern)
    expected = [(substitute(regex, lambda match: f"<{match[0]}>", content), end) for content, end in records]
    check(random, ["--replace", pattern, "<$0>"], records, expected)


@pytest.mark.parametrize("seed", range(2 * ROUNDS))
def test_lists_agree_with_python(seed):
    random = Random(seed)
    for _ in range(20):
        alphabet = random.choice([ASCII, UNICODE, "ab"])
        records = random_records(random, alphabet)
        shortest = random.choice([1, 3, 5, 8, 17])
        entries = []
        for _ in range(random.choice([0, 1, 5, 40, 100, 300])):
            source = random.choice(records)[0] if records and random.random() < 0.1 else ""
            source = source[random.randint(0, 30) :] + "".join(random.choices(alphabet, k=40))
            entries.append(
                source[: shortest + random.choice([0, 1, 2, 9, 20])].replace("k", random.choice("kK"))
            )
        write("list", joined((entry, random.choice(["\n", "\r\n", "\n\n"])) for entry in entries))
        fold = random.choice([str, str.casefold])
        expected = [each for each in records if any(fold(entry) in fold(each[0]) for entry in entries)]
        check(random, ["--grep-file", "list", *([] if fold is str else ["-i"])], records, expected)


@pytest.mark.parametrize("last", ["", r"|2\.\|", "|1.3", "|", r"|\d{5}$"])
def test_many_alternatives_agree_with_python(last):
    pattern = "|".join(f"k{n}" for n in range(100, 900, 7)) + last
    records = [(f"K{n}.|", "\n") for n in range(1000)]
    expected = [each for each in records if not re.search(pattern, each[0], re.IGNORECASE)]
    check(Random(last), ["-i", "--grep-out", pattern], records, expected)


def test_a_list_of_100000_agrees_with_grep():
    random = Random(1)
    write("list", b"".join(b"/users/%d/\n" % random.randrange(10**6) for _ in range(100_000)))
    data = b"".join(b"GET /users/%d/ 200\n" % random.randrange(10**6) for _ in range(5000))
    check_against(random, ["--grep-file", "list"], data, "grep", "-Ff", "list")


@pytest.mark.parametrize(
    "saved",
    [
        b"one\ntwo",
        b"\xef\xbb\xbfone\r\n\r\ntwo\r\n",
        b"one\rtwo\r",
        "one\r\ntwo".encode("utf-16"),
        gzip.compress(b"one\ntwo\n", mtime=0),
    ],
)
def test_a_list_reads_as_people_save_it(saved):
    assert output("--grep-file", write("list", saved), stdin=b"a one\nnil\ntwo b\n") == b"a one\ntwo b\n"


@pytest.mark.parametrize("encoding", ["utf-8", "latin1"])
def test_a_list_is_in_utf8_or_in_the_named_encoding(encoding):
    write("list", "é\n".encode(encoding))
    assert output("--encoding", "latin1", "--grep-file", "list", stdin=b"\xe9\ne\n") == "é\n".encode()


def test_a_cut_list_is_an_error():
    assert "list" in error("--grep-file", write("list", gzip.compress(b"one\ntwo\n")[:-3]))


def test_a_list_may_come_through_a_pipe():
    assert shell("seq 20 | linemill --grep-file <(echo 2)") == b"2\n12\n20\n"
    assert output("--grep-file", "-", write("in", b"a\nb\n"), stdin=b"b\n") == b"b\n"


def test_a_list_is_not_also_the_input_or_the_output():
    assert "both a list and an input" in error("--grep-file", "-", status=2)
    assert "also the output" in error("--grep-file", write("list", b"a\n"), "-o", "list", status=2)
    assert read("list") == b"a\n"
    assert "absent" in error("--grep-file", "absent")


@pytest.mark.parametrize(
    ("arguments", "given", "expected"),
    [
        (["--grep", "e"], b"e\n\0\0\n\0e\n", b"e\n\0e\n"),
        (["--grep", r"a\s*b"], b"a\nb\na\r\nb\n", b""),
        (["--grep", r"a\r"], b"a\r\na\rb\n", b"a\rb\n"),
        (["--grep", r"(?<=\n)b|(?<=\s)b"], b"a\nb\n", b""),
        (["--grep", ""], b"a\n\n", b"a\n\n"),
        (["--grep", r"^(\w)\1$"], b"aa\nab\n", b"aa\n"),
        (["--grep", r"(?x) a b \# # c"], b"ab#\na b\n", b"ab#\n"),
        (["--grep", r"\Qa.\E+"], b"a..\nab\n", b"a..\n"),
        (["--grep", r"\x{20ac}|x{"], "€\nx{\nx\n".encode(), "€\nx{\n".encode()),
        (["--grep", r"a(?i)b|c"], b"aB\nAB\nC\n", b"aB\nC\n"),
        (["-i", "--grep", "σ"], "Σ\nς\ns\n".encode(), "Σ\nς\n".encode()),
        (["-i", "--grep", "рост"], "РОСТ\nр\u1c82ст\nрот\n".encode(), "РОСТ\nр\u1c82ст\n".encode()),
        (
            ["-i", "--grep", "[а-вk]{2}"],
            "АБ\nа\u1c80\n\u212aа\nаг\n".encode(),
            "АБ\nа\u1c80\n\u212aа\n".encode(),
        ),
        (["--grep", b"\xa9"], b"\xc3\xa9\n\xa9\n", b"\xa9\n"),
        (["--bytes", "--grep", b"\xa9"], b"\xc3\xa9\n\xa9\n", b"\xc3\xa9\n\xa9\n"),
        (["-F", "--grep", "a" * 99 + "$"], b"a" * 99 + b"$\n" + b"a" * 99, b"a" * 99 + b"$\n"),
        (["--replace", "^(.*)=(.*)$", "$2=$1"], b"k=v\r\n", b"v=k\r\n"),
        (["--replace", "^", "# "], b"a\n\nb\n", b"# a\n# \n# b\n"),
        (["--replace", r"\s+$", ""], b"a \t\n\nb \r\n", b"a\n\nb\r\n"),
        (["--replace", "l*", "-"], b"hello\n", b"-h-e-o-\n"),
        (["--replace", "key=.*", "key=*"], b"key=1\xfe2\n", b"key=*\n"),
        (["--replace", "[öä]", "_"], b"\xc3\xbc\xc3\xb6\xff\xc3\n", b"\xc3\xbc_\xff\xc3\n"),
        (["--replace", ".", "?"], b"\xed\xb2\x80\xc0\xaf\xe4\xb8\n", b"???????\n"),
        (["--replace", r"id=\K\d+", "N"], b"id=1 id=22\n", b"id=N id=N\n"),
        (["--replace", r"(?<y>\d+)-(x)?", r"${y}0$2$$\t\\$"], b"7-\n", b"70$\t\\$\n"),
        (["--replace", ",", r"\n", "--number"], b"a,b\n", b"1\ta\nb\n"),
        (["--replace", ",", r"\n", "--grep", "^b"], b"a,b\n", b""),
        (["--replace", ",", r"\n", "--grep", r"^a\nb$"], b"a,b\n", b"a\nb\n"),
        (["-F", "--replace", "-x.", r"$0\n"], b"-x. -xy\n", b"$0\\n -xy\n"),
        (["--replace", "aa", "b"], b"aaaaa\n", b"bba\n"),
        (["--extract", r"k=(\w+)", "$1"], b"k=a k=b\r\nnone\nk=c", b"a\r\nc"),
    ],
)
def test_examples(arguments, given, expected):
    assert output(*arguments, stdin=given) == expected


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--grep", "é)b"], "unmatched closing parenthesis, at position 2"),
        (["--grep-out", "(ab"], "missing closing parenthesis, at the end"),
        (["--grep", r"\C"], r"\C"),
        (["--replace", "(a)", "$2"], "no group '2'"),
        (["--replace", "(a)", "${b}"], "no group 'b'"),
        (["--replace", "(a)", "${1"], "without its }"),
        (["--replace", "(?<n>a)", "$n"], "${name}"),
        (["--extract", "(a)", r"\1"], "write $1"),
        (["--extract", "a", r"\U"], r"no escape \U"),
    ],
)
def test_a_bad_pattern_is_reported_before_any_input_is_opened(arguments, cause):
    assert cause in error(*arguments, "absent", status=2)


@pytest.mark.parametrize("seed", range(8))
def test_rare_matches_keep_their_endings_and_line_numbers(seed):
    random = Random(seed)
    records = [(random.choice(["", "a", "z", "q\rz"]), random.choice(["\n", "\r\n"])) for _ in range(5000)]
    for place in [0, 1, *random.sample(range(5000), 4)]:
        records[place] = (random.choice(["zq", "azqzq", "zqa"]), records[place][1])
    records.append(("zq", ""))
    pattern = random.choice(["zq", "zq$", r"zq|z\nq"])
    check(random, ["--grep", pattern], records, [each for each in records if re.search(pattern, each[0])])
    records.insert(4321, ("zq\udcff", "\n"))
    assert "line 4322:" in error("--grep", "zq", "--keep", "1", write("in", joined(records)))


def test_a_long_ordinary_match_needs_only_memory():
    write("in", b'"' + b"0" * 1_000_000 + b'"\n')
    quoted = r'^"([^"\\]|\\.)*"$'
    assert output("--extract", quoted, "$1", "in") == b"0\n"
    assert re.search("in: line 1: .*--memory", error("--extract", quoted, "$1", "--memory", "8M", "in"))


def test_a_runaway_pattern_ends_the_job_at_its_line():
    write("in", b"b\n" + b"a" * 60 + b"!\nb\n")
    message = error("--grep-out", r"^(a+)+\1$", "in", "-o", "out")
    assert r"in: line 2: the pattern '^(a+)+\1$' backtracks" in message
    assert not os.path.exists("out")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--grep", "^(a+)+$"], "aa\n" * 300),
        (["--where", "1~^(a+)+$"], "aa\n" * 300),
        (["--extract", "^(a+)+$", "$1"], "aa\n" * 300),
    ],
)
def test_nested_repeats_do_not_run_away_where_nothing_matches(arguments, expected):
    given = "aa\n" * 300 + "a" * 60 + "!\n"
    assert output(*arguments, "--block-size", 100, stdin=given.encode()) == expected.encode()


@pytest.mark.parametrize("memory", ["8M", "1G"])
def test_a_pattern_with_too_many_states_is_still_answered(memory):
    random = Random(1)
    lines = ["".join(random.choices("ab", k=60)) + "\n" for _ in range(3000)]
    expected = "".join(line for line in lines if line[-17] == "a")
    assert (
        output("--grep", "a.*a.{15}$|a.{15}$", "--memory", memory, stdin="".join(lines).encode())
        == expected.encode()
    )


@pytest.mark.parametrize("seed", range(2 * ROUNDS))
def test_the_automaton_agrees_with_pcre2(seed):
    """On what Python reads otherwise: Unicode's properties, and every way for UTF-8 to be broken."""
    random = Random(seed)
    broken = [
        b"\xc3",
        b"\xa9",
        b"\xe4\xb8",
        b"\xf0\x9f\x98",
        b"\xe0\x80\x80",
        b"\xed\xa0\x80",
        b"\xf4\x90\x80",
    ]
    pieces = [
        *broken,
        *map(encode, "aaks_1 \r\x1c\x85ªÿŸßẞéÉσςΣвВ中丁٣\u0301\u2028\u212a\u017f😀𐐀𐐨"),
        b"-" * 70,
    ]
    singles = [*r". \w \W \s \S \d \h \V \pL \P{Ll} \p{Lu} \p{Han} [[:upper:]] [^[:alpha:]] [^é]".split()]
    singles += [r"[\x{100}-\x{ffff}]", r"\xff", *"aksßσв中😀𐐀"]

    def part(depth):
        if random.random() < 0.15:
            return random.choice(["^", "$", r"\b", r"\B", r"\A", r"\z", "(?i)", "(?-i)"])
        nested = depth < 2 and random.random() < 0.2
        inner = f"({sequence(depth + 1)}|{sequence(depth + 1)})" if nested else random.choice(singles)
        return inner + random.choice(["", "", "", "", "?", "{2}", "{0,2}", *(["*", "+?"] * (depth == 0))])

    def sequence(depth):
        return "".join(part(depth) for _ in range(random.randint(0 if depth else 2, 4 - depth)))

    for _ in range(25):
        lines = [b"".join(random.choices(pieces, k=random.choice([0, 1, 2, 4, 9, 30]))) for _ in range(300)]
        write("in", b"\n".join(lines) + b"\n")
        pattern = sequence(0)
        flags = random.choice([[], [], ["-i"], *([["--bytes"]] * ("{100}" not in pattern))])
        # A comment is rare syntax, which leaves everything to PCRE2.
        expected = output(*flags, "--grep", f"(?#){pattern}", "in")
        assert output(*flags, "--grep", pattern, "in") == expected, (flags, pattern)


def test_a_replacement_may_outgrow_its_block():
    stats = shell(
        "yes a | head -n 20000 | linemill --replace a $(printf %0500d 0) --stats=json 2>&1 >/dev/null"
    )
    assert json.loads(stats)["bytes_out"] == 20000 * 501
