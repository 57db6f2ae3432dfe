"""linemill::Output and linemill::Log beside their peers, and what each way of writing costs."""

from harness import Contestant, Row, Target


def integer_lines(count: int) -> Row:
    ways = {
        "Output::line": "line",
        "Output::line, background": "background",
        "Output::print": "print",
        "Output::print, {:d}": "print_spec",
        "to_chars into a buffer": "to_chars",
        "fmt::output_file": "fmt",
        "ofstream": "ofstream",
        "fprintf": "fprintf",
    }
    contestants = [
        Contestant(name, f"write_lines {way} {count} out", self_timed=True) for name, way in ways.items()
    ]
    return Row("integers", None, contestants, [Target(("fmt::output_file",), "Output::line", at_least=3)])


def cost(count: int) -> Row:
    """The calls are counted in a run of their own, since strace slows each one."""
    contestants = []
    for place, path in {"none": "/dev/null", "file": "out", "terminal": "pty"}.items():
        for name, way in {"buffered": "when_full", "line by line": "each_call"}.items():
            run = f"write_lines {way} {count} {path}"
            counted = f"../calls-{count}-{way}-{place}"
            total = "awk '$NF == \"total\" { print $4 }' trace"
            contestants.append(
                Contestant(
                    f"{place}, {name}",
                    f'echo "$({run}), $(cat {counted}) system calls"',
                    result="cat out" if place == "file" else None,
                    prepare=f"[ {counted} -nt $(command -v write_lines) ] || "
                    f"{{ strace -c -o trace {run} > /dev/null && {total} > {counted} && rm -f out; }}",
                    self_timed=True,
                )
            )
    return Row("cost", None, contestants)


def logger(way: str, mode: int | str, count: int, compared: bool = True) -> Contestant:
    messages = "sed 's/.* block /block /' out" + (" | sort" if mode not in (1, "latency") else "")
    return Contestant(way, f"write_log {way} {mode} {count}", messages if compared else None, self_timed=True)


def log_rate(threads: int, count: int) -> Row:
    peers = ("spdlog-mt", "spdlog-async", *(["spdlog-st"] if threads == 1 else []))
    contestants = [logger(way, threads, count) for way in ("info", *peers)]
    return Row(f"log-threads-{threads}", None, contestants, [Target(peers, "info", at_least=2)])


def log_call(count: int) -> Row:
    ways = ("info", "debug", "error", "spdlog-st", "spdlog-async")
    return Row("log-call", None, [logger(way, "latency", count, compared=way != "debug") for way in ways])


def rows(scale: float) -> list[Row]:
    return [
        integer_lines(int(10_000_000 * scale)),
        cost(int(100_000 * scale)),
        log_rate(1, int(2_000_000 * scale)),
        log_rate(4, int(1_000_000 * scale)),
        log_call(int(200_000 * scale)),
    ]
