"""What checkpoints cost on top of --sync, and what shards cost on top of one run."""

from harness import GIB, MIB, Contestant, Input, Row, Target, generated

SHARDS = 8


def resuming(name: str, source: Input, job: str, result: str = "cat out*") -> Row:
    contestants = [Contestant(way, f'linemill {job} {way} "$IN"', result) for way in ("--sync", "--resume")]
    return Row(f"resume {name}", source, contestants, [Target(("--resume",), "--sync", at_most=1.1)])


def cpu_seconds(command: str) -> str:
    return f"TIMEFORMAT='%U %S'; {{ time {{ {command}; }} }} 2>&1 | awk '{{ print $1 + $2 }}'"


def sharding(name: str, source: Input, steps: str, at_most: float | None = None) -> Row:
    """The figures are seconds of CPU."""
    job = f'linemill {steps} "$IN"'
    shards = f"for k in $(seq {SHARDS}); do {job} --shard $k/{SHARDS} -o d; done"
    contestants = [
        Contestant("one run", cpu_seconds(f"{job} -o out"), self_timed=True),
        Contestant("shards", cpu_seconds(shards), "linemill merge d", self_timed=True),
        Contestant("merge", cpu_seconds("linemill merge d -o out"), prepare=shards, self_timed=True),
    ]
    targets = [Target(("shards",), "one run", at_most=at_most)] if at_most else []
    return Row(f"shards {name}", source, contestants, targets)


def rows(scale: float) -> list[Row]:
    plain = generated("plain", int(4 * GIB * scale))
    log = generated("weblog", int(2 * GIB * scale))
    table = generated("csv", int(512 * MIB * scale))
    packed = Input(f"{log.name}.gz", 'igzip -c "$IN"', log)
    return [
        resuming("plain", plain, "--drop 2of3 -o out"),
        resuming("split", plain, "--drop 2of3 --split 300M -o 'out{}'"),
        resuming("to zstd", log, "-o out.zst"),
        resuming("from gzip", packed, "--keep 1-60 -o out"),
        resuming("split-by", log, "--split-by 9 -o 'out{}'"),
        sharding("main job", plain, "--drop 2of3", 1.15),
        sharding("grep", log, "--grep ' 50[0-9] '", 1.15),
        sharding("count-by", log, "--count-by 1"),
        sharding("csv", table, "--csv --fields 1,3,5"),
    ]
