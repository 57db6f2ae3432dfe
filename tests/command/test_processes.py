"""--reader-writer and --processors, and what all the process modes share."""

import json
import os
import re
import signal
import socket
import subprocess
import threading
import time
from random import Random

import pytest
from frames import HELLO, frame, hello, receive_all
from processes import Background, connect_to_shared_servers, is_running, proc, title
from strategies import run_somehow
from support import error, is_sanitized, names, output, read, run, wait_until, write

DROP = ["--drop", "2of3"]
FORKING = {
    "pipe": ["--reader-writer"],
    "tcp": ["--reader-writer", "--transport", "tcp"],
    "one processor": ["--processors", "1"],
    "three processors": ["--processors", "3"],
}


@pytest.fixture(params=[*FORKING, "servers"])
def mode(request):
    return FORKING.get(request.param) or connect_to_shared_servers()


@pytest.fixture(params=["pipe", "one processor"])
def layout(request):
    return FORKING[request.param]


def numbers(count):
    return b"".join(b"%d\n" % i for i in range(1, count + 1))


def test_every_mode_gives_the_same_bytes_and_counts(mode):
    write("in", numbers(300_000))
    plain, other = (run(*DROP, "in", "--stats=json", *each) for each in ([], mode))
    assert other.stdout == plain.stdout
    for count in ("records_in", "records_out", "bytes_in", "bytes_out"):
        assert json.loads(other.stderr)[count] == json.loads(plain.stderr)[count]


def test_an_output_that_fails_leaves_the_old_rejects(mode):
    job = [*DROP, write("in", b"abc\n\xff\n"), "--rejects", write("bad", b"old"), *mode]
    assert "No space left" in error(*job, "-o", "/dev/full")
    assert (names(), read("bad")) == (["bad", "in"], b"old")
    assert run(*job).stdout == b"ac\n"
    assert json.loads(read("bad"))["line"] == 2


def test_an_error_names_the_line_of_the_input(mode):
    write("in", numbers(300_000) + b"\xff\n")
    for steps in (DROP, ["--lines", "7-", *DROP, "--number"]):
        assert "in: line 300001: " in error(*steps, *mode, "in", "-o", "out")
    assert names() == ["in"]


# Their results are records that looking for endings would not find again.
AWKWARD_STEPS = [
    ["--bytes", "--keep", "1-2"],
    ["--bytes", "--drop", "1-"],
    ["--drop", "r1"],
    ["--replace", "a", r"\n"],
    ["--replace", "b$", "\r"],
    ["--grep", "a"],
    ["--grep-file", "list"],
    ["--number"],
    ["--unique"],
    ["--lines", "2-30"],
    ["--sample", "0.7", "--seed", "1"],
    ["--count"],
]
AWKWARD_OPTIONS = [[], [], ["--to-eol", "crlf"], ["--eol", "cr", "--to-eol", "crlf"], ["--eol", "nul", "-i"]]


@pytest.mark.parametrize("seed", range(12))
def test_records_keep_their_bounds_and_places_between_processes(mode, seed):
    random = Random(f"{mode[:2]}{seed}")
    write("list", b"A\nb\n")
    pieces = [b"a", b"a", b"b", b"\r", b"\n", b"\n", b"\r\n", b"\0", "é".encode()]
    for _ in range(2):
        data = b"\n" + b"".join(random.choices([*pieces, b"\xff"], [20] * len(pieces) + [1], k=150))
        steps = [word for step in random.choices(AWKWARD_STEPS, k=4) for word in step]
        steps += random.choice(AWKWARD_OPTIONS)
        expected = run(*steps, write("in", data))
        outcome = run_somehow(random, steps, [data], modes=[mode])
        assert outcome.status == expected.returncode, outcome
        assert outcome.output in (expected.stdout, None if outcome.status else expected.stdout), outcome
        assert outcome.message.split(": ", 2)[2:] == expected.stderr.decode().split(": ", 2)[2:], outcome


def test_parts_are_cut_between_records(mode):
    write("in", b"a-b\n" * 3)
    output("--replace", "-", r"\n", *mode, "in", "--split-lines", 2, "-o", "part-{}")
    assert [read("part-00001"), read("part-00002")] == [b"a\nb\n" * 2, b"a\nb\n"]


