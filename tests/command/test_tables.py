"""The rules for tables, one example each. Every example also runs under other strategies."""

import base64
import json
import os
import shlex
import stat
import subprocess
from random import Random

import pytest
from strategies import run_somehow
from support import error, names, output, read, run, write

EXAMPLES = [
    # Plain text.
    ("--fields r1,1", " x  y\tz \nw\n", "z x\nw w\n"),
    ("-d : --fields 2", "\nk:v\nbare\n", "\nv\n\n"),
    (r"-d '\t' --drop-fields 2", "a\tb\tc\td\r\ne\r\n", "a\tc\td\r\ne\r\n"),
    ("--header --drop-fields pid", "PID CMD\n1 sh -c x\n", "CMD\nsh -c x\n"),
    ("--header --to jsonl", "A B\n1\n1 2 3\n", '{"A":"1","B":""}\n{"A":"1","B":"2","3":"3"}\n'),
    ("--count-by 1 --head 2", "y 1\nz 2\nx 3\nz 4\n", "z 2\nx 1\n"),
    ("--comment # --number", "#a\nx\n#b\ny\n", "#a\n1\tx\n#b\n2\ty\n"),
    ("--comment # --head 1 --tr a-z A-Z", "#a\nx\n#b\ny\n", "#A\nX\n"),
    ("-d : --in 3 --replace ^ new", "a\n", "a::new\n"),
    # Bytes that no step changed.
    ("--csv --fields v,k", '\ufeff"k",v\r\n1,"x"\r\n', '\ufeffv,"k"\r\n"x",1\r\n'),
    ("--csv --no-header --fields 1", 'a,"x\nb,""y"""\nc,2" nail\nd,"\n"\n', "a\nc\nd\n"),
    ("--csv --in v --replace _ ',\"'", 'k,v\n"a_",b_\n', 'k,v\n"a_","b,"""\n'),
    ("--csv --in v --trim", 'k,v\n1,"same"\n2," x "\n', 'k,v\n1,"same"\n2,x\n'),
    (r"--tsv --in v --replace _ '\t'", "k\tv\n1\ta_b\n", "k\tv\n1\ta\\tb\n"),
    ("--csv --to csv", 'a,b\r\n"1",2', 'a,b\r\n"1",2'),
    # Headers, titles, comments and empty rows.
    ("--csv --grep 2", "Report\n\na,b\n1,1\n,\n2,2\n", "Report\n\na,b\n,\n2,2\n"),
    ("--csv --fields b", "Report,\n\na,b\n1,1\n,\n2,2\n", "b\n1\n2\n"),
    ("--csv --tr a-z A-Z --fields '\"B\"'", "a,b\nx,y\n", "B\nY\n"),
    ("--csv --extract '^(\\d),.*' '<$1>'", "a,b\n1,y\nx,y\n", "a,b\n<1>\n"),
    ("--csv --count", "mail,\nx@y,\nz@y,\n", "2\n"),
    ("--csv --count", "one\n\nx\n", "2\n"),
    ("--csv --header --count", "t,\na,1\n", "1\n"),
    ("--csv --head 0", "a,b\n1,2\n", "a,b\n"),
    ("--csv --fields zz", "", ""),
    ("--csv --number", "Title\n\na,b\nx,y\n", "n,a,b\n1,x,y\n"),
    ("--csv --number", "name\nAda\nBo\nLee, Jo\n", 'n,name\n1,Ada\n2,Bo\n3,"Lee, Jo"\n'),
    ("--csv --to-eol lf", 'a,b\r\n\r\n1,"\r\n"\r\n', 'a,b\n\n1,"\r\n"\n'),
    ("--csv --comment # --fields 2", '#,"\na,b\n# 1,"x\n1,"\n#2"\n', '#,"\nb\n# 1,"x\n"\n#2"\n'),
    ("--tsv --comment '##' --drop-fields Q", "##v\n#C\tQ\n1\t.\n", "##v\n#C\n1\n"),
    (
        "--csv --fields ' ÄPFEL ,\"2020\",r1'",
        "äpfel ,2020,z\n1,2,3,\n4\n5,6,7",
        "äpfel ,2020,z\n1,2,3\n4,,\n5,6,7",
    ),
    ("--csv --fields a", "a,A\n1,2\n", "a\n1\n"),
    # As spreadsheets save it.
    (
        "--csv --where 'sum>10' --to jsonl",
        "Q1\r\n\r\nTown;Sum\r\nUlm;9,5\r\n\r\nGraz;10,25\r\n",
        '{"Town":"Graz","Sum":"10,25"}\n',
    ),
    ("--csv --no-header --fields 2", "3,5;4,5\n", "4,5\n"),
    ("--csv --fields 2", "sep=|\na,b|c\n1,2|3\n", "sep=|\nc\n3\n"),
    ("--csv --to csv", '\ufeffsep=;\na;b\n1,5;"x"\n', '\ufeffa,b\n"1,5",x\n'),
    ("--csv --fields b", 'a,b\r1,"x\ny"\r2,z\r', 'b\r"x\ny"\rz\r'),
    ("--csv --skip 1 --to tsv", 'junk\ra,b\r1,"x\ny\\"\r', "a\tb\n1\tx\\ny\\\n"),
    ("--csv --to jsonl", "a,b,,\n1,2,,\n3,4,,x\n", '{"a":"1","b":"2"}\n{"a":"3","b":"4","4":"x"}\n'),
    ("--csv --count-by k", '\ufeffk;v\r\n"a";1\r\na;2\r\n"b;";3', 'k;count\na;2\n"b;";1\n'),
    ("--csv --to jsonl", 'k,v\rb,2\rc,"3"\n', '{"k":"b","v":"2"}\n{"k":"c","v":"3"}\n'),
    ("--tsv --where v=2 --count", "k\tv\r" + "b\t2\r" * 30 + "c\t2\n", "31\n"),
    # Conditions.
    (
        "--csv --where id=9007199254740993",
        "id\n9007199254740992\n9007199254740993\n",
        "id\n9007199254740993\n",
    ),
    (
        "--where '1>1.00000000000000000000001'",
        "1.00000000000000000000002\n1\n",
        "1.00000000000000000000002\n",
    ),
    ("--where 1=01", "1\n01\n", "01\n"),
    ("--where 1=1", "1\n01\n1.0\nx\n", "1\n01\n1.0\n"),
    ("--where '1 == \"1\"'", "1\n01\n", "1\n"),
    ("-d , --where '1>=-1'", "n/a\nNULL\n-\n.\n\n -1 \n-2\n", " -1 \n"),
    ("--tsv --where 'd<=2026-01-31'", "d\n2026-01-31 23:59\n2026-02-01\n", "d\n2026-01-31 23:59\n"),
    ("-d , --where '1~^ A' -i", " a\na\n", " a\n"),
    ("-d , --where \"1='a||b'\"", "a||b\na\n", "a||b\n"),
    # JSON Lines.
    ("--jsonl --fields id,u.c --to csv", '{"id":1,"u":{"c":"x,y"}}\n\n{"id":2}\n', 'id,u.c\n1,"x,y"\n2,\n'),
    (
        "--jsonl --fields u.c,t.1",
        '{"u.c":1,"u":{"c":2},"t":[0,{ }]}\r\n{}',
        '{"u.c":1,"t.1":{ }}\r\n{"u.c":null,"t.1":null}',
    ),
    ("--jsonl --drop-fields pw", '{"pw":1, "a": 2, "p\\u0077":3}\n', '{"a": 2}\n'),
    ("--jsonl --to csv", '{"a":null}\n{"a":[1, 2]}\n{}\n', 'a\n""\n"[1, 2]"\n""\n'),
    ("--jsonl --to tsv --no-header", '{"a":"\\ud83d\\ude00\\t\\ud83d"}\n', "😀\\t\ufffd\n"),
    ("--jsonl --in n --replace 1 '\"'", '{"n": 12 }\n{"n":2}\n', '{"n": "\\"2" }\n{"n":2}\n'),
    (
        "--jsonl --count-by k",
        '{"k":1}\n{"k":"1"}\n{}\n{"k":null}\n',
        '{"k":null,"count":2}\n{"k":"1","count":1}\n{"k":1,"count":1}\n',
    ),
    ("--csv --fields 2,2,b --to jsonl", "a,a,b\n1,2,3\n", '{"a":"2","a":"2","b":"3"}\n'),
    ("--jsonl --number", '{"a":1}\n\n{ }\n', '{"n":1,"a":1}\n{"n":2 }\n'),
    ("--jsonl --count --to csv", "{}\n \n{}\n", "2\n"),
]

