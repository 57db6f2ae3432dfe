"""--split-by, and what --split and --split-lines do with tables."""

import gzip
import json
import os
import random
import re
import resource
import signal
import subprocess

import pytest
from storage import unzstd
from strategies import MODES, THREADS, all_modes
from support import error, names, output, read, run, shell, wait_until, write

MARK = b"\xef\xbb\xbf"
PACKINGS = [("", bytes), ("", bytes), (".gz", gzip.decompress), (".zst", unzstd)]
KEYS = [b"a", b"A", b"", b"%", b"../x", b".", b"a.b", b"x,y", b'q"', b"two\nlines", "é".encode(), b"\x7f"]


def files(folder=".", unpack=bytes):
    return {name: unpack(read(f"{folder}/{name}")) for name in names(folder) if not name.startswith("in")}


def label(key):
    return re.sub(rb"[/%\x00-\x1f\x7f]|\A\.", lambda found: b"%%%02X" % found[0][0], key).decode() or "%"


def cell(value, always=False):
    return b'"%s"' % value.replace(b'"', b'""') if always or re.search(rb'[",\n]', value) else value


def draw_table(chance, keys):
    """The inputs, the top of every output, and each row with its key, which is None for a non-record."""
    ending = chance.choice([b"\n", b"\r\n"])
    header = b"id,key,note" + ending
    top = chance.choice([b"", MARK]) + chance.choice([b"", b"# above" + ending]) + header
    inputs, rows = [], []
    for number in range(chance.randint(1, 3)):
        own = []
        for _ in range(chance.randrange(25)):
            key = chance.choice(keys)
            note = cell(chance.choice([b"n", b"p\nq\n\nr", b"x" * chance.randrange(30)]))
            record = b"%d,%s,%s" % (chance.randrange(10), cell(key, chance.random() < 0.2), note)
            key, row = chance.choice([(key, record)] * 5 + [(None, b'# "odd'), (None, b",,")])
            own.append((key, row + ending))
        if own and chance.random() < 0.5:
            own[-1] = (own[-1][0], own[-1][1].removesuffix(ending))
        inputs.append((header if number else top) + b"".join(row for _, row in own))
        rows += own
    return inputs, top, rows


def with_their_asides(rows):
    """Each record's key, and its row with the non-records that go with it."""
    groups, waiting = [], []
    for key, row in rows:
        if key is None:
            (groups[-1][1] if groups else waiting).append(row)
        else:
            groups.append((key, [*waiting, row]))
            waiting = []
    return groups


def ended(row):
    return row if row.endswith(b"\n") else row + b"\n"


def somehow(chance, inputs, modes):
    arguments = [write(f"in{i}", data) for i, data in enumerate(inputs)]
    arguments += ["--block-size", chance.choice([3, 7, 64, 4096]), "--threads", chance.choice(THREADS)]
    return ["--csv", "--comment", "#", *arguments, *chance.choice(modes)]


@pytest.mark.parametrize("seed", range(5))
def test_files_agree_with_the_reference(seed):
    chance = random.Random(seed)
    for trial in range(10):
        extension, unpack = chance.choice(PACKINGS)
        inputs, top, rows = draw_table(chance, chance.sample(KEYS, 5))
        arguments = somehow(chance, inputs, all_modes())
        if chance.random() < 0.4:
            arguments += ["--where", "id>4"]
            rows = [(key, row) for key, row in rows if key is None or row[:1] > b"4"]
        wanted = {}
        for key, group in with_their_asides(rows):
            name = f"k{label(key)}{extension}"
            for row in group:
                wanted[name] = ended(wanted.get(name, top)) + row
        os.mkdir(str(trial))
        output(*arguments, "--split-by", "key", "-o", f"{trial}/k{{}}{extension}")
        assert files(str(trial), unpack) == wanted, arguments


