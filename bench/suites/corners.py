"""Every step, format, and kind of input and output, each beside its best peers.

The inputs are 100 MB, of kinds that no other suite uses: `--scale 0.00001` makes them 1 KB, and
`--scale 10` 1 GB.
"""

from shlex import quote

from harness import Input, Row, generated
from peers import STATS, derived, duckdb, race, row

BY_COUNT = "sort -t$'\\t' -k2,2nr -k1,1"
RARE = "quiz"
MOST_FILES = 10_000


def ripgrep(*arguments: str) -> dict[str, str]:
    return {"ripgrep": f"{{ rg {' '.join(map(quote, arguments))} $IN || (($? == 1)); }}"}


def grep(name: str, source: Input, pattern: str, *flags: str) -> Row:
    ours = f"{' '.join(flags)} --grep {quote(pattern)}"
    return row(f"grep-{name}", source, ours, ripgrep(*flags, pattern))


def replace(name: str, source: Input, pattern: str, text: str) -> Row:
    ours = f"--replace {quote(pattern)} {quote(text)}"
    return row(f"replace-{name}", source, ours, ripgrep("--passthru", pattern, "-r", text))


def pattern_rows(short: Input, long: Input, world: Input) -> list[Row]:
    entries = "generate words 200000 2 | grep -E '.{12}' > list"
    return [
        grep("short", short, RARE),
        grep("long", long, RARE),
        grep("anchored", short, "^[a-f].*s$"),
        grep("gaps", long, "the.*an.*no.*yo.*, 7"),
        grep("classes", long, r"[A-Z]\w+ \w+ \w+, \d{4}"),
        grep("words", long, r"\b(cat|dog|hen|owl)s?\b"),
        grep("any-case", world, "ΣΟΦ|мир", "-i"),
        grep("unicode", world, r"\w{10}\s\w{10}\s"),
        grep("script", world, r"\p{Greek}{9}\.$"),
        row("grep-out", world, "--grep-out 🙂", ripgrep("-v", "🙂")),
        row("grep-file", long, "--grep-file list", ripgrep("-F", "-f", "list"), prepare=entries),
        replace("literal", short, "e", "EE"),
        replace("groups", long, r"(\w+), (\d+)", "$2 $1"),
        replace("rare", world, r"\w{10}\s\w{10}\s\w{10}", "_"),
        row("extract", world, r"--extract '^(\d+): (\w+)' '$2'", ripgrep("-o", r"^(\d+): (\w+)", "-r", "$2")),
    ]


def text_rows(short: Input, long: Input, world: Input) -> list[Row]:
    padded = derived(short, "padded", "sed 's/^e/  /; s/t$/\t/' $IN")
    return [
        row("copy", long, "", {"cat": "cat $IN"}),
        row("keep-short", short, "--keep 2-5", {"cut": "cut -c 2-5 $IN"}),
        row("keep-unicode", world, "--keep 1-30", ripgrep("-o", "^.{1,30}")),
        row("drop-long", long, "--drop 10-50", {"cut": "cut --complement -c 10-50 $IN"}),
        row("tr", long, "--tr a-z n-za-m", {"tr": "tr a-z n-za-m < $IN"}),
        row("tr-unicode", world, "--tr ά α", ripgrep("--passthru", "ά", "-r", "α")),
        row("delete", short, "--delete aeiou", {"tr": "tr -d aeiou < $IN"}),
        row("trim", padded, "--trim", ripgrep("--passthru", "^[ \t]+|[ \t]+$", "-r", "")),
        row("to-eol", world, "--to-eol crlf", {"mawk": r"mawk -v 'ORS=\r\n' 1 $IN"}),
        row("lines", short, "--lines 3-", {"tail": "tail -n +3 $IN"}),
        row("head", world, "--head 500000", {"head": "head -n 500000 $IN"}),
        row("number", short, "--number", ripgrep("-n", "--field-match-separator", r"\t", "")),
        row("sample", short, "--sample 0.1", {"mawk": "mawk 'rand() < 0.1' $IN"}, result=None),
        row("unique", world, "--unique", {"tsv-uniq": "tsv-uniq $IN"}),
        row("count-short", short, "--count", {"wc": "wc -l < $IN"}),
        row("count-long", long, "--count", {"wc": "wc -l < $IN"}),
        row("fields-blanks", world, "--fields 3,1", {"tsv-select": "tsv-select -d ' ' -f 3,1 $IN"}),
        row("fields-string", world, "-d ': ' --fields 2", {"hck": "hck -L -d ': ' -f 2 $IN"}),
    ]