FAULTS = [
    ("--csv --fields a", 'a,b\n1,2\n3,"x\n4,5\n', 1, "line 3: a quote opens"),
    ("--csv --rejects bad", 'a,b\n"1\n",2\n3,"x\n', 1, "line 4: a quote opens"),
    ("--csv --count", 'a,b\n1,"x\n2,y\n3,"z"\n4,w\n', 1, "line 2: a quoted field"),
    ("--csv", 'a,b\n1,2\n3,"x"\r', 1, "line 3: a quoted field"),
    ("--csv --max-line 20", 'a,b\n1,2\n3,"x\n' + "4,5\n" * 2000, 1, "line 3: "),
    (
        "--csv --where 'v>5'",
        'k,v\n"a\n",12\nb,"1,200"\n',
        1,
        "line 4: '1,200' in field v is not a number; --rejects",
    ),
    ("--csv --where 'v>5'", "k;v\na;1.200\n", 1, "line 2: '1.200' in field v may have"),
    ("--csv --where 'd>2026-01-01'", "d\n01/02/2026\n", 1, "not a date"),
    ("--tsv --fields a", "a\tb\n1\t2\t3\n", 1, "line 2: the row has 3 fields"),
    ("--csv --fields twn", "town,sum\nx,1\n", 2, "no column 'twn'; its columns are 'town', 'sum'"),
    ("--csv --fields 3", "a,b\n", 2, "no column 3"),
    ("--csv --fields sum", "From,To\nx,y\ntown,sum\n", 2, "--skip 2"),
    ("--csv --drop-fields pw", "id,pw,x,pw\n", 2, "columns 2 and 4"),
    ("--csv --to jsonl", "a,a\n1,2\n", 2, "several columns are named 'a'"),
    ("--csv --fields 1,2 --to jsonl", "a,a\n1,2\n", 2, "several columns are named 'a'"),
    ("--csv --header --fields 1-2 --to jsonl", "2,\nx,y\n", 2, "several columns are named '2'"),
    ("--csv --header --to jsonl", "2,\nx,y\n", 2, "several columns are named '2'"),
    ("--csv --header --fields 1-3 --to jsonl", ",,2\nx,y,z\n", 2, "several columns are named '2'"),
    ("--jsonl --count-by count", '{"count":"x"}\n', 2, "would hide the count"),
    ("--csv --fields 1", "2,1\n", 2, "both a position and a column's name"),
    ("--fields name", "a\n", 2, "no header"),
    ("--csv", "a,b;c\nd,e;f\n", 1, "may be ',' or ';'; name it with -d"),
    ("--csv", "name,\nAda,36\n", 1, "use --skip 1 or --header"),
    ("--jsonl --fields a", '{"a":1}\n{"a":1,"b":tru}\n', 1, "line 2: the record is not valid JSON"),
    ("--jsonl --fields a", '{"a":1\x01}\n', 1, "line 1: the record is not valid JSON"),
    ("--jsonl --fields a", '{"a":[1, \0]}\n', 1, "line 1: the record is not valid JSON"),
    ("--jsonl --to csv", '{"a":1}\n{"b":1}\n', 1, "line 2: the first record had no key 'b'"),
    ("--jsonl --fields a", "[" * 2000 + "]" * 2000, 1, "nested"),
    ("--where '1>2 && 2<3'", "", 2, "repeat --where"),
    ('--where \'1="a" || 1="b"\'', "", 2, "repeat --where"),
    ("--where '1>2 and 2<3'", "", 2, "repeat --where"),
    ("--csv", "a,b\r1,2\r3,4\n5,6\n", 1, "some lines end in CR and others in LF"),
    ("--csv --fields a --where b=2", "a,b\n", 2, "an earlier step has no column 'b'"),
    # What is wrong with the header comes before a bad record, also in one block with it.
    ("--csv --where 'a>1' --fields c", "a,b\nx,1\n", 2, "no column 'c'"),
    ("--csv --where 'b>0' --to records", "a,a,b\n1,2,3\n4,5,x\n", 2, "several columns are named 'a'"),
    ("--where 1", "", 2, "FIELD OP VALUE"),
    ("--where '1-2=x'", "a\n", 2, "more than one field"),
    ("--in 1 --count", "", 2, "--keep to --trim"),
]