@pytest.mark.parametrize("seed", range(5))
def test_parts_of_tables_agree_with_the_reference(seed):
    chance = random.Random(seed)
    for trial in range(10):
        extension, unpack = chance.choice(PACKINGS)
        inputs, top, rows = draw_table(chance, KEYS)
        rows[:-1] = [(key, ended(row)) for key, row in rows[:-1]]
        size, count = chance.choice([(chance.randint(40, 200), 0), (0, chance.randint(2, 9)), (120, 4)])
        parts = []
        for _, group in with_their_asides(rows):
            record = b"".join(group)
            if not parts or len(parts[-1]) == count or 0 < size < len(top + b"".join(parts[-1]) + record):
                parts.append([])
            parts[-1].append(record)
        arguments = somehow(chance, inputs, MODES)
        arguments += ["--split", size] * (size > 0) + ["--split-lines", count] * (count > 0)
        os.mkdir(str(trial))
        output(*arguments, "-o", f"{trial}/p{{}}{extension}")
        wanted = {f"p{i:05}{extension}": top + b"".join(part) for i, part in enumerate(parts, 1)}
        assert files(str(trial), unpack) == wanted, arguments


@pytest.mark.parametrize(
    ("option", "labels"),
    [(["--split-lines", 1], ["00001", "00002"]), (["--split-by", "city"], ["Lima", "Oslo"])],
)
def test_titles_and_header_are_in_every_file(option, labels):
    top = MARK + b"Sales 2026\r\n\r\nCity;Note\r\n"
    rows = [b'Lima;"a\r\nb"\r\n;\r\n', b"Oslo;c\r\n"]
    output(write("in.csv", top + b"".join(rows)), *option, "-o", "{}.gz")
    assert files(".", gzip.decompress) == {
        f"{name}.gz": top + row for name, row in zip(labels, rows, strict=True)
    }


@pytest.mark.parametrize("option", [["--split", "1K"], ["--split-lines", 1], ["--split-by", "a"]])
@pytest.mark.parametrize("text", [b"", b"a,b\n", b"a,b\n,\n# note\n\n"])
def test_no_records_make_no_files(option, text):
    output("--csv", "--comment", "#", *option, "-o", "p{}", stdin=text)
    assert names() == []


def test_a_key_is_never_a_path():
    os.mkdir("d")
    output("--split-by", 1, "-o", "d/{}", stdin=b"../x 1\n\n.. 2\n%2F 3\n/ 4\n")
    assert names("d") == ["%", "%252F", "%2E.", "%2E.%2Fx", "%2F"]
    assert names() == ["d"]


def few_descriptors():
    resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40))


@pytest.mark.parametrize(("keys", "options"), [(3, ["--threads", 1]), (2500, ["--threads", 3])])
def test_many_keys_and_runs_with_few_descriptors_and_little_memory(keys, options):
    chance = random.Random(keys)
    lines = [b"%d %d %s\n" % (chance.randrange(keys), i, b"x" * (i % 150)) for i in range(40_000)]
    wanted = {}
    for line in lines:
        wanted.setdefault("k" + line.split()[0].decode(), []).append(line)
    write("in", b"".join(lines))
    output("in", "--split-by", 1, "--memory", "2M", *options, "-o", "k{}", preexec_fn=few_descriptors)
    assert files() == {name: b"".join(each) for name, each in wanted.items()}


@pytest.mark.parametrize(("extension", "unpack"), PACKINGS[1:])
def test_records_longer_than_every_buffer(extension, unpack):
    a, b = b"a " + b"x" * 9_000_000 + b"\n", b"b " + b"y" * 300_000 + b"\n"
    output(write("in", b + a + b"a 1\n" + b + a), "--split-by", 1, "-o", "k{}" + extension)
    assert files(".", unpack) == {"ka" + extension: a + b"a 1\n" + a, "kb" + extension: b + b}


def test_the_key_is_read_from_the_output():
    output("--csv", "--split-by", "c", "-o", "{}.jsonl", stdin=b"c,n\nx,1\ny,2\n")
    assert {name: json.loads(text)["c"] for name, text in files().items()} == {"x.jsonl": "x", "y.jsonl": "y"}
    message = error("--csv", "--fields", "n", "--split-by", "c", "-o", "k{}", stdin=b"c,n\nx,1\n", status=2)
    assert "'c'" in message


def test_json_keys_are_their_values():
    rows = [b'{"k":1}\n', b'{"k":"\\u0031"}\n', b'{"k":null}\n', b"{}\n", b'{"k":"a\\u0000/"}\n']
    output("--jsonl", "--split-by", "k", "-o", "{}", stdin=b"".join(rows))
    assert files() == {"1": rows[0] + rows[1], "%": rows[2] + rows[3], "a%00%2F": rows[4]}
    assert (
        b"no record had the key 'z'" in run("--jsonl", "--split-by", "z", "-o", "z{}", stdin=rows[0]).stderr
    )


