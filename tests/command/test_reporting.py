"""Arguments, messages, progress and statistics."""

import json
import os
import pty
import select
import subprocess

import pytest
from support import error, output, run, write


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--no-such", "unknown option --no-such"),
        ("--kee 1", "unknown option --kee"),
        ("-x", "unknown option -x"),
        ("--keep", "--keep needs LIST"),
        ("-o", "-o needs FILE"),
        ("--bytes=1", "--bytes takes no value"),
        ("--threads 0", "--threads '0'"),
        ("--memory lots", "--memory 'lots'"),
        ("--max-line 3G", "--max-line"),
        ("--eol crlf", "choose from lf, cr, nul"),
        ("-o a -o b", "one output"),
    ],
)
def test_a_wrong_command_has_status_two(arguments, message):
    assert message in error(*arguments.split(), status=2)


def test_options_go_anywhere_and_values_may_begin_with_a_dash():
    write("a", b"12345\n")
    write("-b", b"abcde\n")
    assert output("a", "--keep", "-3", "--drop=1", "--", "-b") == b"23\nbc\n"


def test_help_begins_with_examples():
    assert output("--help").startswith(b"Examples:\n  linemill ")


def test_a_file_name_cannot_drive_the_terminal():
    assert "a\\nb\\x1b[31m" in error("a\nb\x1b[31m")


def test_stats_count_records_and_bytes():
    stats = json.loads(run("--drop", "2of3", "--stats=json", stdin=b"abc\r\ndefghi").stderr)
    assert [stats[key] for key in ("records_in", "records_out", "bytes_in", "bytes_out")] == [2, 2, 11, 8]
    assert all(
        stats[key] > 0 for key in ("seconds", "peak_memory", "reading", "in_steps", "in_turns", "writing")
    )
    assert b"2 in, 2 out" in run("--stats", stdin=b"a\nb\n").stderr


def test_requested_progress_ends_at_100_percent():
    assert b"100%" in run("--progress", stdin=b"a\n").stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("options", "shown"), [(["-o", "out"], True), (["-o", "out", "--quiet"], False), ([], False)]
)
def test_progress_shows_on_a_terminal_that_the_data_does_not_go_to(options, shown):
    ours, theirs = pty.openpty()
    with subprocess.Popen(["linemill", *options], stdin=subprocess.PIPE, stdout=theirs, stderr=theirs):
        ready = select.select([ours], [], [], 60 if shown else 0.3)[0]
        screen = os.read(ours, 1000) if ready else b""
    os.close(ours)
    os.close(theirs)
    assert (b"/s" in screen) == shown
