"""Lays out lines and tables for a terminal or a notebook. Whatever a name holds, it stays text."""

from __future__ import annotations

import html
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

_MOST_ROWS = 20


class Heading(NamedTuple):
    text: str


class Grid(NamedTuple):
    rows: list[list[str]]
    #: "r" for each column that is aligned to the right, and "l" for the others.
    alignment: str = ""

    def shown(self) -> list[list[tuple[str, bool]]]:
        """Each cell's text, and whether it goes to the right."""
        return [
            [(_visible(cell), self.alignment[i : i + 1] == "r") for i, cell in enumerate(row)]
            for row in self.rows[:_MOST_ROWS]
        ]

    def remainder(self) -> list[str]:
        more = len(self.rows) - _MOST_ROWS
        return [f"and {more:,} more; see to_dict()"] if more > 0 else []


Block: TypeAlias = Heading | Grid | str


def _visible(text: str) -> str:
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def _text_lines(block: Block) -> Iterator[str]:
    if not isinstance(block, Grid):
        yield _visible(block.text if isinstance(block, Heading) else block)
        return
    rows = block.shown()
    widths = [max(len(text) for text, _ in column) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = [
            text.rjust(width) if right else text.ljust(width) for (text, right), width in zip(row, widths, strict=True)
        ]
        yield "  ".join(["", *cells]).rstrip()
    yield from (f"  {line}" for line in block.remainder())


def as_text(blocks: list[Block]) -> str:
    return "\n".join(line for block in blocks for line in _text_lines(block))


def _html_of(block: Block) -> str:
    if isinstance(block, Heading):
        return f"<p><strong>{html.escape(_visible(block.text))}</strong></p>"
    if isinstance(block, str):
        return f"<p>{html.escape(_visible(block))}</p>"
    rows = []
    for row in block.shown():
        cells = [
            f'<td style="text-align: {"right" if right else "left"}">{html.escape(text)}</td>' for text, right in row
        ]
        rows.append(f"<tr>{''.join(cells)}</tr>")
    table = f"<table>{''.join(rows)}</table>" if rows else ""
    return table + "".join(map(_html_of, block.remainder()))


def as_html(blocks: list[Block]) -> str:
    # The classes keep a notebook from reading a name with "$" as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(map(_html_of, blocks))}</div>'
