"""Random jobs on awkward files, for the features whose reference is the same job run in one go."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from storage import store_somehow
from support import output, write

WORDS = ["a", "bc", "é", "大", "7", "12", "x" * 40, "", " "]
CSV_PIECES = [*WORDS, ",", '"', '""', "\n", "\r\n", '",', ',"', "#"]
ANY_STEPS = [
    ["--grep", "[a7]"],
    ["--grep-out", "bc"],
    ["--grep", "never"],
    ["--sample", "0.5", "--seed", "7"],
]
TEXT_STEPS = [
    ["--drop", "2of3"],
    ["--replace", "a", r"\n"],
    ["--replace", "7$", "\r"],
    ["--fields", "2,1"],
    ["--extract", "(b)c", "$1"],
]
TABLE_STEPS = [
    ["--fields", "n,k,v"],
    ["--where", "n>3"],
    ["--where", "k!=a"],
    ["--in", "v", "--replace", "a", '"\\n,'],
]
ORDERED_STEPS = [["--number"], ["--lines", "3-20,31-"], ["--head", "25"]]


@dataclass
class Job:
    arguments: list
    inputs: list
    key: str  # a field that every record may have
    extensions: list  # that its output may have

    def size(self):
        return sum(os.path.getsize(name) for name in self.inputs)


def text(random, pieces):
    return "".join(random.choices(pieces, k=random.choice([0, 1, 2, 5])))


def rows(random, pieces, bad_rate):
    def number():
        return "many" if random.random() < bad_rate else str(random.randrange(9))

    count = random.choice([0, 1, 30, 120, 120])
    return [(random.choice("abc"), number(), text(random, pieces)) for _ in range(count)]


def joined(random, lines, ending):
    return ending.join(lines) + (ending if lines and random.random() < 0.8 else "")


def plain_file(random, bad_rate, _):
    lines = [" ".join(row) for row in rows(random, [*WORDS, "\udcff"] if bad_rate else WORDS, 0)]
    return joined(random, lines, random.choice(["\n", "\r\n"]))


def csv_file(random, bad_rate, comments):
    def cell(value):
        must = value.startswith('"') or set(value) & set(",\r\n")
        return '"' + value.replace('"', '""') + '"' if must or random.random() < quoting else value

    quoting = random.choice([0, 0.5, 1])
    lines = [",".join(map(cell, row)) for row in rows(random, random.choice([WORDS, CSV_PIECES]), bad_rate)]
    for aside in [",,", *(['#a "comment'] * 2 if comments else [])]:
        lines.insert(random.randint(0, len(lines)), aside)
    top = random.choice([["k,n,v"], ["k,n,v"], ["A title,,", "k,n,v"]])
    return joined(random, top + lines, random.choice(["\n", "\r\n", "\n"]))


def json_file(random, bad_rate, _):
    lines = [json.dumps({"k": k, "n": n, "v": v}) for k, n, v in rows(random, CSV_PIECES, bad_rate)]
    if lines and random.random() < 0.3:
        lines[0] = json.dumps({"v": "first", "n": "5", "k": "a"})
    return joined(random, [each if random.random() > bad_rate else "{" for each in lines], "\n")


def write_record_file(random, name):
    """Long cells, so that it has several blocks."""
    table = [f"{k},{n},{v * 90}\n" for k, n, v in rows(random, WORDS, 0) * random.choice([1, 3])]
    output("--csv", "-o", name, stdin=("k,n,v\n" + "".join(table)).encode())


def write_inputs(random, kind, bad_rate, comments):
    names = [f"in{i}.{kind}" for i in range(random.choice([1, 1, 1, 2, 4]))]
    for name in names:
        if kind == "lmr":
            write_record_file(random, name)
            continue
        make = {"txt": plain_file, "csv": csv_file, "jsonl": json_file}[kind]
        content = random.choice(["", "", "\ufeff"]) + make(random, bad_rate, comments)
        data = (content if random.random() > 0.05 else "").encode(errors="surrogateescape")
        write(name, store_somehow(random, data)[1] if random.random() < 0.4 else data)
    return names


def some_job(random, ordered=False):
    """Writes the inputs. With `ordered`, steps that need the records' numbers may come anywhere."""
    kind = random.choice(["txt", "csv", "csv", "jsonl", "lmr"])
    bad_rate = random.choice([0, 0, 0.03])
    comments = kind == "csv" and random.random() < 0.3
    inputs = write_inputs(random, kind, bad_rate, comments)

    choices = ANY_STEPS + (TEXT_STEPS if kind == "txt" else TABLE_STEPS * 2)
    steps = random.choices(choices + (ORDERED_STEPS if ordered else []), k=random.randrange(4))
    arguments = [word for step in steps for word in step]
    if comments:
        arguments += ["--comment", "#"]
    if bad_rate and random.random() < 0.8:
        arguments += ["--rejects", "out/bad"]
    if kind in ("txt", "jsonl") and random.random() < 0.2:
        arguments += ["--skip", random.choice([1, 40])]
    if kind != "lmr" and random.random() < 0.1:
        arguments += ["--to-eol", random.choice(["lf", "crlf"])]
    extensions = [kind, f"{kind}.gz", f"{kind}.zst"]
    if kind != "txt" and random.random() < 0.4:
        arguments += ["--to", random.choice(["csv", "tsv", "jsonl", "records"])]
    return Job(arguments, inputs, "1" if kind == "txt" else "k", extensions)


def some_output(random, job):
    """Options that write into the folder `out`."""
    extension = random.choice(job.extensions)
    splitting = random.choice(
        [[], [], [], ["--split", max(job.size() // 4, 300)], ["--split-lines", 37], ["--split-by", job.key]]
    )
    return [*splitting, "-o", f"out/p{{}}.{extension}" if splitting else f"out/all.{extension}"]


def some_block_size(random, job, most_blocks):
    return ["--block-size", job.size() // random.randint(2, most_blocks) + 1]


def take_files(folder="out"):
    """Empties the folder, which must hold only files, and returns what they held."""
    os.makedirs(folder, exist_ok=True)
    files = {path.name: path.read_bytes() for path in Path(folder).iterdir()}
    for name in files:
        os.remove(f"{folder}/{name}")
    return files
