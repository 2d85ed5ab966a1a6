"""Draws docs/speed.svg from the table of ratios in docs/performance.md."""

import math
import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"
# A bar's label, and how its row starts.
BARS = {
    "PostgreSQL load, against target-postgres": "`tap-singerlake \\| target-postgres-bulk`",
    "bzip2 replay, against lbzip2 only unpacking": "bzip2, 20 chunks in sequence | `lbzip2",
    "gzip replay, against igzip only unpacking": "gzip, 20 chunks in sequence | `igzip",
    "gzip replay, against DuckDB": "gzip, 20 chunks in sequence | DuckDB",
    "gzip replay, against tap-singer-jsonl": "gzip, 20 chunks in sequence | tap-singer",
    "Writing gzip, against target-singer-jsonl": "Writing gzip | target-singer",
}
LEFT, DECADE, ROW = 310, 150, 28


def text(x: float, y: float, anchor: str, words: str) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{words}</text>'


def speed_up_in(table: str, row: str) -> float:
    """Reads the first row of the page that starts with `row`."""
    line = next(line for line in table.splitlines() if line.startswith(f"| {row}"))
    return float(re.findall(r"\| ([\d.]+)x \|", line)[0])


def main() -> None:
    table = (DOCS / "performance.md").read_text()
    bottom = 10 + ROW * len(BARS)
    parts = ['<rect width="100%" height="100%" fill="white"/>']
    for power in range(3):
        x = LEFT + DECADE * power
        parts.append(f'<path d="M{x} 6V{bottom}" stroke="#ccc"/>')
        parts.append(text(x, bottom + 16, "middle", f"{10**power}x"))
    for index, (label, row) in enumerate(BARS.items()):
        figure = speed_up_in(table, row)
        width, y = DECADE * math.log10(figure), 10 + ROW * index
        # A bar of less than 1x points to the left.
        parts.append(f'<path d="M{LEFT} {y}h{width:.0f}v18H{LEFT}z" fill="#2b7bb9"/>')
        parts.append(text(LEFT - 16, y + 14, "end", label))
        parts.append(text(LEFT + max(width, 0) + 6, y + 14, "start", f"{figure:.3g}x"))
    parts.append(text(LEFT - 24, bottom + 16, "end", "Times as fast, on a log scale"))
    size = f'width="700" height="{bottom + 26}" font-family="sans-serif" font-size="13"'
    svg = "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', *parts, "</svg>\n"])
    (DOCS / "speed.svg").write_text(svg)


if __name__ == "__main__":
    main()
