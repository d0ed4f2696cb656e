"""The README's chart: every kernel's speed against OpenCL, as bars from 1 on a logarithmic axis."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from html import escape
from statistics import geometric_mean

from .results import PRODUCT, Results, Row
from .tables import number

_SECTIONS = {
    "general": "General",
    "atomics": "Atomics",
    "samples": "Samples",
    "images": "Images",
}
_PANEL, _NAMES, _VALUES, _LINE, _TOP = 440, 172, 40, 13, 66
_LETTERS = 28  # of a name
_STYLE = """
text { font: 10.5px system-ui, sans-serif; fill: #24292f }
.title { font-size: 14px; font-weight: 600 } .section { font-weight: 600 } .note { fill: #57606a }
.page { fill: #fff } .faster { fill: #2a78c2 } .slower { fill: #d9622b }
line { stroke: #d8dee4 } .even { stroke: #57606a }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 } .note { fill: #9198a1 } .page { fill: #0d1117 }
  line { stroke: #30363d } .even { stroke: #9198a1 }
}"""


def chart(runs: Sequence[Results]) -> str:
    panels = [_Panel(results) for results in runs]
    width, height = _PANEL * len(panels), max(panel.height for panel in panels)
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" '
            f'width="{width}" height="{height}" role="img">',
            "<title>How many times as fast cl2cuda runs each kernel as OpenCL does</title>",
            f'<style>{_STYLE}</style><rect class="page" width="100%" height="100%"/>',
            *(
                "\n".join([f'<g transform="translate({k * _PANEL})">', *panel.draw(), "</g>"])
                for k, panel in enumerate(panels)
            ),
            "</svg>\n",
        ]
    )


class _Panel:
    def __init__(self, results: Results) -> None:
        self._results = results
        self._sections = {t: rows for g, t in _SECTIONS.items() if (rows := results.select(g))}
        rows = [row for section in self._sections.values() for row in section]
        speeds = [0.5, 2, *filter(None, map(self._speed, rows))]
        self._least, self._most = min(speeds), max(speeds)
        self.height = _TOP + _LINE * (len(rows) + 2 * len(self._sections))

    def draw(self) -> Iterator[str]:
        results = self._results
        against = " and ".join(results.peers)
        against = f"the faster of {against}" if len(results.peers) > 1 else f"{against}'s OpenCL"
        yield _text(10, 20, f"{results.device.upper()}: times as fast as {against}", "title")
        yield _text(10, 36, f"{results.hardware}. Means are geometric.", "note")
        for tick in (0.01, 0.1, 0.5, 1, 2, 10, 100, 1000):
            if self._least <= tick <= self._most:
                x, kind = self._x(tick), ' class="even"' if tick == 1 else ""
                yield f'<line{kind} x1="{x}" x2="{x}" y1="{_TOP - 8}" y2="{self.height - 12}"/>'
                yield _text(x, _TOP - 12, f"{tick:g}", "note", "middle")

        y = _TOP + 6
        for title, rows in self._sections.items():
            yield _text(10, y, title, "section")
            if speeds := [*filter(None, map(self._speed, rows))]:
                mean = f"mean {number(geometric_mean(speeds))}"
                yield _text(_NAMES - 6, y, mean, "section", "end")
            for row in sorted(rows, key=lambda row: -(self._speed(row) or 0)):
                y += _LINE
                yield from self._bar(row, y)
            y += 2 * _LINE

    def _bar(self, row: Row, y: int) -> Iterator[str]:
        speed, even = self._speed(row), self._x(1)
        name = row.name if len(row.name) <= _LETTERS else f"{row.name[: _LETTERS - 1]}…"
        yield _text(_NAMES - 6, y, name, anchor="end")
        if not speed:
            yield _text(even + 4, y, "no figure", "note")
            return
        left, right = sorted((even, self._x(speed)))
        yield (
            f'<rect class="{"faster" if speed >= 1 else "slower"}" x="{left}" y="{y - 8}" '
            f'width="{max(right - left, 1):.1f}" height="9"/>'
        )
        yield _text(right + 4, y, number(speed))

    def _speed(self, row: Row) -> float | None:
        return row.speedup(PRODUCT, self._results.peers)

    def _x(self, speed: float) -> float:
        share = math.log(speed / self._least, self._most / self._least)
        return round(_NAMES + share * (_PANEL - _NAMES - _VALUES), 1)


def _text(x: float, y: float, words: str, kind: str = "", anchor: str = "start") -> str:
    return f'<text x="{x:g}" y="{y}" class="{kind}" text-anchor="{anchor}">{escape(words)}</text>'
