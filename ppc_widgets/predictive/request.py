"""The `statistics` argument, and which of them a given check gets."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..families.convention import required_arguments
from ..statistics import BUILT_IN, DEFAULT, Scope, Statistic
from ..statistics.functions import Function
from ..statistics.likelihood import LogLikelihood, OwnLogLikelihood
from ..statistics.plain import Plain

MAX_GROUPS_IN_FULL = 12
# NumPy's own functions need not be called row by row.
_NUMPY = [(np.mean, "mean"), (np.median, "median"), (np.std, "std"), (np.var, "var"), (np.min, "min"), (np.max, "max")]


@dataclass(frozen=True)
class Column:
    """One statistic on one scope."""

    name: str  # The statistic's key in the request.
    scope: str | None = None  # Its label; `None` for the whole data set.

    @property
    def key(self) -> str:
        return self.name if self.scope is None else f"{self.name}[{self.scope}]"


@dataclass(frozen=True)
class Request:
    entries: dict[str, Statistic | None]  # By key, in the user's order. `None` stands for the default set.
    log_likelihood: Callable[..., Any] | None

    @classmethod
    def parse(cls, statistics: Any, log_likelihood: Callable[..., Any] | None) -> "Request":
        if isinstance(statistics, str):
            statistics = statistics.replace(",", " ").split()
        elif callable(statistics) or isinstance(statistics, Statistic):
            statistics = [statistics]
        if not isinstance(statistics, Iterable):
            raise TypeError(f"statistics is {statistics!r}; expected a name, or a list or dict of names and functions.")
        pairs = (
            statistics.items() if isinstance(statistics, Mapping) else [(_name_of(item), item) for item in statistics]
        )
        entries: dict[str, Statistic | None] = {}
        for name, item in pairs:
            key, copies = str(name), 1
            while entries.get(key, entry := _entry(key, item)) != entry:  # Two lambdas, say.
                copies += 1
                key = f"{name} ({copies})"
            entries[key] = entry
        return cls(entries, log_likelihood)

    def __getitem__(self, name: str) -> Statistic:
        statistic = self.entries.get(name) or BUILT_IN[name]
        return self.likelihood if type(statistic) is LogLikelihood else statistic

    @property
    def likelihood(self) -> Statistic:
        return LogLikelihood() if self.log_likelihood is None else OwnLogLikelihood(self.log_likelihood)

    @property
    def is_all_built_in(self) -> bool:
        """Whether no statistic calls the user's code."""
        names = (name for name, statistic in self.entries.items() if statistic)
        return self.log_likelihood is None and all(map(self.is_built_in, names))

    @property
    def reads_residuals(self) -> bool:
        return not all(isinstance(item, Plain | Function | LogLikelihood) for item in self.entries.values())

    @property
    def function_names(self) -> list[str]:
        """Of the user's plain functions."""
        return [name for name, entry in self.entries.items() if isinstance(entry, Function)]

    def without_own_likelihood(self) -> "Request":
        if self.log_likelihood is None:
            return self
        return Request({name: item for name, item in self.entries.items() if type(item) is not LogLikelihood}, None)

    def is_built_in(self, name: str) -> bool:
        return type(self[name]).__module__.startswith("ppc_widgets.") and not isinstance(self[name], Function)

    def columns(
        self, scopes: Mapping[str | None, Scope], extras: Iterable[str], has_likelihood: bool, has_densities: bool
    ) -> tuple[list[Column], list[str]]:
        """The statistics that the model and the data allow, and notes on those left out.

        `extras` join the default set. `has_densities` means that a group has a log-likelihood of its own.
        """
        has_likelihood |= self.log_likelihood is not None
        default = [name for name in (*DEFAULT, *extras) if has_likelihood or not self._is_likelihood(name)]
        names = list(
            dict.fromkeys(name for key, entry in self.entries.items() for name in ([key] if entry else default))
        )
        if not has_likelihood and any(map(self._is_likelihood, names)):
            raise ValueError(
                "The statistic 'log_likelihood' needs model= or log_likelihood=; a simulator alone has none."
            )
        notes = []
        # A missing order has a note of its own.
        if too_few := [
            name for name in names if self[name].least_points > scopes[None].size and "group" in self[name].scopes
        ]:
            notes.append(f"Left out, for want of more points: {', '.join(too_few)}.")
        per_group = [name for name in names if has_densities or not self._is_likelihood(name)]
        if has_default := None in self.entries.values():
            if sum(scope.kind == "group" for scope in scopes.values()) > MAX_GROUPS_IN_FULL:
                per_group = [name for name in per_group if self.entries.get(name) or name == "chi2"]
                notes.append(f"With over {MAX_GROUPS_IN_FULL} groups, the defaults per group are chi2 and offset.")
            per_group = list(dict.fromkeys([*per_group, "offset"]))
        columns = [
            Column(name, label)
            for label, scope in scopes.items()
            for name in (per_group if scope.kind == "group" else names)
            if self[name].applies(scope) and (has_default or scope.kind != "fitted")
        ]
        return columns, notes

    def _is_likelihood(self, name: str) -> bool:
        return isinstance(self[name], LogLikelihood)


def _is_statistic_class(item: Any) -> bool:
    return isinstance(item, type) and issubclass(item, Statistic)


def _name_of(item: Any) -> str:
    if isinstance(item, str):
        return item
    if isinstance(item, Statistic) or _is_statistic_class(item):
        return (item if isinstance(item, Statistic) else item()).name
    return getattr(getattr(item, "func", item), "__name__", type(item).__name__)


def _entry(key: str, item: Any) -> Statistic | None:
    item = next((name for function, name in _NUMPY if item is function), item)
    if isinstance(item, str):
        if item != "default" and item not in BUILT_IN:
            raise ValueError(
                f"There is no statistic {item!r}; expected a function, 'default' or one of {', '.join(BUILT_IN)}."
            )
        return BUILT_IN.get(item)
    if isinstance(item, Statistic) or _is_statistic_class(item):
        return item if isinstance(item, Statistic) else item()
    if not callable(item):
        raise TypeError(f"The statistic {key!r} is a {type(item).__name__}; expected a name or a function.")
    count = required_arguments(item)
    if count is not None and count > 2:
        raise TypeError(f"The statistic {key!r} requires {count} arguments; expected f(data) or f(data, theta).")
    return Function(item, key, needs_theta=count == 2)
