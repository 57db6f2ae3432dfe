"""Runs the contestants of a row in turn, compares their outputs, and reports medians and ratios."""

import json
import mmap
import os
import shutil
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

MIB = 1 << 20
GIB = 1 << 30


@dataclass(frozen=True)
class Input:
    """A file that is made once and kept. `command` writes it to stdout, and may read `source` as $IN."""

    name: str
    command: str
    source: "Input | None" = None


def generated(kind: str, size: int) -> Input:
    """Seeded text of one of the kinds in generate.cpp."""
    return Input(f"{kind}-{size}.txt", f"generate {kind} {size}")


@dataclass(frozen=True)
class Contestant:
    """A bash command that runs in an empty folder, with the row's input in $IN.

    It may leave the output of --stats=json in $STATS, for the ranking.
    """

    name: str
    command: str
    # Prints the bytes that all of the row's contestants must agree on. None: not compared.
    result: str | None = "cat out"
    # Takes the place of the row's input.
    input: Input | None = None
    # Runs first, untimed.
    prepare: str | None = None
    # The command times itself: its stdout is the seconds, then any remark for the table.
    self_timed: bool = False
    # A limit on the rounds, for one that takes minutes.
    most_rounds: int | None = None


@dataclass(frozen=True)
class Target:
    """The time of the fastest of `slow`, over the time of `fast`, should be within the bounds."""

    slow: tuple[str, ...]
    fast: str
    at_least: float | None = None
    at_most: float | None = None


@dataclass(frozen=True)
class Margin:
    """`slow` should take at most so many seconds more than `fast`."""

    slow: str
    fast: str
    at_most: float


@dataclass(frozen=True)
class Row:
    """One job. The table gives each contestant's time over the first one's."""

    name: str
    input: Input | None
    contestants: list[Contestant]
    targets: list[Target] = field(default_factory=list)
    margins: list[Margin] = field(default_factory=list)


@dataclass
class Measurement:
    seconds: list[float] = field(default_factory=list)
    peak_memory: int = 0
    output_bytes: int = 0
    digest: str | None = None
    remark: str = ""
    serial_shares: list[float] = field(default_factory=list)


@dataclass(frozen=True, order=True)
class Standing:
    """How linemill did against the best peer of one row."""

    ratio: float
    row: str
    seconds: float
    peer: str
    serial_share: float | None


class Bench:
    def __init__(self, folder: Path, programs: list[Path], rounds: int) -> None:
        self.folder = folder
        self.scratch = folder / "scratch"
        self.rounds = rounds
        path = os.pathsep.join([*map(str, programs), os.environ["PATH"]])
        self.stats = folder / "stats"
        self.environment = {**os.environ, "LC_ALL": "C", "PATH": path, "STATS": str(self.stats)}
        self.standings: list[Standing] = []

    def shell(self, command: str, source: Input | None, wrapper: tuple[str, ...] = ()) -> str:
        environment = {**self.environment, "IN": str(self.make(source)) if source else ""}
        arguments = [*wrapper, "bash", "-o", "pipefail", "-c", command]
        return subprocess.run(
            arguments, cwd=self.scratch, env=environment, stdout=subprocess.PIPE, text=True, check=True
        ).stdout

    def make(self, wanted: Input) -> Path:
        path = self.folder / wanted.name
        if not path.exists():
            self.shell(f"{{ {wanted.command}; }} > ../partial && sync ../partial", wanted.source)
            (self.folder / "partial").rename(path)
        return path

    def empty_scratch(self) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)
        self.scratch.mkdir(parents=True)

    def run_once(self, contestant: Contestant, source: Input | None, into: Measurement) -> None:
        self.empty_scratch()
        if source and not into.seconds:
            self.shell('cat "$IN" > /dev/null', source)
        if contestant.prepare:
            self.shell(contestant.prepare, source)
        touch_memory(into.output_bytes if into.seconds else self.make(source).stat().st_size if source else 0)
        memory_file = self.folder / "memory"
        self.stats.unlink(missing_ok=True)
        start = time.perf_counter()
        printed = self.shell(contestant.command, source, ("/usr/bin/time", "-f%M", f"-o{memory_file}"))
        seconds = time.perf_counter() - start
        if contestant.self_timed:
            figure, _, into.remark = printed.strip().partition(" ")
            seconds = float(figure)
        into.seconds.append(seconds)
        into.peak_memory = max(into.peak_memory, int(memory_file.read_text()) * 1024)
        if self.stats.exists():
            into.serial_shares.append(serial_share(self.stats))
        into.output_bytes = sum(path.stat().st_size for path in self.scratch.iterdir())
        if contestant.result and into.digest is None:
            into.digest = self.shell(f"{{ {contestant.result}; }} | cksum", source)

    def run(self, name: str, row: Row) -> bool:
        """Prints the row's table, and says whether the outputs agreed."""
        measured = {contestant.name: Measurement() for contestant in row.contestants}
        for done in range(self.rounds):
            for contestant in row.contestants:
                if contestant.most_rounds is None or done < contestant.most_rounds:
                    self.run_once(contestant, contestant.input or row.input, measured[contestant.name])
        self.empty_scratch()
        report(row, measured)
        self.standings += [standing(name, each, measured) for each in row.targets[:1] if each.at_least]
        digests = {label: each.digest for label, each in measured.items() if each.digest}
        agreed = len(set(digests.values())) <= 1
        if not agreed:
            print(f"{row.name}: THE OUTPUTS DIFFER: {digests}", file=sys.stderr)
        return agreed


