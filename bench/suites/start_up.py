"""Jobs on 1 KB, whose time is all start-up. Each figure is hyperfine's median of many runs."""

from harness import Contestant, Input, Margin, Row, Target

INPUT = Input("start-up.csv", """echo id,city,amount; seq -f '%g,Lisbon,12.50' 1000 1055""")
OURS = ("linemill", "linemill -o")
# ldd names the very libraries that this build of the command loads.
BUILD_EMPTY_MAIN = """echo 'int main() {}' | c++ -O3 -x c++ - -x none -o empty -Wl,--no-as-needed \
$(ldd "$(command -v linemill)" | awk '$2 == "=>" { print $3 }')"""


def timed(command: str, stdout: str = "./out") -> str:
    hyperfine = f"hyperfine -N --warmup 5 --runs 50 --style none --export-csv times --output {stdout}"
    median = "awk -F, 'END { print $(NF - 4) }' times"
    return f'{hyperfine} --prepare "rm -f out" "{command}" 2>/dev/null && {median}'


def row(name: str, steps: str, peer: str) -> Row:
    job = f"linemill {steps} '$IN'"
    return Row(
        name,
        INPUT,
        [
            Contestant(
                "empty main", timed("./empty"), result=None, prepare=BUILD_EMPTY_MAIN, self_timed=True
            ),
            Contestant("linemill", timed(job), self_timed=True),
            Contestant("linemill -o", timed(f"{job} -o out", stdout="null"), self_timed=True),
            # One yardstick for every row: ripgrep's cheapest search.
            Contestant("ripgrep", timed("rg 105 '$IN'"), result=None, self_timed=True),
            Contestant(peer.split()[0], timed(f"{peer} '$IN'"), self_timed=True),
        ],
        [Target((ours,), "ripgrep", at_most=4) for ours in OURS],
        [Margin(ours, "empty main", at_most=0.002) for ours in OURS],
    )


def rows(scale: float) -> list[Row]:
    return [
        row("copy", "", "cat"),
        row("grep", "--plain --grep '10[0-9]5,'", "grep '10[0-9]5,'"),
        row("fields", "--fields id,amount", "cut -d, -f1,3"),
    ]
