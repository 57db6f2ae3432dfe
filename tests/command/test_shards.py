"""--shard and merge, against the same job on one machine."""

import json
import os
import shutil
import subprocess
from random import Random

import pytest
from jobs import some_block_size, some_job, some_output, take_files
from storage import gzip_member
from strategies import MODES
from support import DATA, error, names, output, read, run, seeds, write

LINES = b"".join(b"%d\n" % number for number in range(1, 3001))


def shard_all(count, *arguments, folder="d"):
    for number in range(1, count + 1):
        output(*arguments, "--shard", f"{number}/{count}", "-o", folder)


def some_count(random, job):
    later = [[], ["--head", "2"], ["--number"], ["--unique"], ["--sample", "0.7", "--seed", "7"], ["--count"]]
    count = random.choice([["--count"], ["--count-by", job.key], ["--count-by", f"{job.key},{job.key}"]])
    return [*count, *random.choice(later)]


@pytest.mark.parametrize("seed", seeds(120))
def test_merged_shards_equal_one_run(seed):
    random = Random(seed)
    job = some_job(random)
    writing = some_output(random, job)
    arguments = job.arguments + (some_count(random, job) if random.random() < 0.3 else [])
    take_files()
    single = run(*arguments, *job.inputs, *writing)
    expected = take_files()

    count = random.choice([1, 2, 3, 7])
    failures = {}
    for number in random.sample(range(1, count + 1), count):
        how = [*some_block_size(random, job, 60), "--threads", random.randint(1, 3), *random.choice(MODES)]
        result = run(*arguments, *job.inputs, *how, "--shard", f"{number}/{count}", "-o", "d")
        if result.returncode != 0:
            failures[number] = result
    assert names("out") == []
    last = failures[min(failures)] if failures else run("merge", "d", *writing)
    assert (last.returncode, take_files()) == (single.returncode, expected), (arguments, writing, last.stderr)
    # What only the merge does, it reports by the shard's lines.
    if b"d/shard-" not in last.stderr and not (single.returncode == 0 and b"commas" in single.stderr):
        assert last.stderr.replace(os.getcwdb() + b"/", b"") == single.stderr, (arguments, writing)


@pytest.mark.parametrize("comment", [[], ["--comment", "#"]])
@pytest.mark.parametrize("seed", seeds(3)[:3])
def test_a_cut_at_every_byte_of_a_csv_file_is_exact(seed, comment):
    random = Random(seed)
    cells = ['""', '"\n"', '","', '""""', 'a"b', '"\n""\n"', '"x"', '"\n#"', "y"]
    rows = [",".join(random.choices(cells, k=2)) for _ in range(4)]
    table = "\n".join(["a,b", *rows[:2], '#",z' if comment else "z,z", *rows[2:]]).encode()
    job = [*comment, "--fields", "b,a", write("t.csv", table)]
    shard_all(len(table), *job)
    assert output("merge", "d") == output(*job)


@pytest.mark.parametrize("cell", [b"plain", b'"\n"', b'"' + b"line\n" * 20000 + b'"'])
@pytest.mark.parametrize("limit", ["128K", "256M"])
def test_quote_state_is_found_however_far_back_it_is_decided(cell, limit):
    table = b'a,b\n"first\n",x\n' + (b"1," + cell + b"\n") * (600_000 // len(cell))
    job = ["--fields", "b", "--max-line", limit, write("t.csv", table)]
    shard_all(5, *job)
    assert output("merge", "d") == output(*job)


def test_cr_endings_and_nul_endings():
    write("t.csv", b"a,b\r" + b'1,"x\ry"\r' * 50)
    write("z", b"one\ntwo\0" * 50)
    for job in (["--fields", "b", "t.csv"], ["--eol", "nul", "--drop", "1", "z"]):
        shard_all(4, *job)
        assert output("merge", "d") == output(*job)
    assert "--eol cr" in error(write("cr", b"line\r" * 50), "--shard", "1/4", "-o", "e")


def test_more_shards_than_records_and_one_run_twice_at_once():
    job = ["linemill", "--fields", "b", write("t.csv", b'a,b\n1,"x\ny"\n'), "-o", "d", "--shard"]
    running = [subprocess.Popen([*job, f"{number}/5"]) for number in (2, 2, 2, 1, 3, 4, 5)]
    assert [each.wait() for each in running] == [0] * 7
    assert names("d") == [f"shard-{number}-of-5" for number in range(1, 6)]
    assert output("merge", "d") == b'b\n"x\ny"\n'


def test_a_shard_reads_its_share_and_compressed_files_go_to_one_each():
    def stats(*arguments):
        return json.loads(run(*arguments, "--stats=json", "--block-size", "4K", "-o", "d").stderr)

    write("in", LINES * 60)
    assert stats("in", "--shard", "5/8")["bytes_in"] < len(LINES) * 60 / 8 + 3 * 4096
    files = [write(f"{number}.gz", gzip_member(LINES)) for number in range(4)]
    assert [stats(*files, "--shard", f"{number}/4")["records_in"] for number in range(1, 5)] == [3000] * 4


def test_the_output_s_name_converts_in_the_merge():
    write("t.jsonl", b"".join(b'{"a":%d,"b":{"c":"x,y"}}\n' % number for number in range(50)))
    for steps in ([], ["--fields", "b.c,a,a"], ["--grep", "never", "--fields", "a"], ["--count-by", "b.c"]):
        output(*steps, "t.jsonl", "-o", "expected.csv")
        shard_all(3, *steps, "t.jsonl")
        output("merge", "d", "-o", "merged.csv")
        assert read("merged.csv") == read("expected.csv")


def test_shards_that_sample_freely_still_make_one_table():
    lines = [b'{"a":"a","b":"b"}\n', b'{"b":"b","a":"a"}\n']
    shard_all(8, "--sample", "0.5", "--to", "csv", write("t.jsonl", b"".join(lines * 200)))
    assert len(set(output("merge", "d").splitlines())) == 1


def test_lists_count_by_their_content_and_those_after_a_count_reach_the_merge():
    write("in", LINES * 2)
    for number in (1, 2):
        before, after = write(f"before{number}", b"7\n"), write(f"after{number}", b"77\n")
        job = ["--grep-file", before, "--count-by", "1", "--where-in", "1", after, "in"]
        output(*job, "--shard", f"{number}/2", "-o", "d")
        os.remove(after)
    assert output("merge", "d") == b"77 2\n"


def test_patterns_before_a_count_are_not_stored():
    output("--replace", "hunter2", "***", write("in", b"hunter2\n"), "--shard", "1/1", "-o", "d")
    assert b"hunter2" not in read("d/shard-1-of-1")


def test_missing_shards_are_named():
    write("in", LINES)
    for number in (1, 3, 7):
        output("in", "--shard", f"{number}/8", "-o", "d")
    assert "shards 2,4-6,8 of 8 are missing" in error("merge", "d", "-o", "out")
    assert names() == ["d", "in"]
    assert "no shards" in error("merge", ".")


def test_shards_of_another_job_or_input_are_refused():
    shard_all(3, write("in", LINES))
    output("--trim", "in", "--shard", "2/3", "-o", "d")
    assert "shard-2-of-3: its steps or options differ" in error("merge", "d")
    times = os.stat("in")
    write("in", LINES.replace(b"1500", b"XXXX"))
    os.utime("in", ns=(times.st_atime_ns, times.st_mtime_ns))
    output("in", "--shard", "2/3", "-o", "d")
    assert "is not what shard 1 read" in error("merge", "d")
    shard_all(3, "in")
    shutil.copy("d/shard-1-of-3", "d/shard-2-of-3")
    assert "holds shard 1 of 3" in error("merge", "d")
    output("in", "--shard", "1/2", "-o", "d")
    assert "shards of 2 and shards of 3" in error("merge", "d")


def test_any_damage_to_a_shard_is_found():
    shard_all(2, "--block-size", "16", write("in", LINES[:60]))
    whole = read("d/shard-2-of-2")
    flipped = [whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :] for at in range(0, len(whole), 3)]
    for damaged in [*flipped, b"", whole[:-1], whole[40:], whole + b"\0"]:
        write("d/shard-2-of-2", damaged)
        assert "shard-2-of-2" in error("merge", "d", "-o", "out")
    assert names() == ["d", "in"]