def table_rows(csv: Input, tsv: Input) -> list[Row]:
    names = "tail -n +2 $IN | cut -f 2 | sed -n '1~50p' > list"
    return [
        row("tsv-fields", tsv, "--fields 2,4,20", {"hck": "hck -L -d $'\\t' -f 2,4,20 $IN"}),
        row("tsv-drop", tsv, "--drop-fields 5", {"tsv-select": "tsv-select -e 5 $IN"}),
        row("tsv-where", tsv, "--where 'score<100'", {"tsv-filter": "tsv-filter -H --lt score:100 $IN"}),
        row(
            "tsv-where-in",
            tsv,
            "--where-in name list",
            {"mawk": r"mawk -F '\t' 'NR == FNR { set[$0]; next } FNR == 1 || $2 in set' list $IN"},
            prepare=names,
        ),
        row("tsv-unique-by", tsv, "--unique-by name", {"tsv-uniq": "tsv-uniq -H -f name $IN"}),
        row(
            "tsv-count-by",
            tsv,
            "--no-header --count-by 3",
            {"tsv-summarize": f"tsv-summarize -g 3 --count $IN | {BY_COUNT}"},
        ),
        row("tsv-to-csv", tsv, "--to csv", {"qsv": r"qsv fmt -d '\t' < $IN"}),
        row("csv-fields", csv, "--fields q7,comment,id", {"qsv": "qsv select q7,comment,id $IN"}),
        row("csv-count", csv, "--count", {"qsv": "qsv count $IN"}),
        row(
            "csv-search",
            csv,
            "--where 'name~^[а-д]'",
            {"qsv": "{ qsv search -u -s name '^[а-д]' $IN || (($? == 1)); }"},
        ),
        row(
            "csv-in", csv, "--in region --replace e E", {"qsv": "qsv replace -q --not-one -s region e E $IN"}
        ),
        row("csv-to-tsv", csv, "--to tsv", {"csv2tsv": "csv2tsv $IN"}),
        row(
            "csv-to-jsonl",
            csv,
            "--to jsonl",
            {"DuckDB": duckdb("SELECT * FROM read_csv('$IN', all_varchar = true, nullstr = 'NULL')", "json")},
        ),
    ]


def record_rows(jsonl: Input, csv: Input) -> list[Row]:
    columns = "{id: 'BIGINT', kind: 'VARCHAR', actor: 'STRUCT(login VARCHAR)'}"
    events = f"read_json('$IN', format = 'newline_delimited', columns = {columns})"
    lines = "read_json_objects('$IN', format = 'newline_delimited')"
    as_tsv = "csv, DELIMITER '\t', HEADER false, QUOTE '', ESCAPE ''"
    records = derived(csv, "lmr", "linemill --to records $IN")
    return [
        row(
            "json-fields",
            jsonl,
            "--fields id,actor.login --to tsv --no-header",
            {"DuckDB": duckdb(f"SELECT id, actor.login FROM {events}", as_tsv)},
        ),
        row(
            "json-where",
            jsonl,
            "--where 'actor.login~^a'",
            {"DuckDB": duckdb(f"SELECT json FROM {lines} WHERE (json->>'$.actor.login') LIKE 'a%'", as_tsv)},
        ),
        row(
            "json-count-by",
            jsonl,
            "--count-by kind --to tsv --no-header",
            {"DuckDB": duckdb(f"SELECT kind, count(*) FROM {events} GROUP BY 1 ORDER BY 2 DESC, 1", as_tsv)},
        ),
        # No other tool reads record files, so the peer has the same table as CSV.
        row("records-in", records, "--fields id,name --to csv", {"qsv": "qsv select id,name ${IN%.lmr}"}),
        row("records-out", csv, "--to records", {"qsv": "qsv fmt $IN"}, result=None),
    ]


def job(name: str, source: Input, ours: str, peers: dict[str, str], result: str = "cat out") -> Row:
    """Whole commands, of which ours ends in linemill's arguments."""
    # The harness warms only the input itself.
    warm = "cd $IN.d && cat * > /dev/null" if source.name.endswith(".files") else None
    return race(name, source, {"linemill": f"{ours} {STATS}", **peers}, result=result, prepare=warm)


def input_rows(long: Input, world: Input, files: Input) -> list[Row]:
    search = f"linemill --grep {RARE} -o out"
    peer = f"{{ rg {RARE} || (($? == 1)); }} > out"

    def stored(extension: str, pack: str, tool: str, unpack: str, options: str = "") -> Row:
        source = derived(world, extension, pack)
        return job(
            f"in-{extension}", source, f"{search} {options} $IN", {f"{tool}, ripgrep": f"{unpack} | {peer}"}
        )

    return [
        job("in-pipe", long, f"cat $IN | {search}", {"ripgrep": f"cat $IN | {peer}"}),
        job(
            "in-files",
            files,
            f"cd $IN.d && linemill --grep {RARE} -o $OLDPWD/out *",
            {"ripgrep": f"cd $IN.d && {{ rg -I {RARE} * || (($? == 1)); }} > $OLDPWD/out"},
            "sort out",
        ),
        job(
            "in-files-copy",
            files,
            "cd $IN.d && linemill -o $OLDPWD/out *",
            {"cat": "cd $IN.d && cat * > $OLDPWD/out"},
        ),
        stored("gz", "pigz -c $IN", "igzip", "igzip -dc < $IN"),
        stored("zst", "zstd -T0 -c $IN", "zstd", "zstd -dc $IN"),
        stored(
            "gb18030",
            "iconv -t gb18030 -f utf-8 $IN",
            "iconv",
            "iconv -f gb18030 -t utf-8 $IN",
            "--encoding gb18030",
        ),
        row(
            "in-utf16",
            derived(world, "utf16", "iconv -f utf-8 -t utf-16 $IN"),
            f"--grep {RARE}",
            ripgrep(RARE),
        ),
    ]


