"""Random tables through random steps, against Python's csv and json modules, under every strategy."""

import csv
import io
import json
import operator
from collections import Counter
from decimal import Decimal
from random import Random

import pytest
import reference
from strategies import run_somehow
from support import cpu_levels, output, read

NAMES = ["id", "amount", "city", "note", "Größe", "a b", "x.y", "last"]
PIECES = ["a", "bc", "é", "大", " ", "0123456789" * 7, ",", ";", '"', '""', "\n", "\r\n", "\\", "\t", "\0"]
NUMBERS = [
    "0",
    "-0",
    "7",
    "007",
    "7.0",
    "-12.5",
    "1e2",
    "100",
    ".5",
    "9007199254740993",
    "9007199254740992",
    "",
    "NA",
]
OPERATORS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def some_rows(random, width, forbidden=""):
    pieces = [
        piece for piece in random.sample(PIECES, random.randint(2, 8)) if not set(piece) & set(forbidden)
    ] or ["q"]

    def cell():
        return "".join(
            random.choices(pieces, k=random.choice([0, 1, 1, 2, 5, 40 * (random.random() < 0.05)]))
        )

    count = random.choice([0, 1, 3, 30, 150])
    return [
        [f"r{random.randrange(9)}", random.choice(NUMBERS), *(cell() for _ in range(width - 2))]
        for _ in range(count)
    ]


def as_csv(random, rows, separator, ending):
    def written(cell):
        must = cell.startswith('"') or set(cell) & {separator, "\r", "\n"}
        return '"' + cell.replace('"', '""') + '"' if must or random.random() < 0.2 else cell

    return "".join(separator.join(map(written, row)) + ending for row in rows)


def holds(cell, spelling, value):
    if cell in ("", "NA"):
        return spelling == "!="
    return OPERATORS[spelling](Decimal(cell), Decimal(value))


def some_step(random, names, rows):
    """The step's arguments, and the columns and rows after it."""
    some = random.sample(range(len(names)), random.randint(1, min(len(names), 3)))
    listed = ",".join(random.choice([names[i], str(i + 1), f"r{len(names) - i}"]) for i in some)
    first, kind = (
        some[0],
        random.choice(["fields", "drop", "where", "search", "in", "unique", "count", "head"]),
    )

    def picked(row, indexes):
        return [row[i] for i in indexes]

    if kind == "fields":
        return ["--fields", listed], picked(names, some), [picked(row, some) for row in rows]
    if kind == "drop" and len(some) < len(names):
        rest = [i for i in range(len(names)) if i not in some]
        return ["--drop-fields", listed], picked(names, rest), [picked(row, rest) for row in rows]
    if kind == "where" and "amount" in names:
        at, spelling = names.index("amount"), random.choice(list(OPERATORS))
        value = random.choice(["7", "0", "100.0", "9007199254740993", "-12.5"])
        return (
            ["--where", f"amount {spelling}{value}"],
            names,
            [row for row in rows if holds(row[at], spelling, value)],
        )
    if kind == "search":
        return (
            ["--where", f'{names[first]}!~[a"]'],
            names,
            [row for row in rows if not set(row[first]) & set('a"')],
        )
    if kind == "in":
        changed = [[*row[:first], row[first].replace("a", '",'), *row[first + 1 :]] for row in rows]
        return ["--in", names[first], "--replace", "a", '",'], names, changed
    if kind == "unique":
        firsts = {}
        for row in rows:
            firsts.setdefault(tuple(picked(row, some)), row)
        return ["--unique-by", listed], names, list(firsts.values())
    if kind == "count" and "count" not in names:
        counts = Counter(tuple(picked(row, some)) for row in rows)
        ranked = sorted(counts.items(), key=lambda item: (-item[1], [cell.encode() for cell in item[0]]))
        return (
            ["--count-by", listed],
            [*picked(names, some), "count"],
            [[*key, str(count)] for key, count in ranked],
        )
    return ["--head", 20], names, rows[:20]