def touch_memory(size: int) -> None:
    """A virtual machine gives idle pages back to its host, and the next write to them is slow."""
    with mmap.mmap(-1, size + size // 4 + 256 * MIB, flags=mmap.MAP_PRIVATE) as memory:
        memory.madvise(mmap.MADV_HUGEPAGE)
        for offset in range(0, len(memory), 2 * MIB):
            memory[offset] = 1


def serial_share(stats_file: Path) -> float:
    """The part of the work that is done in input order, which more cores cannot speed up."""
    stats = json.loads(stats_file.read_text().splitlines()[-1])
    return float(stats["in_turns"] / max(stats["reading"] + stats["in_steps"] + stats["writing"], 1e-9))


def standing(name: str, target: Target, measured: dict[str, Measurement]) -> Standing:
    ours = measured[target.fast]
    peer_seconds, peer = min((statistics.median(measured[each].seconds), each) for each in target.slow)
    seconds = statistics.median(ours.seconds)
    share = statistics.median(ours.serial_shares) if ours.serial_shares else None
    return Standing(peer_seconds / seconds, name, seconds, peer, share)


def report_ranking(standings: list[Standing]) -> None:
    print("\n## Ranking, from the worst\n")
    print("| Row | Seconds | Best peer | Ratio | Serial share |\n|---|--:|---|--:|--:|")
    for each in sorted(standings):
        share = "" if each.serial_share is None else f"{each.serial_share:.0%}"
        print(f"| {each.row} | {each.seconds:.3g} | {each.peer} | {each.ratio:.2f} | {share} |")


def report(row: Row, measured: dict[str, Measurement]) -> None:
    medians = {name: statistics.median(each.seconds) for name, each in measured.items()}
    first = medians[row.contestants[0].name]
    print(f"\n## {row.name}\n")
    print("| Contestant | Median s | Range s | Ratio | Peak MiB | |\n|---|--:|--:|--:|--:|---|")
    for name, each in measured.items():
        spread = f"{min(each.seconds):.4g} to {max(each.seconds):.4g}"
        cells = [name, f"{medians[name]:.4g}", spread, f"{medians[name] / first:.2f}"]
        print("|", " | ".join([*cells, f"{each.peak_memory / MIB:.1f}", each.remark]), "|")
    for target in row.targets:
        slow = min(target.slow, key=lambda name: medians[name])
        ratio = medians[slow] / medians[target.fast]
        met = (target.at_least or 0) <= ratio <= (target.at_most or ratio)
        bound = f"at least {target.at_least}" if target.at_least else f"at most {target.at_most}"
        print(f"{slow} / {target.fast} = {ratio:.2f}, target {bound}: {'met' if met else 'MISSED'}")
    for margin in row.margins:
        more = medians[margin.slow] - medians[margin.fast]
        verdict = "met" if more <= margin.at_most else "MISSED"
        print(f"{margin.slow} - {margin.fast} = {more:.2g} s, target at most {margin.at_most}: {verdict}")
    sys.stdout.flush()