def test_a_merge_needs_no_input_but_spares_and_watches_one_that_is_there():
    shard_all(2, write("in", LINES))
    assert "also the output" in error("merge", "d", "-o", "in", status=2)
    assert "also the output" in error("merge", "d", "-o", "d/shard-1-of-2", status=2)
    write("in", b"other\n")
    assert b"has changed since the shards read it" in run("merge", "d").stderr
    os.remove("in")
    assert output("merge", "d") == LINES


def test_rejects_stay_private_and_a_key_is_missed_only_if_no_shard_had_it():
    write("t.jsonl", b'{"a":1}\n' * 20 + b'oops\n{"b":1}\n')
    for number in (1, 2):
        job = ["--fields", "b,c", "--rejects", "bad", "t.jsonl", "--shard", f"{number}/2", "-o", "d"]
        assert b"no record had" not in run(*job).stderr
    assert os.stat("d/shard-2-of-2").st_mode & 0o777 == 0o600
    assert run("merge", "d", "--rejects", "other").stderr.splitlines() == [
        b"linemill: warning: no record had the key 'c'",
        b"linemill: 1 bad record is in other",
    ]
    assert json.loads(read("other"))["line"] == 21
    os.mkdir("elsewhere")
    run("merge", "../d", cwd="elsewhere")
    assert (names("elsewhere"), read("bad")) == ([], read("other"))


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["--head", "1", "in"], "--head"),
        (["--lines", "1", "in"], "--lines"),
        (["--number", "--count", "in"], "--number"),
        (["--unique", "in"], "--unique"),
        (["--unique-by", "1", "in"], "--unique-by"),
        (["--count", "--grep", "(", "in"], "--grep"),
        (["--split", "1M", "in"], "merge"),
        (["--in-place", "in"], "--in-place"),
        ([], "by name"),
        (["in", "--shard", "3/2"], "K from 1 to N"),
        (["in", "--shard", "0/2"], "at least 1"),
        (["in", "--shard", "2"], "3/8"),
    ],
)
def test_what_cannot_be_shared_out_is_refused_by_name(arguments, cause):
    write("in", LINES)
    assert cause in error("--shard", "1/2", *arguments, "-o", "d", status=2)
    assert names() == ["in"]


def test_merge_takes_one_folder_and_no_steps():
    assert "one DIR" in error("merge", status=2)
    assert "write merge as the first word" in error("--quiet", "merge", "d", status=2)
    assert "does not take --trim" in error("merge", "d", "--trim", status=2)
    assert "-o DIR" in error(write("in", LINES), "--shard", "1/2", status=2)


@pytest.mark.parametrize("folder", sorted((DATA / "shards-v1").glob("*/")), ids=lambda path: path.name)
def test_folders_of_format_version_1_still_merge(folder):
    """These are never made again: they stand for what users have kept."""
    run("merge", folder, "--rejects", "bad", "-o", "out").check_returncode()
    assert read("out") + read("bad") == read(folder / "expected")
