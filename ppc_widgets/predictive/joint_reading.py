"""One verdict from those of a joint fit's data sets."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from itertools import takewhile

import numpy as np

from ..jobs.plan import State
from ..results.report import Report, pvalue_text
from ..uniformity.combine import sigmas
from ..uniformity.ks import LEVEL
from .joint_result import JointResult
from .reading import SURE, progress_words
from .result import CheckResult

_TOGETHER = ""  # Statistics of all the data sets need no prefix.


def _named(name: str, text: str) -> str:
    return f"{name}: {text}" if name else text


def _log_pvalue(part: CheckResult) -> float:
    """An alert that rests on something other than the statistics is at least as sure as the KS plot must be."""
    return part.log_pvalue if part.pvalue < LEVEL or not part.reading.alert else float(np.log(SURE))


def _log_of_any(log_pvalue: float, count: int) -> float:
    """ln (1 − (1 − p)^count): the chance that any of `count` p-values is as small."""
    return float(log_pvalue + np.log(count) if log_pvalue < -30 else np.log1p(-((1 - np.exp(log_pvalue)) ** count)))


def combine(parts: dict[str, CheckResult], together: CheckResult | None, state: State) -> JointResult:
    """Each data set has the same share of the false alarms, whatever its size: p = 1 − (1 − the least p)^count."""
    everything = parts | ({} if together is None else {_TOGETHER: together})
    first = next(iter(parts.values()))
    silent = {name: part for name, part in everything.items() if part.reading.headline.startswith("No verdict")}
    logs = {name: _log_pvalue(part) for name, part in everything.items() if name not in silent}
    log_pvalue = _log_of_any(min(logs.values(), default=0.0), max(1, len(logs)))
    pvalue = float(max(np.exp(log_pvalue), 1 / (first.n_replicates + 1)))
    alerts = sorted((name for name in logs if everything[name].reading.alert), key=logs.__getitem__)
    objections = [name for name in alerts if everything[name].is_objected_to]
    # Holm's steps: one data set's fault must not lower the bar for the next one's chance.
    sure = takewhile(lambda name: _log_of_any(logs[name], len(logs) - alerts.index(name)) < np.log(LEVEL), alerts)
    flagged = list(dict.fromkeys([*objections, *sure]))
    blocked = [name for name, part in silent.items() if part.findings]
    shown = flagged or blocked

    done, target = first.n_replicates, first.settings["n_replicates"]
    count = f"{len(parts)} data set{'s' * (len(parts) > 1)}"
    size = f"{pvalue_text(pvalue)} over {count}, {progress_words(state, done, target)}"
    if objections:
        headline = everything[objections[0]].reading.headline.partition(" (")[0] + f" ({size})."
    elif flagged:
        where = f", in {', '.join(filter(None, flagged))}" * any(flagged)
        headline = f"Look harder: the data differ from what this model produces{where} ({size})."
    elif blocked or not logs:
        headline = everything[next(iter(blocked or silent))].reading.headline
    else:
        headline = f"These statistics show no tension{' so far' * (done < target)} ({size})."

    notes = _notes(everything)
    notes += [
        _named(name, f"{pvalue_text(everything[name].pvalue)} by itself, which among {count} may well be chance.")
        for name in alerts
        if name not in flagged
    ]
    notes += [_named(name, part.reading.headline) for name, part in silent.items() if logs and name not in shown]
    report = Report(
        headline,
        tuple(_named(name, finding) for name in shown for finding in everything[name].findings),
        bool(flagged),
        first.reading.columns,
        tuple(
            (_named(name, row[0]), *row[1:])
            for name, part in everything.items()
            for row in part.reading.rows[: None if name else -1]  # All of them together have no KS plot.
        ),
        tuple(notes),
        "" if shown else _coverage(everything),
    )
    return JointResult(
        parts=parts,
        comparisons=() if together is None else together.comparisons,
        pvalue=pvalue,
        severity=sigmas(log_pvalue),
        tensions=tuple(_named(name, key) for name in flagged for key in everything[name].tensions),
        faults=tuple(replace(fault, data_set=name) for name in shown for fault in everything[name].faults),
        reading=report,
    )


def _once_each(texts: Mapping[str, tuple[str, ...]]) -> list[str]:
    """What all the data sets say is said once, and the rest by name."""
    counts = Counter(text for own in texts.values() for text in set(own))
    named = (text if counts[text] == len(texts) else _named(name, text) for name, own in texts.items() for text in own)
    return list(dict.fromkeys(named))


def _notes(everything: dict[str, CheckResult]) -> list[str]:
    return _once_each({name: part.notes for name, part in everything.items()})


def _coverage(everything: dict[str, CheckResult]) -> str:
    lines = {name: (part.reading.coverage,) if part.reading.coverage else () for name, part in everything.items()}
    return " ".join(_once_each(lines))