@pytest.mark.parametrize(("arguments", "given", "expected"), EXAMPLES)
def test_examples(arguments, given, expected):
    assert output(*shlex.split(arguments), stdin=given.encode()).decode() == expected
    outcome = run_somehow(Random(arguments), shlex.split(arguments), [given.encode()])
    # A mark does not outlast storage as UTF-16.
    assert outcome.output.decode().lstrip("\ufeff") == expected.lstrip("\ufeff"), outcome.strategy


@pytest.mark.parametrize(("arguments", "given", "status", "message"), FAULTS, ids=range(len(FAULTS)))
def test_faults(arguments, given, status, message):
    assert message in error(*shlex.split(arguments), stdin=given.encode(), status=status)
    outcome = run_somehow(Random(arguments), shlex.split(arguments), [given.encode()])
    assert outcome.status == status and message in outcome.message, outcome.strategy


def test_names_choose_the_formats():
    output(write("in.CSV", b"a;b\n1;2\n"), "-o", "out.ndjson.gz")
    output("out.ndjson.gz", "-o", "out.tab")
    output("out.tab", "--plain", "-o", "plain.csv")
    assert read("out.tab") == read("plain.csv") == b"a\tb\n1\t2\n"
    assert "in.CSV is csv and out.tab is tsv" in error("in.CSV", "out.tab", status=2)


