"""Draws the README's chart from the rows of one run."""

from html import escape

from harness import Standing

# The rows, and what the chart calls them. They are common jobs, not the best results.
CHARTED = {
    "steps/grep-rare": "Search for a rare word",
    "steps/grep-most": "Search, most lines match",
    "steps/keep": "Keep 60 characters",
    "steps/replace-literal": "Replace a word",
    "tables/tsv-fields": "Three fields of TSV",
    "tables/csv-fields": "Three fields of quoted CSV",
    "tables/where": "Filter on a number",
    "tables/json-paths": "Two paths of JSON Lines",
    "tables/count-by": "Count by key",
    "files/read-gzip": "Search a .gz file",
}
WIDTH, LEFT, LONGEST_BAR, TOP, PITCH = 760, 210, 330, 44, 24


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{escape(words)}</text>'


def draw(standings: list[Standing]) -> str:
    shown = sorted((each for each in standings if each.row in CHARTED), reverse=True)
    unit = LONGEST_BAR / max(1, *(each.ratio for each in shown))
    bottom = TOP + PITCH * len(shown)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 24}"'
        ' font-family="sans-serif" font-size="13" fill="#222">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        text(12, 24, "How many times as fast as the fastest peer", 'font-size="15" font-weight="bold"'),
    ]
    for index, each in enumerate(shown):
        y, length = TOP + PITCH * index, each.ratio * unit
        parts += [
            text(LEFT - 8, y + 13, CHARTED[each.row], 'text-anchor="end"'),
            f'<rect x="{LEFT}" y="{y}" width="{length:.0f}" height="17" fill="#2a6fb0"/>',
            text(LEFT + max(length, unit) + 6, y + 13, f"{each.ratio:.1f}x {each.peer}"),
        ]
    parts += [
        f'<path d="M{LEFT + unit:.0f} {TOP - 6}V{bottom}" stroke="#e08a00" stroke-dasharray="4 2"/>',
        text(LEFT + unit, bottom + 14, "1x", 'text-anchor="middle"'),
        "</svg>\n",
    ]
    return "\n".join(parts)
