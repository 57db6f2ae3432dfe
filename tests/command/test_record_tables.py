"""Record files as the command's input and output, against files that are built here byte by byte."""

import base64
import csv
import gzip
import io
import json
import os
import shlex
import struct
from pathlib import Path
from random import Random

import pytest
from strategies import run_somehow
from support import error, names, output, read, run, write

GOLDEN = Path(__file__).parents[1] / "data" / "golden-v1.lmr"
BOOL, INT32, UINT64, FLOAT32, FLOAT64, STRING, LIST, OPTIONAL, MAP = (
    bytes([code]) for code in (1, 4, 9, 10, 11, 12, 13, 15, 16)
)


def crc_of_byte(value):
    for _ in range(8):
        value = value >> 1 ^ (0x82F63B78 if value & 1 else 0)
    return value


CRC_TABLE = [crc_of_byte(byte) for byte in range(256)]


def crc(data):
    value = 0xFFFFFFFF
    for byte in data:
        value = value >> 8 ^ CRC_TABLE[(value ^ byte) & 0xFF]
    return value ^ 0xFFFFFFFF


def count(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + count(number >> 7)


def string(text):
    data = text.encode() if isinstance(text, str) else text
    return count(len(data)) + data


def schema_of(**fields):
    return b"\x11" + count(len(fields)) + b"".join(string(name) + kind for name, kind in fields.items())


def sealed(header):
    return header + struct.pack("<I", crc(header))


def block_header(schema, offset, first, records, size, checksum):
    return sealed(
        b"\x89LMB" + struct.pack("<IQQQQQI", crc(schema), 7, offset, first, records, size, checksum)
    )


def record_file(schema, records, per_block=2):
    data = sealed(b"\x89LMR\r\n\x1a\n" + struct.pack("<IIIQ", 1, len(schema), crc(schema), 7)) + schema
    for first in [*range(0, len(records), per_block), len(records)]:
        block = records[first : first + per_block]
        payload = b"".join(block)
        data += block_header(schema, len(data), first, len(block), len(payload), crc(payload)) + payload
    return data


def contents(data):
    """The schema, the number of records and their bytes, of a file that must be whole."""
    _, size, schema_checksum, file_id = struct.unpack_from("<IIIQ", data, 8)
    schema, at, total, payloads = data[32 : 32 + size], 32 + size, 0, b""
    assert data[:32] == sealed(b"\x89LMR\r\n\x1a\n" + data[8:28]) and schema_checksum == crc(schema)
    while True:
        *place, records, size, checksum = struct.unpack_from("<IQQQQQI", data, at + 4)
        payload = data[at + 56 : at + 56 + size]
        assert data[at : at + 56] == sealed(b"\x89LMB" + data[at + 4 : at + 52])
        assert place == [schema_checksum, file_id, at, total] and checksum == crc(payload)
        at, total, payloads = at + 56 + size, total + records, payloads + payload
        if records == 0:
            assert at == len(data)
            return schema, total, payloads


def string_table(header, rows):
    payload = b"".join(string(cell) for row in rows for cell in row)
    return schema_of(**dict.fromkeys(header, STRING)), len(rows), payload


PEOPLE_SCHEMA = schema_of(id=INT32, name=STRING, nick=OPTIONAL + STRING, score=FLOAT64, tags=LIST + BOOL)


def person(number, name, nick, score, tags=b""):
    optional = b"\0" if nick is None else b"\1" + string(nick)
    return struct.pack("<i", number) + string(name) + optional + struct.pack("<d", score) + string(tags)


PEOPLE = [
    person(10, "Ada", None, 0.1, b"\1\0"),
    person(-2, "Bo\r\n", "", 100000.0),
    person(13, "Ada", "a,b", float("nan")),
    person(2573, "", None, 1e300),
    person(5, "Cy", "", 0.1),
]
PEOPLE_FILE = record_file(PEOPLE_SCHEMA, PEOPLE)

EXAMPLES = [
    (
        "--head 3 --to jsonl",
        '{"id":10,"name":"Ada","nick":null,"score":0.1,"tags":[true,false]}\n'
        '{"id":-2,"name":"Bo\\r\\n","nick":"","score":100000,"tags":[]}\n'
        '{"id":13,"name":"Ada","nick":"a,b","score":"NaN","tags":[]}\n',
    ),
    ("--lines 1,3 --to csv", 'id,name,nick,score,tags\n10,Ada,,0.1,"[true,false]"\n13,Ada,"a,b",NaN,[]\n'),
    ("--where score>1 --fields r2,1,id --to tsv --no-header", "100000\t-2\t-2\n1e+300\t2573\t2573\n"),
    ("--where nick=null --fields id --to csv --to-eol crlf", "id\r\n10\r\n2573\r\n"),
    ("--where-in id list --fields NAME --to csv", "name\nAda\nCy\n"),
    ("--unique-by nick --number --fields n,id --to csv", "n,id\n1,10\n2,-2\n3,13\n"),
    (
        "--count-by nick --to jsonl",
        '{"nick":"","count":2}\n{"nick":null,"count":2}\n{"nick":"a,b","count":1}\n',
    ),
    ("--count-by score --head 1 --to jsonl", '{"score":0.1,"count":2}\n'),
    ("--count-by score,tags --where score=NaN --to csv", "score,tags,count\nNaN,[],1\n"),
    (
        "--in nick --replace ^ x --fields nick,id --to tsv --no-header",
        "x\t10\nx\t-2\nxa,b\t13\nx\t2573\nx\t5\n",
    ),
    ("--in id --grep ^1 --count", "2\n"),
    ("--grep Ada --count", "2\n"),
    ("--skip 3 --fields id --to csv", "id\n2573\n5\n"),
    ("--eol nul --csv --encoding latin1 --unique --count", "5\0"),
]


@pytest.mark.parametrize(("arguments", "expected"), EXAMPLES)
def test_example(arguments, expected):
    write("list", b"13\n5\n")
    random = Random(arguments)
    for _ in range(4):
        outcome = run_somehow(random, shlex.split(arguments), [PEOPLE_FILE])
        assert (outcome.status, outcome.output, outcome.message) == (0, expected.encode(), ""), (
            outcome.strategy
        )


def random_table(random):
    width = random.choice([2, 3, 9])
    pieces = ["a", "é", ",", '"', "\n", "\r\n", "\0", " ", "x" * 130]
    rows = [
        [str(i), *("".join(random.choices(pieces, k=random.randrange(4))) for _ in range(width - 1))]
        for i in range(random.choice([0, 1, 30, 400]))
    ]
    return [f"c{i}" for i in range(width)], rows


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


@pytest.mark.parametrize("seed", range(25))
def test_round_trip(seed):
    random = Random(seed)
    header, rows = random_table(random)
    table = as_csv([header, *rows])
    there = run_somehow(random, ["--csv", "-d", ",", "--to", "records"], [table])
    assert there.status == 0, (there.message, there.strategy)
    assert contents(there.output) == string_table(header, rows), there.strategy

    # The bytes depend on the records alone, and not on the blocks that they came in.
    records = [b"".join(map(string, row)) for row in rows]
    stored = record_file(contents(there.output)[0], records, random.choice([1, 7, 1000]))
    copy = run_somehow(random, [], [stored])
    assert (copy.status, copy.output) == (0, there.output), copy.strategy

    back = run_somehow(random, ["--to", "jsonl"], [stored, there.output])
    assert back.status == 0, (back.message, back.strategy)
    assert [json.loads(line) for line in back.output.splitlines()] == [
        dict(zip(header, row, strict=True)) for row in rows * 2
    ]


def test_a_cell_of_two_lines_goes_there_and_back():
    table = b'a,b\n1,"x\ny"\n'
    for name in ["t.lmr", "T.LMR.gz"]:
        output(write("t.csv", table), "-o", name)
        assert output(name, "--to", "csv") == table
    assert gzip.decompress(read("T.LMR.gz")) == read("t.lmr")


@pytest.mark.parametrize(
    ("arguments", "text", "header", "rows"),
    [
        ("--jsonl", '{"a":1,"b":[2]}\n\n{"b":null}', ["a", "b"], [["1", "[2]"], ["", ""]]),
        ("--jsonl --fields u.c", '{"u":{"c":"\\n"}}\n', ["u.c"], [["\n"]]),
        ("--plain", "x y\nz\n", ["1", "2"], [["x", "y"], ["z", ""]]),
        ("--csv", "\ufeffa,b,,\n1,2,,\n", ["a", "b", "", "4"], [["1", "2", "", ""]]),
        ("--tsv", "a\tb\n", ["a", "b"], []),
    ],
)
def test_columns_become_strings(arguments, text, header, rows):
    made = output(*arguments.split(), "--to", "records", stdin=text.encode())
    assert contents(made) == string_table(header, rows)


@pytest.mark.parametrize("kind", ["--csv", "--jsonl", "--plain"])
def test_empty_input_gives_a_whole_file(kind):
    made = output(kind, "--to", "records")
    assert contents(made) == (STRING, 0, b"")
    assert output("--to", "csv", stdin=made) == b""


def test_wide_rows_and_long_cells():
    rows = [[f"c{i}" for i in range(1000)], ["x"] * 1000, ["y" * 200] * 1000, ["z"] * 1000]
    made = output("--csv", "--to", "records", stdin=as_csv(rows))
    assert contents(made) == string_table(rows[0], rows[1:])
    assert output("--to", "csv", "--block-size", 1000, stdin=made) == as_csv(rows).replace(b"\r", b"")


def test_types_are_kept():
    made = output("--where", "id<0", "--fields", "score,id", "--number", stdin=PEOPLE_FILE)
    assert contents(made) == (
        schema_of(n=UINT64, score=FLOAT64, id=INT32),
        1,
        struct.pack("<Qdi", 1, 1e5, -2),
    )
    made = output("--head", 1, "--drop-fields", "id,name,score", stdin=PEOPLE_FILE)
    assert contents(made) == (schema_of(nick=OPTIONAL + STRING, tags=LIST + BOOL), 1, b"\0\2\1\0")
    made = output("--head", 1, "--in", "name", "--replace", "d", "d" * 200, stdin=PEOPLE_FILE)
    assert contents(made) == (PEOPLE_SCHEMA, 1, person(10, f"A{'d' * 200}a", None, 0.1, b"\1\0"))


def test_bare_values_and_odd_keys():
    floats = record_file(FLOAT32, [struct.pack("<f", each) for each in (0.1, float("-inf"))])
    assert output("--to", "csv", stdin=floats) == b"0.1\n-Infinity\n"
    assert contents(output("--head", 1, stdin=floats)) == (FLOAT32, 1, struct.pack("<f", 0.1))
    maps = record_file(MAP + INT32 + OPTIONAL + BOOL, [b"\1" + struct.pack("<i", 7) + b"\0"])
    assert output("--to", "jsonl", stdin=maps) == b'{"value":{"7":null}}\n'


def test_the_golden_file():
    assert contents(output(GOLDEN)) == contents(GOLDEN.read_bytes())
    full = {
        **{"flag": True, "colour": 1, "i8": -8, "i16": -16, "u16": 16, "u32": 32, "u64": 2**64 - 1},
        **{"number": 1.5, "numbers": [1, -2], "bits": [True, False], "grid": [[1, 2], [3, 4]]},
        "maybe": {"x": 3, "label": "c" * 200},
        "named": {"k": [{"x": 4, "label": "d"}, {"x": 5, "label": "e"}], "l": []},
    }
    rows = [
        json.loads(line) for line in output(GOLDEN, "--drop-fields", "pair", "--to", "jsonl").splitlines()
    ]
    assert (len(rows), rows[0], rows[1]["maybe"], rows[2]) == (3, full, None, full)
    assert "record 1: JSON needs UTF-8" in error(GOLDEN, "--to", "jsonl")
    assert b'"label":"\\u0000\xff"' in output(GOLDEN, "--fields", "pair", "--to", "tsv")


def test_a_string_is_not_completed_by_the_next_field():
    data = record_file(schema_of(a=STRING, b=INT32), [string(b"\xc3") + b"\xa9\0\0\0"])
    assert "UTF-8" in error("--to", "jsonl", stdin=data)


def test_damage_and_cuts_at_every_offset():
    data = record_file(schema_of(a=STRING), [string("x"), string("yz")], 1)
    random = Random(1)
    for at in range(len(data)):
        flipped = data[:at] + bytes([data[at] ^ 1 << random.randrange(8)]) + data[at + 1 :]
        for bad in (flipped, data[:at]):
            size = random.choice([1, 50, 4096])
            assert "in.lmr: " in error(
                write("in.lmr", bad), "--block-size", size, "-o", "out", "--rejects", "r"
            )
            assert names() == ["in.lmr"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (PEOPLE_FILE[:-56], "record 6: the record file is cut short"),
        (PEOPLE_FILE[:-57] + b"\1" + PEOPLE_FILE[-56:], "record 5: the block at byte"),
        (PEOPLE_FILE * 2, "record 6: bytes follow the end mark"),
        (record_file(STRING, [b"\1a", b"\1b", b"\1c", b"\5d"]), "record 3: the block at byte 93 is damaged"),
        (record_file(STRING, [b"\1ab"]), "left over"),
        (record_file(STRING, [])[:-56] + block_header(STRING, 33, 0, 1, 2**61, 0), "raise --max-line"),
    ],
    ids=range(6),
)
def test_a_failed_job_writes_no_end_mark(data, message):
    random = Random(message)
    for _ in range(4):
        outcome = run_somehow(random, [], [data])
        assert outcome.status == 1 and message in outcome.message, outcome.strategy
        assert outcome.output is None or "cut short" in error("--count", stdin=outcome.output)