def output_rows(long: Input, world: Input, tsv: Input, files: Input, size: int) -> list[Row]:
    def in_place(name: str, source: Input, copy: str) -> Row:
        """Only linemill syncs each file before it takes its name, so the peer syncs afterwards."""
        commands = {"linemill": f"linemill --replace the THE --in-place f* {STATS}"}
        commands["sd, sync"] = "sd the THE f* && sync -f ."
        return race(name, source, commands, result="cat f*", prepare=f"{copy} && sync -f .")

    part = max(size // 10, 10_000)
    parts = "cksum p-* | cut -d ' ' -f 1,2"
    return [
        race(
            "out-pipe",
            world,
            {
                "linemill": f"linemill --delete 0-9 $IN {STATS} | cat > out",
                "tr": "tr -d 0-9 < $IN | cat > out",
            },
        ),
        job("out-gz", long, "linemill $IN -o out.gz", {"pigz": "pigz -c $IN > out.gz"}, "igzip -dc out.gz"),
        job(
            "out-zst",
            world,
            "linemill $IN -o out.zst",
            {"zstd": "zstd -q -T0 $IN -o out.zst"},
            "zstd -dc out.zst",
        ),
        job(
            "out-split",
            world,
            f"linemill --split {part} $IN -o 'p-{{}}'",
            {"split": f"split -C {part} $IN p-"},
            parts,
        ),
        job(
            "out-split-lines",
            world,
            "linemill --split-lines 10000 $IN -o 'p-{}'",
            {"split": "split -a 4 -l 10000 $IN p-"},
            parts,
        ),
        job(
            "out-split-by",
            tsv,
            "linemill --no-header --split-by 3 $IN -o 'p-{}'",
            {"mawk": r"""mawk -F '\t' '{ print > "p-" $3 }' $IN"""},
            "cksum p-*",
        ),
        in_place("out-in-place", long, "cp $IN f"),
        in_place("out-in-place-files", files, "(cd $IN.d && ls | sed -n '1~5p' | xargs cp -t $OLDPWD)"),
    ]


def setting_rows(long: Input, world: Input, csv: Input) -> list[Row]:
    """Through the library, with more threads than cores, and without wide vectors."""
    jobs = {
        "grep": (long, f"--grep {RARE}", ripgrep(RARE)),
        "keep": (world, "--keep 1-30", ripgrep("-o", "^.{1,30}")),
        "csv": (csv, "--fields q7,id", {"qsv": "qsv select q7,id $IN"}),
    }
    settings = {"8-threads": "linemill --threads 8", "sse4": "LINEMILL_CPU=SSE4 linemill"}
    rows = [
        job(f"{setting}-{name}", source, f"{command} {ours} $IN -o out", {peer: f"{each} > out"})
        for setting, command in settings.items()
        for name, (source, ours, peers) in jobs.items()
        for peer, each in peers.items()
    ]
    library = {
        "rewrite": (
            long,
            "own_step $IN out",
            "mawk '{ n = int(length() / 3); print substr($0, 1, n) substr($0, 2 * n + 1) }'",
        ),
        "filter": (world, "library_job filter $IN out", "mawk 'length > 100'"),
    }
    in_memory = {"linemill": "library_job memory $IN out", "a loop": "library_job loop $IN out"}
    rows.append(race("library-memory", world, in_memory))
    return rows + [
        race(f"library-{name}", source, {"linemill": ours, "mawk": f"{peer} $IN > out"})
        for name, (source, ours, peer) in library.items()
    ]


def rows(scale: float) -> list[Row]:
    size = round(100e6 * scale)
    short, long, world = (generated(kind, size) for kind in ["words", "prose", "world"])
    csv = Input(f"survey-{size}.csv", f"generate survey {size}")
    tsv = Input(f"survey-{size}.tsv", "csv2tsv $IN", csv)
    jsonl = Input(f"events-{size}.jsonl", f"generate events {size}")
    count = min(size // 10_000 + 1, MOST_FILES)
    files = derived(long, "files", f"mkdir -p $IN.files.d && split -a 4 -e -n l/{count} $IN $IN.files.d/f")
    return [
        *pattern_rows(short, long, world),
        *text_rows(short, long, world),
        *table_rows(csv, tsv),
        *record_rows(jsonl, csv),
        *input_rows(long, world, files),
        *output_rows(long, world, tsv, files, size),
        *setting_rows(long, world, csv),
    ]