def test_several_inputs_give_one_header():
    files = [
        write("0.csv", b""),
        write("1.csv", b"a,b"),
        write("2.csv", b'"a",b\r\n1,2'),
        write("3.csv", b"a,b\n3,4\n"),
    ]
    assert output(*files) == b"a,b\n1,2\n3,4\n"
    assert "4.csv: line 1: the header differs from that of 1.csv" in error(*files, write("4.csv", b"b,a\n"))


def test_where_in_takes_a_list_as_people_save_it():
    write("ids", b"\xef\xbb\xbf2\r\n\r\nx y\r\n")
    assert (
        output("--csv", "--where-in", "k", "ids", stdin=b'k,v\n1,a\n"2",b\n,c\nx y,d\n')
        == b'k,v\n"2",b\nx y,d\n'
    )


@pytest.mark.parametrize("seed", range(12))
def test_rejects_keep_bad_records_as_they_were_read(seed):
    os.chmod(write("bad", b"old"), 0o644)
    text = b'k,v\r\n"a\n",1\r\nb,x\r\n"c"d,2\r\n\xff,3\r\ne,4,5\r\nf,6\r\ng,x\r\n'
    arguments = ["--csv", "--where", "v>0", "--in", "k", "--keep", 1, "--head", 2, "--rejects", "bad"]
    outcome = run_somehow(Random(seed), arguments, [text])
    assert (outcome.output, outcome.message) == (
        b"k,v\r\na,1\r\nf,6\r\n",
        "linemill: 4 bad records are in bad\n",
    )
    rejects = [json.loads(line) for line in read("bad").splitlines()]
    kept = [(each["line"], each.get("record") or base64.b64decode(each["record_base64"])) for each in rejects]
    assert kept == [(4, "b,x"), (5, '"c"d,2'), (6, b"\xff,3"), (7, "e,4,5")]
    assert all(each["file"] and each["reason"] for each in rejects)
    assert stat.S_IMODE(os.stat("bad").st_mode) == 0o600


def test_rejects_never_take_the_place_of_another_file():
    write("in", b"a\n")
    assert "also an input" in error("in", "--rejects", "in", status=2)
    assert "also the output" in error("in", "--rejects", "out", "-o", "./out", status=2)
    assert "only one" in error("--in-place", "in", "in", "--rejects", "bad", status=2)
    assert names() == ["in"]


def test_likely_mistakes_get_a_warning():
    assert b"use --csv" in run("--fields", 1, stdin=b"a,b\n").stderr
    assert b"no record had the key 'nme'" in run("--jsonl", "--where", "nme=x", stdin=b'{"name":1}\n').stderr


def test_keys_past_the_memory_limit_end_with_a_message():
    keys = b"".join(b"key-%d\n" % i for i in range(200_000))
    for step in ("--unique-by", "--count-by"):
        message = error(step, 1, "--memory", "2M", stdin=keys)
        assert f"{step} stopped after" in message and "--memory" in message


def test_a_cell_larger_than_a_block_and_a_thousand_columns():
    cell = b'"' + (b'line,""\n' + b"x" * 2000) * 4000 + b'"'
    assert (
        output("--csv", "--fields", "b,a", stdin=b"a,b\n1," + cell + b"\n2,3\n")
        == b"b,a\n" + cell + b",1\n3,2\n"
    )
    wide = "".join(",".join(f"{prefix}{i}" for i in range(1000)) + "\n" for prefix in "cxy").encode()
    assert output("--jsonl", "--to", "csv", stdin=output("--csv", "--to", "jsonl", stdin=wide)) == wide


def test_a_slow_table_is_answered_after_twenty_rows():
    with subprocess.Popen(
        ["linemill", "--csv", "--fields", "b"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        process.stdin.write(b"a,b\n" + b"1,2\n" * 19)
        process.stdin.flush()
        assert process.stdout.read(40) == b"b\n" + b"2\n" * 19
