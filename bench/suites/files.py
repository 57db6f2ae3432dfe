"""Splitting, compressed and encoded files, and in-place edits, beside the tools that people use for them."""

from harness import GIB, MIB, Contestant, Input, Row, Target, generated
from peers import derived, race

RARE = "wp-login"


def split(size: int) -> Row:
    commands = {"linemill": "linemill --split 100M $IN -o 'part-{}'", "split": "split -C 100M $IN part-"}
    return race("split", generated("plain", size), commands, 1.7, "cksum part-* | cut -d' ' -f1,2")


def read_rows(log: Input) -> list[Row]:
    def grep(name: str, source: Input, readers: dict[str, str], at_least: float = 1) -> Row:
        peers = {f"{label}, rg": f"{command} | rg {RARE} > out" for label, command in readers.items()}
        return race(name, source, {"linemill": f"linemill --grep {RARE} $IN -o out", **peers}, at_least)

    igzip = {"igzip": "igzip -dc < $IN"}
    zstd = {"zstd": "zstd -dc $IN"}
    utf16 = {
        "linemill": f"linemill --grep {RARE} $IN -o out",
        "rg": f"rg {RARE} $IN > out",
        "iconv, rg": f"iconv -f utf-16 -t utf-8 $IN | rg {RARE} > out",
    }
    return [
        grep("read-gzip", derived(log, "gz", "pigz -c $IN"), igzip, 1.1),
        grep(
            "read-bgzip",
            derived(log, "bgz", "bgzip -@2 -c $IN"),
            {**igzip, "bgzip": "bgzip -@$(nproc) -dc $IN"},
        ),
        grep("read-own-gzip", derived(log, "own.gz", "linemill $IN -o o.gz && cat o.gz"), igzip),
        grep("read-zstd", derived(log, "zst", "zstd -T0 -c $IN"), zstd),
        grep("read-own-zstd", derived(log, "own.zst", "linemill $IN -o o.zst && cat o.zst"), zstd),
        race("read-utf16", derived(log, "utf16", "iconv -f utf-8 -t utf-16 $IN"), utf16, 1),
    ]


def write_rows(log: Input) -> list[Row]:
    def keep(name: str, extension: str, peer: str, at_least: float) -> Row:
        commands = {
            "linemill": f"linemill --keep 1-60 $IN -o out.{extension}",
            f"cut, {peer}": f"cut -c 1-60 $IN | {peer} > out.{extension}",
        }
        return race(f"write-{name}", log, commands, at_least, f"{name} -dc out.{extension}")

    return [keep("gzip", "gz", "pigz", 2), keep("zstd", "zst", "zstd -T0", 1.3)]


def in_place(name: str, source: Input, prepare: str) -> Row:
    """Of the peers only linemill syncs, so each peer is also timed with a sync after it."""
    commands = {
        "linemill": "linemill -F --replace GET FETCH --in-place f*",
        "sed -i, sync": "sed -i s/GET/FETCH/g f* && sync -f .",
        "sd, sync": "sd -F GET FETCH f* && sync -f .",
        "sed -i": "sed -i s/GET/FETCH/g f*",
        "sd": "sd -F GET FETCH f*",
    }
    contestants = [
        Contestant(label, command, "cat f*", prepare=f"{prepare} && sync -f .")
        for label, command in commands.items()
    ]
    return Row(name, source, contestants, [Target(("sed -i, sync", "sd, sync"), "linemill", at_least=1)])


def rows(scale: float) -> list[Row]:
    log = generated("weblog", int(512 * MIB * scale))
    return [
        split(int(4 * GIB * scale)),
        *read_rows(log),
        *write_rows(log),
        in_place("in-place-large", log, "cp $IN f"),
        in_place("in-place-many", log, f"head -n {int(100_000 * scale)} $IN | split -a 4 -l 20 - f"),
    ]