def test_rejects_count_records():
    result = run("--where", "name>1", "--rejects", "r", "--count", "--block-size", 9, stdin=PEOPLE_FILE)
    rejects = [json.loads(line) for line in read("r").splitlines()]
    assert (result.stdout, [each["line"] for each in rejects]) == (b"0\n", [1, 2, 3, 5])
    assert base64.b64decode(rejects[0]["record_base64"]) == PEOPLE[0]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("a.lmr --trim", 2, "--in"),
        ("a.lmr --replace a b --to csv", 2, "--in"),
        ("a.lmr --to-eol crlf", 2, "--to"),
        ("a.lmr --in id --trim", 2, "'id' is int32"),
        ("a.lmr --fields id,id", 2, "named 'id'"),
        ("a.lmr --fields zz", 2, "'id', 'name'"),
        ("a.lmr text", 2, "a.lmr is a record file and text is not"),
        ("text a.lmr", 2, "a.lmr is a record file and text is not"),
        ("a.lmr other.lmr", 1, "other.lmr: the schema differs from that of a.lmr"),
        ("a.lmr --max-line 20", 1, "--max-line"),
        ("text --header --to records", 2, "named 'a'"),
        ("text --to records", 1, "line 2: the row has 3 fields"),
    ],
)
def test_refusal(arguments, status, message):
    write("a.lmr", PEOPLE_FILE)
    write("other.lmr", record_file(STRING, []))
    write("text", b"a a\n1 2 3\n" if "--header" not in arguments else b"a a\n")
    assert message in error(*arguments.split(), "-o", "out", status=status)
    assert "out" not in names()


