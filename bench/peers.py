"""Rows that set one linemill command beside its peers."""

from harness import Contestant, Input, Row, Target

STATS = '--stats=json 2> "$STATS"'


def race(
    name: str,
    source: Input,
    commands: dict[str, str],
    at_least: float = 1,
    result: str | None = "cat out",
    prepare: str | None = None,
) -> Row:
    """The first command is linemill's, and its target is against the fastest of the others."""
    ours, *peers = commands
    contestants = [Contestant(label, each, result, prepare=prepare) for label, each in commands.items()]
    return Row(name, source, contestants, [Target(tuple(peers), ours, at_least=at_least)])


def row(
    name: str,
    source: Input,
    ours: str,
    peers: dict[str, str],
    at_least: float = 1,
    result: str | None = "cat out",
    prepare: str | None = None,
) -> Row:
    """From one file into another. Each peer writes to stdout, except DuckDB, which is faster without."""
    commands = {"linemill": f'linemill {ours} "$IN" -o out {STATS}'}
    commands |= {peer: each if peer == "DuckDB" else f"{each} > out" for peer, each in peers.items()}
    return race(name, source, commands, at_least, result, prepare)


def duckdb(query: str, options: str) -> str:
    return f"""duckdb -c "COPY ({query}) TO 'out' (FORMAT {options})" """


def derived(source: Input, extension: str, command: str) -> Input:
    return Input(f"{source.name}.{extension}", command, source)