@pytest.mark.parametrize("seed", range(250))
def test_delimited_tables(seed):
    random = Random(seed)
    names = NAMES[: random.randint(3, len(NAMES))]
    ending = random.choice(["\n", "\n", "\r\n"])
    kind, separator = random.choice(
        [("csv", ","), ("csv", ","), ("csv", "|"), ("tsv", "\t"), ("plain", "::")]
    )
    tables = [
        some_rows(random, len(names), "" if kind == "csv" else "\t\r\n")
        for _ in range(random.choice([1, 1, 3]))
    ]
    if kind == "csv":
        texts = [as_csv(random, [names, *rows], separator, ending) for rows in tables]
    else:
        texts = ["".join(separator.join(row) + ending for row in [names, *rows]) for rows in tables]
    arguments = ["--plain", "-d", separator, "--header"] if kind == "plain" else [f"--{kind}"]
    arguments += ["--comment", "#"] * (random.random() < 0.2)

    rows = [row for table in tables for row in table]
    for _ in range(random.randint(0, 3)):
        step, names, rows = some_step(random, names, rows)
        arguments += step
    to = random.choice([None, None, "jsonl", "csv"])
    inputs = [(text.removesuffix(ending) if random.random() < 0.3 else text).encode() for text in texts]
    outcome = run_somehow(random, arguments + ["--to", to] * bool(to), inputs)
    assert (outcome.status, outcome.message) == (0, ""), outcome.strategy

    text = outcome.output.removeprefix(reference.MARK).decode()
    if to == "jsonl":
        found = [
            names,
            *([record[name] for name in names] for record in map(json.loads, text.split("\n")[:-1])),
        ]
    elif to == "csv" or kind == "csv":
        found = [
            row or [""]
            for row in csv.reader(io.StringIO(text, newline=""), delimiter="," if to else separator)
        ]
    else:
        found = [content.decode().split(separator) for content, _ in reference.records(text.encode())]
    # A last record that is empty and has no ending leaves no trace.
    assert found == [names, *rows] or (rows[-1] == [""] and found == [names, *rows[:-1]]), outcome.strategy


@pytest.mark.parametrize("seed", range(80))
def test_any_mix_of_quotes_is_cut_into_the_records_that_python_finds(seed):
    random = Random(seed)
    weights = [random.random() ** 3 for _ in range(7)]
    text = "".join(
        random.choices(['"', '""', ",", "\n", "a", "b" * 60, '",'], weights, k=random.choice([30, 600]))
    )
    text = "x\n" + text + '\nend"\n'
    records = list(csv.reader(io.StringIO(text, newline="")))
    arguments = ["--csv", "-d", ",", "--no-header", "--rejects", "bad", "--to", "jsonl"]
    outcome = run_somehow(random, arguments, [text.encode()])
    assert outcome.status == 0, outcome.strategy

    rejects = {each["line"]: each["record"] for each in map(json.loads, read("bad").splitlines())}
    good = iter(outcome.output.splitlines())
    line = 1
    for record in records:
        if line in rejects:
            with pytest.raises(csv.Error):
                list(csv.reader(io.StringIO(rejects.pop(line), newline=""), strict=True))
        else:
            assert list(json.loads(next(good)).values()) == (record or [""]), outcome.strategy
        line += "".join(record).count("\n") + 1
    assert not rejects and next(good, None) is None


def some_json(random, depth=0):
    kind = random.choice(
        ["object"] if depth == 0 else ["object", "array", "leaf", "leaf"] if depth < 3 else ["leaf"]
    )
    if kind == "object":
        keys = random.sample(["a", "b", "0", "é\n", "a.b"], random.randint(0, 4))
        return {key: some_json(random, depth + 1) for key in keys if depth == 0 or key != "a.b"}
    if kind == "array":
        return [some_json(random, depth + 1) for _ in range(random.randint(0, 3))]
    return random.choice([None, True, 0, -1.5e-9, 2**70, "", "😀", "".join(random.choices(PIECES, k=3))])


def with_other_values(random, value):
    if isinstance(value, dict):
        return {key: with_other_values(random, each) for key, each in value.items()}
    return (
        [with_other_values(random, each) for each in value]
        if isinstance(value, list)
        else some_json(random, 3)
    )


def holder_of(record, path):
    """The object or array that has the path's value, and the key there."""
    if path in record:
        return record, path
    value = {None: record}
    key = None
    for part in path.split("."):
        value = value[key]
        key = int(part) if isinstance(value, list) and part.isdigit() else part
        if key not in (
            range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ()
        ):
            return None, None
    return value, key


@pytest.mark.parametrize("seed", range(100))
def test_json_paths(seed):
    random = Random(seed)
    records = [some_json(random) for _ in range(random.choice([1, 5, 80]))]
    records += [with_other_values(random, random.choice(records)) for _ in range(30)]
    spacing = random.choice([(",", ":"), (", ", ": "), (" , ", " : ")])
    text = "".join(
        json.dumps(each, separators=spacing, ensure_ascii=random.random() < 0.5) + "\n" for each in records
    )
    paths = random.sample(["a", "b", "a.b", "a.0", "b.1.a", "é\n", "0.a"], random.randint(1, 3))
    step = random.choice(["--fields", "--drop-fields"])
    to_csv = step == "--fields" and random.random() < 0.5
    outcome = run_somehow(
        random, ["--jsonl", step, ",".join(paths), *["--to", "csv"] * to_csv], [text.encode()]
    )
    assert outcome.status == 0, outcome.strategy

    places = [[holder_of(record, path) for path in paths] for record in records]
    for i, path in enumerate(paths):
        had = any(row[i][0] is not None for row in places)
        assert (f"'{path}'".replace("\n", "\\n") in outcome.message) != had
    values = [[None if holder is None else holder[key] for holder, key in row] for row in places]
    if to_csv:
        header, *rows = csv.reader(io.StringIO(outcome.output.decode(), newline=""))
        assert header == paths
        for row, wanted in zip(rows, values, strict=True):
            for cell, value in zip(row, wanted, strict=True):
                assert cell == (value or "") if isinstance(value, str | None) else json.loads(cell) == value
        return
    if step == "--drop-fields":
        for holder, key in (place for row in places for place in row if place[0] is not None):
            del holder[key]
    else:
        records = [dict(zip(paths, row, strict=True)) for row in values]
    assert list(map(json.loads, outcome.output.split(b"\n")[:-1])) == records, outcome.strategy


