"""Numbers and reports in words."""

from collections.abc import Sequence
from typing import Any


def report_tree(
    headline: str,
    findings: Sequence[str],
    alert: bool,
    columns: Sequence[str],
    rows: Sequence[Sequence[str]],
    notes: Sequence[str],
) -> dict[str, Any]:
    return {
        "headline": headline,
        "findings": list(findings),
        "alert": bool(alert),
        "columns": list(columns),
        "rows": [list(row) for row in rows],
        "notes": list(notes),
        "coverage": "",
    }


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
