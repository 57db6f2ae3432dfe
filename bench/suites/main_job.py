"""Removing the middle third of each line."""

from harness import GIB, Contestant, Row, Target, generated

JOB = 'linemill --drop 2of3 "$IN"'
AWK = """mawk '{ t = int(length($0) / 3); print substr($0, 1, t) substr($0, 2 * t + 1) }' "$IN" > out"""
# Lines of 10 to 63 characters and an LF keep this share of their bytes.
OUTPUT_SHARE = 1 - sum(n // 3 for n in range(10, 64)) / sum(n + 1 for n in range(10, 64))


def rows(scale: float) -> list[Row]:
    size = int(4 * GIB * scale)
    plain = generated("plain", size)
    ours = Contestant("linemill", f"{JOB} -o out")
    shapes = ["tiny", "wide", "crlf", "chinese", "accented"]
    ten_times = " ".join(['"$IN"'] * 10)
    return [
        Row(
            "against the floor",
            plain,
            [
                ours,
                Contestant("I/O floor", f'baselines floor "$IN" out {OUTPUT_SHARE}', result=None),
                Contestant("as a lambda", 'own_step "$IN" out'),
                Contestant("pool baseline", 'baselines pool "$IN" out'),
            ],
            [
                Target(("pool baseline",), "linemill", at_least=6),
                Target(("linemill",), "I/O floor", at_most=1.4),
                Target(("as a lambda",), "linemill", at_most=1.5),
            ],
        ),
        Row(
            "usual ways",
            plain,
            [
                ours,
                Contestant("two-process baseline", 'baselines two-process "$IN" out', most_rounds=3),
                Contestant("getline + memmove", 'baselines memmove "$IN" out', most_rounds=1),
                Contestant("getline + substr", 'baselines substr "$IN" out', most_rounds=1),
                Contestant("mawk", AWK, most_rounds=1),
            ],
        ),
        Row(
            "line shapes",
            None,
            [
                Contestant(shape, f"{JOB} -o out", result=None, input=generated(shape, size))
                for shape in ["plain", *shapes]
            ],
            [Target((shape,), "plain", at_most=3) for shape in shapes],
        ),
        Row(
            "lists and streams",
            plain,
            [
                Contestant(name, command, result=None)
                for name, command in {
                    "--drop 2of3": f"{JOB} -o out",
                    "--drop 3of5": 'linemill --drop 3of5 "$IN" -o out',
                    "--keep 1-20,r5-r1": 'linemill --keep 1-20,r5-r1 "$IN" -o out',
                    "to a redirect": f"{JOB} > out",
                    "from a pipe": 'cat "$IN" | linemill --drop 2of3 -o out',
                    "to /dev/null": f"{JOB} > /dev/null",
                    "ten times to /dev/null": f"linemill --drop 2of3 {ten_times} > /dev/null",
                }.items()
            ],
        ),
        Row(
            "block sizes",
            plain,
            [
                Contestant(block, f"{JOB} --block-size {block} -o out")
                for block in ["512K", "16K", "64K", "256K", "1M", "4M", "16M"]
            ],
        ),
    ]