@pytest.mark.parametrize("seed", range(10))
def test_damaged_json_is_rejected_exactly_when_python_refuses_it(seed):
    random = Random(seed)
    lines = []
    # With few originals, most damaged records are checked against a shape that is already known.
    originals = [json.dumps(some_json(random), separators=(",", ":")) for _ in range(random.choice([2, 500]))]
    for _ in range(1000):
        line = random.choice(originals)
        lines += [line] * (len(originals) == 2)
        for _ in range(random.randint(1, 2)):
            at = random.randrange(1, len(line) + 1)
            line = (
                line[:at]
                + random.choice(["", *'{}[]",:\\0-e. u\t\f+E1', '"a":'])
                + line[at + random.randint(0, 2) :]
            )
        lines.append(line)

    def is_valid(line):
        try:
            return json.loads(line) is not None
        except ValueError:
            return False

    arguments = ["--jsonl", "--where", "a!=never", "--rejects", "bad"]
    outcome = run_somehow(random, arguments, ["\n".join([*lines, ""]).encode()])
    assert outcome.output.decode().splitlines() == list(filter(is_valid, lines)), outcome.strategy


@pytest.mark.parametrize("seed", range(40))
def test_blanks_split_as_str_split_does(seed):
    random = Random(seed)
    lines = [
        "".join(random.choices(["a", "é" * 31, " ", "\t", "  "], k=random.randint(0, 30))) for _ in range(100)
    ]
    fields = random.choice(["2-", "3-r2", "1", "9,1", "r1,r3", "r3-r2", "-2,5-6"])

    def chosen(words):
        for item in fields.split(","):
            first, dash, last = item.partition("-")
            ends = first or "1", (last or "r1") if dash else first
            start, stop = (reference.covered(end, len(words))[0] for end in ends)
            pads = ends[0].startswith("r") == ends[1].startswith("r")
            yield from (
                words[i - 1] if 0 < i <= len(words) else ""
                for i in range(start, stop + 1)
                if pads or 0 < i <= len(words)
            )

    outcome = run_somehow(random, ["--fields", fields], ["\n".join([*lines, ""]).encode()])
    assert outcome.output.decode() == "".join(" ".join(chosen(line.split())) + "\n" for line in lines), (
        outcome.strategy
    )


@pytest.mark.parametrize("mode", [[], ["--reader-writer"], ["--processors", 2]])
def test_more_counted_rows_than_one_piece_holds(mode):
    keys = [Random(i).randrange(5000) for i in range(20000)]
    text = "".join(f"k{key}\n" for key in keys).encode()
    ranked = sorted(Counter(f"k{key}" for key in keys).items(), key=lambda item: (-item[1], item[0]))
    rows = [f"{number}\t{key} {count}\n" for number, (key, count) in enumerate(ranked, 1)]
    options = [*mode, "--block-size", "8K", "--count-by", 1]
    assert output(*options, "--number", "--where", "3>0", stdin=text).decode() == "".join(rows)
    assert output(*options, "--number", "--head", 2500, stdin=text).decode() == "".join(rows[:2500])
    again = sorted(Counter(str(count) for _, count in ranked).items(), key=lambda item: (-item[1], item[0]))
    assert output(*options, "--count-by", 2, stdin=text).decode() == "".join(
        f"{key} {n}\n" for key, n in again
    )


@pytest.mark.parametrize(
    "arguments", [["--tsv"], ["--csv", "-d", "\t"], ["--plain"], ["--plain", "-d", "\t"]]
)
def test_fields_that_end_at_every_offset_on_every_cpu_level(arguments):
    rows = [["a", "b", "c"], *(["x" * i, "y" * j, "z"] for i in range(1, 132) for j in (1, 2, 60, 63))]
    text = "".join("\t".join(row) + "\n" for row in rows).encode()
    for level in cpu_levels():
        for field in (1, 2, 3):
            found = output(*arguments, "--fields", field, stdin=text, env={"LINEMILL_CPU": level})
            assert found.decode().split() == [row[field - 1] for row in rows]