def test_a_line_longer_than_many_blocks(mode):
    line = b"x" * 3_000_000
    assert output(*DROP, *mode, "--block-size", "4K", stdin=b"abc\n" + line + b"\ndef") == (
        b"ac\n" + line[:2_000_000] + b"\ndf"
    )


def test_lines_come_out_while_the_input_stalls(mode):
    with Background(*DROP, *mode) as job:
        assert job.exchange(b"abc\n") == b"ac\n"
        assert job.exchange(b"def\n") == b"df\n"
        assert job.finish() == (0, b"", "")


def test_head_ends_the_job_while_the_input_is_open(mode):
    with Background(*DROP, "--head", 1, *mode) as job:
        job.send(b"abc\ndef\n")
        assert job.process.wait(60) == 0
        assert job.process.stdout.read() == b"ac\n"


def test_a_closed_output_ends_the_job_quietly(mode):
    with Background(*DROP, *mode) as job:
        assert job.exchange(b"abc\n") == b"ac\n"
        job.process.stdout.close()
        assert job.process.wait(60) == -signal.SIGPIPE
        assert job.process.stderr.read() == b""


def test_mistakes_are_reported_as_in_threads(mode):
    write("in", b"abc\n" * 100_000)
    for arguments in (
        ["--drop", "0", "in"],
        ["missing", "-o", "out"],
        ["in", "-o", "in"],
        ["in", "-o", "/dev/full"],
    ):
        plain, other = run(*DROP, *arguments), run(*DROP, *arguments, *mode)
        assert (other.returncode, other.stderr) == (plain.returncode, plain.stderr)
    assert names() == ["in"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--transport", "tcp"], "needs --reader-writer"),
        (["--reader-writer", "--processors", 2], "choose one"),
        (["--processors", 0], "at least 1"),
        (["--processors", 1000], "at most 256"),
        (["--connect", 7000], "needs --key-file"),
        (["--key-file", "key"], "needs --connect"),
        (["--connect", "7000,", "--key-file", "key"], "not an address"),
        (["--connect", "::1:7000", "--key-file", "key"], "not an address"),
        (["--connect", "70000", "--key-file", "key"], "not an address"),
        (["--listen", 7000], "linemill serve"),
        (["serve", "--listen", 0], "needs --key-file"),
        (["serve", "--key-file", "key"], "needs --listen"),
        (["serve", "--drop", 1], "does not take --drop"),
        (["serve", "file"], "./serve"),
    ],
)
def test_wrong_commands(arguments, message):
    assert message in error(*arguments, status=2)
    assert names() == []


def test_the_log_has_the_entries_of_every_process_in_order(layout):
    output(*DROP, *layout, write("in", b"abc\n"), "--log", "log")
    assert re.search("started.*reading in\n.*done: 1 records", read("log").decode(), re.DOTALL)


