"""A result in words, as plain text or HTML."""

import textwrap
from dataclasses import dataclass
from html import escape


@dataclass(frozen=True)
class Report:
    headline: str
    findings: tuple[str, ...]
    alert: bool
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]  # The first cell names the row; the last is its reading.
    notes: tuple[str, ...]
    coverage: str = ""  # Where nothing was found: what was searched for, and what could not be.

    def __str__(self) -> str:
        table = [self.columns, *self.rows]
        widths = [max(map(len, column)) for column in zip(*table)]
        lines = [textwrap.fill(self.headline, 110), *(f"  - {finding}" for finding in self.findings)]
        lines += [textwrap.fill(self.coverage, 110), ""] if self.coverage else [""]
        for first, *middle, last in table if self.rows else ():
            cells = [first.ljust(widths[0]), *(cell.rjust(width) for cell, width in zip(middle, widths[1:])), last]
            lines.append("  ".join(cells).rstrip())
        return "\n".join(lines + ([""] if self.notes else []) + [f"Note: {note}" for note in self.notes])

    def reading_html(self) -> str:
        colour = "#D55E00" if self.alert else "#0072B2"
        findings = "".join(f"<li>{_text(finding)}</li>" for finding in self.findings)
        return _block(
            f'<div style="border-left:4px solid {colour};padding:2px 10px;margin:4px 0"><b>{_text(self.headline)}</b>'
            + (f'<ul style="margin:2px 0;padding-left:20px">{findings}</ul>' if findings else "")
            + (f"<div>{_text(self.coverage)}</div>" if self.coverage else "")
            + "</div>"
        )

    def table_html(self) -> str:
        def row(cells: tuple[str, ...], is_bold: bool, style: str = "") -> str:
            # Only the first and last columns may wrap. A sanitised export would print a <th> as text.
            looks = ["left", *["right;white-space:nowrap"] * (len(cells) - 2), "left"]
            texts = (f"<b>{_text(cell)}</b>" if is_bold else _text(cell) for cell in cells)
            joined = "".join(
                f'<td style="padding:1px 5px;text-align:{look}">{text}</td>' for text, look in zip(texts, looks)
            )
            return f'<tr style="{style}">{joined}</tr>'

        body = "".join(row(cells, cells[-1].startswith("tension")) for cells in self.rows)
        head = row(self.columns, True, "border-bottom:1px solid #888")
        table = f'<table style="border-collapse:collapse;margin:4px 0;table-layout:auto">{head}{body}</table>'
        notes = "".join(f'<li style="white-space:pre-wrap">{_text(note)}</li>' for note in self.notes)
        return _block(
            f'<div style="overflow:auto;max-height:26em">{table if self.rows else ""}</div>'
            f'<ul style="margin:4px 0;padding-left:20px;opacity:.85">{notes}</ul>'
        )


def _text(text: str) -> str:
    return escape(text, quote=False)


def _block(html: str) -> str:
    # JupyterLab and nbconvert would typeset a user's dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore" style="line-height:1.45;max-width:960px">{html}</div>'


def text_html(text: str, bold: bool = False) -> str:
    return _block(f"<b>{_text(text)}</b>" if bold else _text(text))


def preformatted_html(text: str) -> str:
    style = "white-space:pre-wrap;overflow-wrap:anywhere;margin:4px 0;padding:6px 10px;background:rgba(128,128,128,.13)"
    return _block(f'<pre style="{style}">{_text(text)}</pre>') if text else ""


def pvalue_text(pvalue: float, named: bool = True) -> str:
    """Two digits at most, and never zero."""
    if pvalue < 0.001:
        return ("p " if named else "") + "< 0.001"
    return ("p = " if named else "") + (f"{pvalue:.3f}" if pvalue < 0.095 else f"{pvalue:.2f}")


def number_text(value: float, spread: float = 0.0) -> str:
    """Three digits, or as many as show a change of `spread`."""
    digits = 3
    if 0 < spread < abs(value) < float("inf"):
        digits = min(15, max(3, len(str(int(min(abs(value) / spread, 1e15)))) + 1))
    return f"{value:.0f}" if 10**digits <= abs(value) < 1e7 else f"{value:.{digits}g}"
