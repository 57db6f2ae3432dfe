"""A file for each key, with few keys and with more than a process may have open."""

from harness import MIB, Contestant, Input, Row, Target, generated

# Every file's name and bytes, without a process for each.
RESULT = "find . -name 'k-*' -print0 | LC_ALL=C sort -z | xargs -0 cksum"

ALL_OPEN = r"""mawk -F '\t' 'NR == 1 { header = $0; next }
    !($4 in files) { files[$4] = "k-" $4 ".tsv"; print header > files[$4] }
    { print > files[$4] }' $IN"""

# mawk cannot keep 100,000 files open, and searches those that it has one by one.
ONE_OPEN = r"""tail -n +2 $IN | LC_ALL=C sort -s -S 1G -t $'\t' -k 3,3 |
    mawk -F '\t' -v header="$(head -n 1 $IN)" '
        $3 != key { close(file); key = $3; file = "k-" key ".tsv"; print header > file }
        { print > file }'"""


def row(name: str, source: Input, column: str, peers: dict[str, str]) -> Row:
    peers = {
        **peers,
        "qsv": rf"QSV_SKIP_FORMAT_CHECK=1 qsv partition -d '\t' --filename 'k-{{}}.tsv' {column} . $IN",
    }
    commands = {"linemill": f"linemill --tsv --split-by {column} $IN -o 'k-{{}}.tsv'", **peers}
    contestants = [Contestant(label, command, RESULT) for label, command in commands.items()]
    return Row(name, source, contestants, [Target(tuple(peers), "linemill", at_least=1)])


def rows(scale: float) -> list[Row]:
    orders = generated("tsv", int(512 * MIB * scale))
    keys = max(1, int(100_000 * scale))
    fewer_customers = Input(
        f"{orders.name}.{keys}-customers",
        rf"""mawk -F '\t' -v OFS='\t' 'NR > 1 {{ $3 = "c" substr($3, 2) % {keys} }} 1' $IN""",
        orders,
    )
    return [
        row("500-keys", orders, "city", {"mawk": ALL_OPEN}),
        row("100000-keys", fewer_customers, "customer", {"sort, mawk": ONE_OPEN}),
    ]