def test_ps_shows_each_role():
    with Background(*DROP, "--processors", 2) as job, Background("--reader-writer") as pair:
        assert job.exchange(b"abc\n") == pair.exchange(b"ac\n")
        job.await_children("processor", 2)
        assert sorted(map(title, job.children())) == ["linemill io", *["linemill processor"] * 2]
        assert list(map(title, pair.children())) == ["linemill reader"]


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGTERM, signal.SIGSTOP])
def test_a_processor_is_replaced_in_the_middle_of_its_blocks(blow):
    data = numbers(200_000)
    with Background(*DROP, "--processors", 2, "--block-size", "4K", "-o", "out", silence_ms=1000) as job:
        job.send(data[: len(data) // 2])
        victims = job.await_children("processor", 2)
        for victim in victims:
            os.kill(victim, blow)
        assert job.finish(data[len(data) // 2 :]) == (0, b"", "")
    assert read("out") == output(*DROP, stdin=data)
    assert not any(map(is_running, victims))


def test_a_stalled_input_or_a_suspended_job_is_no_silence():
    with Background(*DROP, "--processors", 1, silence_ms=1000, start_new_session=True) as job:
        assert job.exchange(b"abc\n") == b"ac\n"
        processors = job.children("processor")
        os.kill(processors[0], signal.SIGSTOP)
        job.send(b"def\n")
        os.killpg(job.process.pid, signal.SIGSTOP)
        time.sleep(1.2)
        os.killpg(job.process.pid, signal.SIGCONT)
        assert job.process.stdout.readline() == b"df\n"
        time.sleep(1.2)
        assert job.exchange(b"ghi\n") == b"gi\n"
        assert job.children("processor") == processors


def test_a_processor_that_keeps_dying_fails_the_job():
    write("out", b"old\n")
    killed = []
    with Background(*DROP, "--processors", 1, "-o", "out") as job:
        job.send(b"abc\n")
        while found := job.await_children("processor", besides=killed):
            os.kill(found[0], signal.SIGKILL)
            killed += found
        message = job.await_failure()
    assert len(killed) == 6
    assert f"processor 1 (pid {killed[-1]}) was killed by signal 9" in message
    assert (names(), read("out")) == (["out"], b"old\n")


def test_a_job_goes_on_without_a_processor_that_was_given_up():
    with Background(*DROP, "--processors", 2, "--block-size", 64, silence_ms=2000) as job:
        seen = job.await_children("processor", 2)
        victim = seen[0]
        for _ in range(5):
            os.kill(victim, signal.SIGKILL)
            [victim] = job.await_children("processor", besides=seen)
            seen.append(victim)
        os.kill(victim, signal.SIGKILL)
        assert job.finish(b"abc\n" * 1000) == (0, b"ac\n" * 1000, "")


@pytest.mark.parametrize(
    ("name", "role", "blow", "message"),
    [
        ("pipe", "reader", signal.SIGKILL, "the reader (pid {}) was killed by signal 9"),
        ("tcp", "reader", signal.SIGTERM, "the reader (pid {}) was killed by signal 15"),
        ("one processor", "io", signal.SIGKILL, "the IO process (pid {}) was killed by signal 9"),
        ("one processor", "io", signal.SIGTERM, "the IO process (pid {}) was told to stop"),
    ],
)
def test_nothing_is_published_if_the_process_that_reads_dies(name, role, blow, message):
    write("out", b"old\n")
    with Background(*DROP, *FORKING[name], "-o", "out") as job:
        job.send(numbers(400_000))
        [victim] = job.await_children(role)
        os.kill(victim, blow)
        assert message.format(victim) in job.await_failure()
    assert (names(), read("out")) == (["out"], b"old\n")


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGTERM])
def test_no_process_outlives_the_main_one(layout, blow):
    with Background(*DROP, *layout, "-o", "out") as job:
        job.send(numbers(400_000))
        children = job.children()
        job.process.send_signal(blow)
        # The end of the input must not pass for the end of the job.
        assert job.finish()[0] == -blow
        wait_until(lambda: not any(map(is_running, children)))
    assert children and names() == []


@pytest.mark.skipif(is_sanitized(), reason="sanitizers take memory of their own")
def test_a_slow_consumer_holds_the_input_back(mode):
    sent = 0

    def feed():
        nonlocal sent
        piece = b"abc\n" * 2**18
        while sent < 2**28 and job.process.stdin.write(piece):
            sent += len(piece)

    with Background(*DROP, *mode, "--threads", 2, "--block-size", "64K") as job:
        feeder = threading.Thread(target=lambda: pytest.raises(BrokenPipeError, feed))
        feeder.start()
        wait_until(lambda: sent > 0)
        time.sleep(0.3)
        job.process.kill()
        feeder.join()
    assert sent < 2**25


def test_a_stranger_cannot_use_a_processor():
    with Background(*DROP, "--processors", 1) as job:
        assert job.exchange(b"abc\n") == b"ac\n"
        [processor] = job.children("processor")
        listening = subprocess.run(["ss", "-Hltnp"], capture_output=True, text=True, check=True).stdout
        [(host, port)] = re.findall(rf"(\S+):(\d+) .*pid={processor},", listening)
        assert host == "127.0.0.1"
        assert proc(processor, "cmdline").rstrip("\0") == "linemill processor"
        for message, answer in [
            (frame(HELLO, hello(secret="0" * 64)), b"the secret is wrong"),
            (frame(HELLO, hello(secret="")), b"the secret is wrong"),
            (frame(HELLO, hello(), version=3), b"LMLK\x02\x00"),
            (frame(HELLO, b"", claimed_size=2**40), b""),
            (b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n", b""),
        ]:
            with socket.create_connection((host, port), timeout=60) as stranger:
                stranger.sendall(message[:32] if answer.startswith(b"LMLK") else message)
                assert answer in receive_all(stranger)
        assert job.finish(b"def\n") == (0, b"df\n", "")
