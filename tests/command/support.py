"""Ways to run the command. Every test starts in an empty folder, with `linemill` on the PATH."""

import functools
import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

TIMEOUT = 120
DATA = Path(__file__).parents[1] / "data"


def run(*arguments, stdin=b"", env=None, **options):
    """Runs linemill. `stdin` is bytes for a pipe, or an open file."""
    feed = {"input": stdin} if isinstance(stdin, bytes) else {"stdin": stdin}
    command = ["linemill", *(each if isinstance(each, bytes) else str(each) for each in arguments)]
    environment = {**os.environ, **(env or {})}
    return subprocess.run(command, capture_output=True, timeout=TIMEOUT, env=environment, **feed, **options)


def output(*arguments, **options):
    """The stdout of a run that must succeed silently."""
    result = run(*arguments, **options)
    assert (result.returncode, result.stderr) == (0, b"")
    return result.stdout


def error(*arguments, status=1, **options):
    """The one-line message of a run that must fail."""
    result = run(*arguments, **options)
    assert result.returncode == status, result.stderr
    assert result.stderr.startswith(b"linemill: ") and result.stderr.count(b"\n") == 1, result.stderr
    return result.stderr.decode(errors="replace")


def shell(script):
    """The stdout of a bash script that must succeed."""
    result = subprocess.run(
        ["bash", "-c", script], stdin=subprocess.DEVNULL, capture_output=True, timeout=TIMEOUT
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


def write(name, data):
    Path(name).write_bytes(data)
    return name


def read(name):
    return Path(name).read_bytes()


def names(folder="."):
    """Hidden ones included."""
    return sorted(os.listdir(folder))


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@functools.cache
def cpu_levels():
    return output("--version").decode().split("(of ")[1].split(")")[0].split(", ")


@functools.cache
def io_modes():
    """Containers often forbid io_uring, and some file systems have no direct I/O."""
    with tempfile.TemporaryDirectory() as folder:
        refusal = run("--io", "uring", write(f"{folder}/probe", b"x")).stderr
    return ["read", "mmap"] if b"use --io read" in refusal else ["read", "mmap", "uring"]


def seeds(usual):
    """Fewer under the sanitizers, where each process takes long to start."""
    return range(int(os.environ.get("LINEMILL_SEEDS", usual // 3 if is_sanitized() else usual)))


@functools.cache
def is_sanitized():
    return "-fsanitize" in (Path(os.environ["LINEMILL_BUILD"]) / "CMakeCache.txt").read_text()


def options_in_help():
    """Every step and option, in its long and its short form."""
    found = re.findall(r"^  (?:(-\w), )?(--[a-z-]+)", output("--help").decode(), re.MULTILINE)
    return {name for pair in found for name in pair if name}
