"""The ways to run one job that must not change its result. A new mode or input kind is a row here."""

import os
from dataclasses import dataclass

from processes import connect_to_shared_servers
from storage import store_somehow
from support import cpu_levels, io_modes, read, run, write

BLOCK_SIZES = [1, 2, 3, 7, 63, 64, 65, 500, 4096, 256 * 1024]
THREADS = [1, 2, 3, 8]
INPUT_KINDS = ["file", "pipe", "redirect"]
OUTPUT_KINDS = ["pipe", "file"]
# Further options, of which one list is chosen. all_modes() adds the one that needs servers.
MODES = [
    [],
    [],
    [],
    ["--reader-writer"],
    ["--reader-writer", "--transport", "tcp"],
    ["--processors", "1"],
    ["--processors", "3"],
    *(["--io", mode] for mode in io_modes() if mode != "read"),
]
# Small blocks are for small inputs, to keep the tests quick.
MOST_BLOCKS = 600


@dataclass
class Outcome:
    status: int
    output: bytes | None  # None if the job went to a file and published nothing
    message: str
    strategy: str  # for a failing test's report


def all_modes():
    return [*MODES, connect_to_shared_servers()]


def run_somehow(random, arguments, inputs, suffix="", modes=None):
    """Runs the job on `inputs`, a list of file contents, under a strategy drawn from `random`.

    The files are named in0, in1... plus `suffix`. The last may come through standard input instead,
    and then is "standard input" in messages. Some are stored compressed, or as UTF-16.
    """
    size = sum(map(len, inputs))
    block = random.choice([each for each in BLOCK_SIZES if each * MOST_BLOCKS >= size] or BLOCK_SIZES[-1:])
    ways, inputs = zip(*(store_somehow(random, data) for data in inputs), strict=True)
    mode = random.choice(modes or all_modes())
    options = ["--block-size", block, "--threads", random.choice(THREADS), *mode]
    files = [write(f"in{i}{suffix}", data) for i, data in enumerate(inputs)]
    input_kind, output_kind = random.choice(INPUT_KINDS), random.choice(OUTPUT_KINDS)
    if output_kind == "file":
        options += ["-o", "out"]
    level = random.choice(cpu_levels())

    with open(files[-1], "rb") as last:
        stdin = {"file": b"", "pipe": inputs[-1], "redirect": last}[input_kind]
        named = files if input_kind == "file" else [*files[:-1], "-"]
        result = run(*arguments, *options, *named, stdin=stdin, env={"LINEMILL_CPU": level})

    produced = result.stdout if output_kind == "pipe" else None
    if os.path.exists("out"):
        produced = read("out")
        os.remove("out")
    strategy = f"{arguments} {options} stored {ways} from a {input_kind} at {level}"
    return Outcome(result.returncode, produced, result.stderr.decode(errors="replace"), strategy)