@pytest.mark.parametrize("mode", [[], ["--reader-writer"], ["--processors", 2]])
@pytest.mark.parametrize(
    ("bad", "reason"),
    [(b'{"k":', ""), (b'{"k":"start%s"}' % (b"/" * 83), "'start//.*too long for a file name")],
)
def test_a_bad_record_stops_the_job_or_is_rejected(mode, bad, reason):
    longest = b'{"k":"%s"}\n' % (b"x" * 253)
    job = [write("in", longest + bad + b'\n{"k":2}\n'), "--jsonl", "--split-by", "k", *mode, "-o", "k-{}"]
    assert re.search(f"in: line 2: .*{reason}", error(*job))
    assert names() == ["in"]
    assert run(*job, "--rejects", "in.rejects").returncode == 0
    assert files() == {"k-" + "x" * 253: longest, "k-2": b'{"k":2}\n'}
    assert json.loads(read("in.rejects"))["line"] == 2


def test_old_files_are_refused_and_force_only_overwrites():
    old = {"a.txt": b"old", "notes.txt": b"mine"}
    for name, text in old.items():
        write(name, text)
    os.chmod("a.txt", 0o640)
    assert "--force" in error("--split-by", 1, "-o", "{}.txt", stdin=b"b 1\n")
    assert files() == old
    output("--split-by", 1, "-o", "{}.txt", "--force", stdin=b"a 1\nb 2\n")
    assert files() == {"a.txt": b"a 1\n", "b.txt": b"b 2\n", "notes.txt": b"mine"}
    assert os.stat("a.txt").st_mode & 0o777 == 0o640


def test_names_that_no_key_has_are_not_in_the_way():
    for name in (".hidden", "50%", "%41"):
        write(name, b"")
    output("--split-by", 1, "--sync", "-o", "{}", stdin=b"A\n")
    assert names() == ["%41", ".hidden", "50%", "A"]


@pytest.mark.parametrize(("making", "status"), [("ln in kb", 2), ("mkdir kb", 1), ("ln -s nowhere kb", 1)])
def test_force_replaces_no_input_folder_or_link(making, status):
    write("in", b"a\nb\nc\n")
    write("ka", b"old")
    shell(making)
    assert "kb: " in error("in", "--split-by", 1, "-o", "k{}", "--force", status=status)
    assert (names(), read("ka"), read("in")) == (["in", "ka", "kb"], b"old", b"a\nb\nc\n")


@pytest.mark.parametrize(
    "options",
    [["--split", "1M", "-o", "k{}"], ["--split-lines", 5, "-o", "k{}"], ["--in-place"], [], ["-o", "{}/k"]],
)
def test_wrong_options(options):
    error(write("in", b"a\n"), "--split-by", 1, *options, status=2)
    assert (names(), read("in")) == (["in"], b"a\n")


def test_too_many_keys_for_the_memory():
    write("in", b"".join(b"%0100d\n" % i for i in range(30_000)))
    assert re.search(
        r"--split-by .* keys.*--memory", error("in", "--split-by", 1, "--memory", "2M", "-o", "k{}")
    )
    assert names() == ["in"]


@pytest.mark.parametrize("killer", [signal.SIGINT, signal.SIGTERM])
def test_a_job_stopped_while_it_writes_the_files_leaves_nothing(killer):
    write("in", b"".join(b"%d\n" % i for i in range(500_000)))
    with subprocess.Popen(["linemill", "in", "--split-by", "1", "-o", "k{}"]) as process:
        wait_until(lambda: any(os.path.exists(f"{name}/k0") for name in names()))
        process.send_signal(killer)
        assert process.wait() == -killer
    assert names() == ["in"]


def test_the_field_means_what_it_did_before_a_conversion_to_json():
    for number, field in enumerate(["city", "1", "r2"]):
        output("--csv", "--split-by", field, "-o", f"{number}-{{}}.jsonl", stdin=b"City,n\nUlm,1\n")
        assert read(f"{number}-Ulm.jsonl") == b'{"City":"Ulm","n":"1"}\n'
    assert "no column" in error(
        "--csv", "--to=jsonl", "--split-by", "x", "-o", "x{}", stdin=b"a,b\n1,2\n", status=2
    )