@pytest.mark.parametrize("options", ["--split 300", "--split 70000", "--split-lines 7 --reader-writer"])
def test_each_part_is_a_whole_file(options):
    rows = [[str(i), "x" * (i * 37 % 90) * (20 if "70000" in options else 1)] for i in range(200)]
    write("t.csv", as_csv([["k", "v"], *rows]))
    output("t.csv", *options.split(), "--block-size", 700, "--threads", 3, "-o", "p{}.lmr")
    parts = [read(name) for name in names() if name.startswith("p")]
    done = 0
    for part in parts:
        size = contents(part)[1]
        assert contents(part) == string_table(["k", "v"], rows[done : done + size])
        if options.startswith("--split "):
            fuller = output("t.csv", "--lines", f"{done + 1}-{done + size + 1}", "--to", "records")
            assert len(part) <= int(options.split()[1]) and (
                len(fuller) > int(options.split()[1]) or part is parts[-1]
            )
        else:
            assert size == min(7, len(rows) - done)
        done += size
    assert done == len(rows) and len(parts) > 2


@pytest.mark.parametrize("store", [bytes, gzip.compress])
def test_in_place(store):
    before = os.stat(write("a", store(PEOPLE_FILE))).st_ino
    output("--in-place", "--where", "id!=0", "--block-size", 5, "a")
    assert os.stat("a").st_ino == before
    output("--in-place", "--head", 4, "a")
    edited = read("a") if store is bytes else gzip.decompress(read("a"))
    assert contents(edited) == (PEOPLE_SCHEMA, 4, b"".join(PEOPLE[:4]))


@pytest.mark.parametrize("options", ["--threads 3 --block-size 999", "--memory 8M --reader-writer"])
def test_each_key_gets_a_whole_file(options):
    rows = [["ab"[i % 3 % 2], f"{i}\n" * 100] for i in range(1000)]
    output(write("t.csv", as_csv([["k", "v"], *rows])), "-o", "t.lmr")
    for source in ["t.csv", "t.lmr"]:
        output(source, "--split-by", "k", *options.split(), "--force", "-o", "key-{}.lmr")
        for key in "ab":
            assert read(f"key-{key}.lmr") == output("t.lmr", "--where", f"k={key}")
    assert contents(read("key-b.lmr")) == string_table(["k", "v"], rows[1::3])
