"""The steps on text, each beside the tools that people use for it."""

from shlex import quote

from harness import MIB, Input, Row, generated
from peers import row

IPV4 = r"\b[0-9]{1,3}\.[0-9]{1,3}\.[0-9]{1,3}\.[0-9]{1,3}\b"


def grep(
    name: str, source: Input, pattern: str, at_least: float = 1, flags: str = "", only_ripgrep: bool = False
) -> Row:
    peers = {"ripgrep": f'rg {flags} {quote(pattern)} "$IN"'}
    if pattern.isascii() and not only_ripgrep:
        peers["grep"] = f'grep -P {flags} {quote(pattern)} "$IN"'
    return row(name, source, f"{flags} --grep {quote(pattern)}", peers, at_least)


def replace(name: str, source: Input, pattern: str, text: str, at_least: float = 1) -> Row:
    peers = {
        "ripgrep": f'rg --passthru {quote(pattern)} -r {quote(text)} "$IN"',
        "sd": f'sd {quote(pattern)} {quote(text)} < "$IN"',
    }
    if pattern.isalnum():
        peers["sed"] = f'sed s/{pattern}/{text}/g "$IN"'
    return row(name, source, f"--replace {quote(pattern)} {quote(text)}", peers, at_least)


def grep_file(name: str, source: Input, make_list: str) -> Row:
    """grep is left out, since it is several times slower than ripgrep here."""
    peers = {"ripgrep": 'rg -F -f list "$IN"'}
    return row(name, source, "--grep-file list", peers, prepare=f"{make_list} > list")


def pattern_rows(log: Input, chinese: Input, accented: Input, wide: Input) -> list[Row]:
    cyrillic = Input(f"cyrillic-{log.name}", """linemill --tr a-z а-щ "$IN" | sed -n '1~4p'""", log)
    clients = "generate weblog 20000000 2 | cut -d ' ' -f 1"
    return [
        grep("grep-rare", log, "wp-login", 2),
        grep("grep-most", log, "Mozilla", 4),
        grep("grep-regex", log, 'POST /api/v[12]/[^ ]+ HTTP/1.1" 50[0-9] ', 2),
        grep("grep-ignore-case", log, "WP-Login", flags="-i"),
        grep("grep-alternatives", log, "wp-login|phpmyadmin|/etc/passwd|xmlrpc|cgi-bin"),
        grep("grep-no-literal", log, r"[a-z]{15}\W[a-z]{2,4}\s"),
        grep("grep-no-needle", log, r"\w+\s+\w+\s+\w+\s+\w+\s+\w+"),
        grep("grep-chinese", chinese, r"[一-丐]\p{Han}[一-丐]"),
        grep("grep-accented", accented, "AÉB", flags="-i"),
        grep("grep-cyrillic", cyrillic, "[А-В]{4}", flags="-i"),
        grep("grep-cyrillic-classes", cyrillic, r"\w{15}\W\w{2,4}\s", only_ripgrep=True),
        grep("grep-backtracking", wide, "a.*b.*c.*zzzz", only_ripgrep=True),
        row("grep-out", log, "--grep-out Examplebot", {"ripgrep": 'rg -v Examplebot "$IN"'}),
        grep_file(
            "grep-file",
            log,
            f"{{ {clients}; seq -f '/api/v1/users/%.0f ' 100000 160000; }} | sort -u | sed 100001,\\$d",
        ),
        grep_file("grep-file-small", log, f"{clients} | sed -n '1001,1050p'"),
        replace("replace-literal", log, "Mozilla", "Browser", 5),
        replace("replace-ipv4", log, IPV4, "x.x.x.x", 3),
        replace("replace-accented", accented, "[éè]", "e"),
        row(
            "extract",
            log,
            r"""--extract '" (\d{3}) (\d+) ' '$1,$2'""",
            {"ripgrep": r"""rg -o '" (\d{3}) (\d+) ' -r '$1,$2' "$IN" """},
        ),
    ]


def other_rows(log: Input, accented: Input) -> list[Row]:
    padded = Input(f"padded-{accented.name}", """sed 's/^[a-h]/  /; s/[a-h]$/\t/' "$IN" """, accented)
    return [
        row("keep", log, "--keep 1-60", {"cut": 'cut -c 1-60 "$IN"'}, 3),
        row("tr", log, "--tr a-z A-Z", {"tr": 'tr a-z A-Z < "$IN"'}, 4),
        row("tr-accented", accented, "--tr é e", {"sd": 'sd é e < "$IN"'}),
        row("delete", log, "--delete 0-9", {"tr": 'tr -d 0-9 < "$IN"'}, 4),
        row("count", log, "--count", {"wc": 'wc -l < "$IN"'}, 1.7),
        row("trim", padded, "--trim", {"ripgrep": """rg --passthru '^[ \t]+|[ \t]+$' -r '' "$IN" """}),
        row("lines", log, "--lines 1000000-", {"tail": 'tail -n +1000000 "$IN"'}),
        row("head", log, "--head 1000000", {"head": 'head -n 1000000 "$IN"'}),
        row(
            "number",
            log,
            "--number",
            {"nl": 'nl -ba -w1 "$IN"', "ripgrep": r"""rg -n --field-match-separator '\t' '' "$IN" """},
        ),
        row("unique", log, "--unique", {"mawk": """mawk '!seen[$0]++' "$IN" """}),
        row(
            "unique-clients",
            log,
            "--keep 1-15 --unique",
            {"mawk": """cut -c 1-15 "$IN" | mawk '!seen[$0]++'"""},
        ),
        row("sample", log, "--sample 0.01", {"mawk": """mawk 'rand() < 0.01' "$IN" """}, result=None),
    ]


def rows(scale: float) -> list[Row]:
    log = generated("weblog", int(512 * MIB * scale))
    chinese = generated("chinese", int(128 * MIB * scale))
    accented = generated("accented", int(128 * MIB * scale))
    wide = generated("wide", int(128 * MIB * scale))
    return pattern_rows(log, chinese, accented, wide) + other_rows(log, accented)
