"""Runs the benchmark rows. Each module in suites/ gives its own, through `rows(scale)`."""

import argparse
import importlib
import re
import sys
from pathlib import Path

from chart import CHARTED, draw
from harness import Bench, Row, report_ranking

BENCH = Path(__file__).resolve().parent
BUILD = BENCH.parent / "build"


def all_rows(scale: float) -> dict[str, Row]:
    return {
        f"{path.stem}/{row.name}": row
        for path in sorted((BENCH / "suites").glob("[a-z]*.py"))
        for row in importlib.import_module(f"suites.{path.stem}").rows(scale)
    }


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/run", description="Times linemill beside its peers.")
    parser.add_argument("pattern", nargs="?", default="", help="a regex that picks rows by SUITE/ROW")
    parser.add_argument("--list", action="store_true", help="name the rows and stop")
    parser.add_argument("--rounds", type=int, default=5, help="runs of each contestant (5)")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the size of every input (1)")
    parser.add_argument("--folder", type=Path, default=BUILD / "data", help="for inputs and outputs")
    parser.add_argument("--peers", type=Path, default=BUILD / "peers", help="a prefix with newer peers")
    parser.add_argument("--chart", type=Path, help="also run the README's rows, and draw them in this SVG")
    options = parser.parse_args()

    def is_wanted(name: str) -> bool:
        if options.chart and (name in CHARTED or not options.pattern):
            return name in CHARTED
        return re.search(options.pattern, name) is not None

    chosen = {name: row for name, row in all_rows(options.scale).items() if is_wanted(name)}
    if not chosen:
        parser.error("no row matches; see --list")
    if options.list:
        print("\n".join(chosen))
        return 0
    built = BUILD / "bench"
    programs = [built, built / "bench", built / "bench" / "programs", options.peers.resolve() / "bin"]
    bench = Bench(options.folder.resolve(), programs, options.rounds)
    agreed = [bench.run(name, row) for name, row in chosen.items()]
    if len(bench.standings) > 1:
        report_ranking(bench.standings)
    if options.chart:
        options.chart.write_text(draw(bench.standings))
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
