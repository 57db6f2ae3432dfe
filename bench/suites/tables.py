"""Fields, conditions, counts and conversions, each beside the tools that people use for it."""

from harness import MIB, Row, generated
from peers import duckdb, row


def rows(scale: float) -> list[Row]:
    size = int(512 * MIB * scale)
    tsv, csv, jsonl, log, wide = (
        generated(kind, size) for kind in ["tsv", "csv", "jsonl", "weblog", "thousand"]
    )
    by_count = "sort -t$'\\t' -k2,2nr -k1,1"
    return [
        row(
            "tsv-fields",
            tsv,
            "--tsv --fields 1,4,6",
            {
                "tuc": "tuc -d $'\\t' -j -f 1,4,6 < \"$IN\"",
                "tsv-select": 'tsv-select -f 1,4,6 "$IN"',
                "hck": "hck -L -d $'\\t' -f 1,4,6 \"$IN\"",
                "cut": 'cut -f 1,4,6 "$IN"',
            },
            4,
        ),
        row("log-fields", log, "--fields 9,1", {"tsv-select": "tsv-select -d ' ' -f 9,1 \"$IN\""}, 3),
        row(
            "csv-fields",
            csv,
            "--csv --fields id,note,amount",
            {
                "qsv": 'qsv select id,note,amount < "$IN"',
                "DuckDB": duckdb("SELECT id, note, amount FROM read_csv('$IN', all_varchar = true)", "csv"),
            },
            5,
        ),
        row(
            "where",
            tsv,
            "--tsv --where 'amount>900'",
            {"tsv-filter": 'tsv-filter -H --gt amount:900 "$IN"'},
            4,
        ),
        row(
            "json-paths",
            jsonl,
            "--jsonl --fields id,user.city --to tsv --no-header",
            {
                "DuckDB": duckdb(
                    "SELECT id, user.city FROM read_json('$IN', format = 'newline_delimited')",
                    "csv, DELIMITER '\t', HEADER false",
                )
            },
            3,
        ),
        row(
            "count-by",
            tsv,
            "--tsv --no-header --count-by 3",
            {"tsv-summarize and sort": f'tsv-summarize -g 3 --count "$IN" | {by_count}'},
            5,
        ),
        row("unique-by", tsv, "--tsv --unique-by item", {"tsv-uniq": 'tsv-uniq -H -f item "$IN"'}, 5),
        row(
            "three-steps",
            log,
            "--grep Mozilla --fields 1,7,9 --replace api API",
            {"rg, hck and sd": "rg Mozilla \"$IN\" | hck -L -d ' ' -D ' ' -f 1,7,9 | sd api API"},
            5,
        ),
        row(
            "thousand-columns",
            wide,
            "--tsv --fields 2,500,999",
            {"hck": "hck -L -d $'\\t' -f 2,500,999 \"$IN\"", "cut": 'cut -f 2,500,999 "$IN"'},
        ),
        row("thousand-drop", wide, "--tsv --drop-fields 500", {"cut": 'cut --complement -f 500 "$IN"'}),
        row("tsv-to-csv", tsv, "--tsv --to csv", {"qsv": "qsv fmt -d '\\t' < \"$IN\""}),
        row(
            "csv-to-tsv",
            csv,
            "--csv --to tsv",
            {"csv2tsv": "csv2tsv --newline-replacement '\\n' \"$IN\""},
        ),
        row(
            "csv-to-jsonl",
            csv,
            "--csv --to jsonl",
            {"DuckDB": duckdb("SELECT * FROM read_csv('$IN', all_varchar = true)", "json")},
        ),
    ]
