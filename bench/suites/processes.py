"""The main job in each process mode."""

import os
from pathlib import Path

from harness import GIB, Contestant, Row, Target, generated

JOB = '--drop 2of3 "$IN" -o out'
OVER_LINK = f"python3 -B '{Path(__file__).resolve().parents[1] / 'over_link.py'}'"
# The harness sees only the largest process, and --stats adds them all up.
TOGETHER = """python3 -c 'import json, sys
s = json.load(sys.stdin); print(s["seconds"], round(s["peak_memory"] / 2**20), "MiB together")'"""


def mode(options: str) -> Contestant:
    return Contestant(options or "threads", f"linemill {JOB} {options}")


def over_link(name: str, link: str) -> Contestant:
    return Contestant(name, f"{OVER_LINK} {link} {JOB}", self_timed=True)


def nagle(layout: str, block: int) -> list[Contestant]:
    return [
        Contestant(f"{layout}, Nagle {state}", f'nagle {state} {layout} "$IN" out {block}')
        for state in ("off", "on")
    ]


def rows(scale: float) -> list[Row]:
    plain = generated("plain", int(4 * GIB * scale))
    quarter = generated("plain", int(GIB * scale))
    tcp = "--reader-writer --transport tcp"
    layouts = ["--reader-writer", tcp, "--processors 1", "--processors 3"]
    found = [
        Row(
            "reader and writer",
            plain,
            [
                mode("--reader-writer"),
                mode(tcp),
                Contestant("two-process baseline", 'baselines two-process "$IN" out'),
                mode(""),
            ],
            [Target(("two-process baseline",), "--reader-writer", at_least=4)],
        ),
        Row(
            "processors",
            plain,
            [
                mode("--processors 1"),
                mode("--processors 3"),
                Contestant("pool baseline", 'baselines pool "$IN" out'),
                over_link("--connect, with TLS", "loopback"),
            ],
            [Target(("pool baseline",), "--processors 1", at_least=2.5)],
        ),
        Row(
            "memory",
            plain,
            [
                Contestant(each, f"linemill {JOB} {each} --stats=json 2>&1 | {TOGETHER}", self_timed=True)
                for each in layouts
            ],
        ),
        Row("nagle", quarter, [*nagle("reader-writer", 0), *nagle("processors", 0)]),
    ]
    if os.geteuid() == 0:
        links = [
            over_link("no delay", "0"),
            over_link("10 ms each way", "10"),
            over_link("20 ms each way", "20"),
        ]
        found.append(Row("delay", quarter, links, [Target(("no delay",), "20 ms each way", at_least=0.5)]))
    return found
