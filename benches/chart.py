#!/usr/bin/env python3
"""Draws the rows of `benches/peers/compare --json`, read from standard input, as an SVG bar chart of search times."""

import json
import sys

COLOURS = {"product": "#1b7f5c", "limit": "#c9a227"}
NAMES = {"product": "riscal-rs", "limit": "hand-tuned C", "spin": "SPIN", "rumur": "Rumur", "stateright": "Stateright"}
LEFT, WIDTH, ROW = 190, 440, 17


def main() -> None:
    rows = json.load(sys.stdin)
    longest = max(row["search"] for row in rows)
    shapes, y = ['<text x="10" y="20" font-weight="bold">Seconds to search (shorter is better)</text>'], 24
    for model in dict.fromkeys(row["model"] for row in rows):
        y += 10
        shapes.append(f'<text x="10" y="{y + 12}" font-weight="bold">{model}</text>')
        for row in sorted((row for row in rows if row["model"] == model), key=lambda row: row["search"]):
            length, colour = WIDTH * row["search"] / longest, COLOURS.get(row["tool"], "#8a94a0")
            shapes.append(f'<text x="{LEFT - 6}" y="{y + 12}" text-anchor="end">{NAMES[row["tool"]]}</text>')
            shapes.append(f'<rect x="{LEFT}" y="{y + 1}" width="{length:.1f}" height="{ROW - 3}" fill="{colour}"/>')
            shapes.append(f'<text x="{LEFT + length + 5:.1f}" y="{y + 12}">{row["search"]:.1f}</text>')
            y += ROW
    size = f'width="{LEFT + WIDTH + 50}" height="{y + 10}"'
    print(f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">')
    print(f'<rect {size} fill="#fff"/>', *shapes, "</svg>", sep="\n")


if __name__ == "__main__":
    main()
