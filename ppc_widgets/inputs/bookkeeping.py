"""Tell a table's parameters from the columns that a sampler keeps for itself."""

import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..arrays import Array
from .numbers import as_numbers
from .weights import are_plainly_weights, are_proportional, from_log

LOG_PROB = "the log-probability"
_RECORD = "the sampler's bookkeeping"

_WEIGHT = re.compile(r"(sample_?|importance_?)?weights?", re.IGNORECASE)
_LOG_WEIGHT = re.compile(r"(log|ln)_?(w|wt|weights?)", re.IGNORECASE)
_ONLY_WEIGHTS = re.compile(r"(sample|importance).*|(log|ln)_?wt", re.IGNORECASE)  # No parameter is called so.
_LOG_PROB = re.compile(r"(log|ln)_?(prob(ability)?|post(erior)?)|lp_*", re.IGNORECASE)
_INDEX = re.compile(r"Unnamed: \d+|\.?(index|level_0|chain|draw|step|walker|iteration|sample)|", re.IGNORECASE)
_BOOKKEEPING = re.compile(
    r"(?i:(minus_?|neg_?)?(log|ln)_?(lik(e(lihood)?)?|prior|post(erior)?))(__.+|\[[\d, ]+\]|(\.\d+)+)?"
    r"|logl|chi2(_.+)?|.+__|logL_birth|nlive"
)
_BESIDE_LOGWT = {"logvol", "logz", "logzerr", "ncall", "information"}  # dynesty's; alone, logz is a metallicity.
_DENSITY_OR_PARAMETER = re.compile(r"(log|ln)_?[lp]", re.IGNORECASE)  # Also a luminosity, a length or a period.
_WEIGHTED_FILE_HEADERS = (["weight", "logl"], ["weight", "minuslogpost"])  # ultranest's and cobaya's.
_FEWEST_ROWS, _MOST_ROWS = 20, 2000


def bookkeeping_roles(columns: Mapping[str, Array]) -> dict[str, str]:
    """What each column that is neither a parameter nor the weights holds."""
    roles = {}
    for name, values in columns.items():
        # A spectral "index" or a "step" height is a parameter; only whole numbers can be a row's label.
        if _INDEX.fullmatch(name) and not (values % 1).any():
            roles[name] = "an index"
        elif _LOG_PROB.fullmatch(name):
            roles[name] = LOG_PROB
        elif name == "chi2" and "chi1" in columns:
            continue  # The spins of a binary, or a pair of angles.
        elif _BOOKKEEPING.fullmatch(name) or (name in _BESIDE_LOGWT and "logwt" in columns):
            roles[name] = _RECORD
    doubtful = [name for name in columns if name not in roles and _DENSITY_OR_PARAMETER.fullmatch(name)]
    parameters = [
        values for name, values in columns.items() if name not in (*roles, *doubtful) and not _names_weights(name)
    ]
    for name in doubtful:
        is_nautilus_pair = name == "log_l" and "log_w" in columns
        if is_nautilus_pair or _is_log_density(columns[name], parameters):
            roles[name] = _RECORD
    return roles


def _is_log_density(values: Array, parameters: list[Array]) -> bool:
    """Whether a column falls with the distance from the parameters' centre, as a log-likelihood does."""
    others = [column for column in parameters if column.shape == values.shape]
    if values.size < _FEWEST_ROWS or not others:
        return False
    rows = np.column_stack([column.ravel() for column in (values, *others)])[:: math.ceil(values.size / _MOST_ROWS)]
    rows = rows[np.isfinite(rows).all(axis=1)]
    if len(rows) < _FEWEST_ROWS or not (varies := np.ptp(rows, axis=0) > 0)[0] or varies.sum() < 2:
        return False
    from scipy import stats

    standard = stats.zscore(rows[:, varies][:, 1:])
    distance = np.einsum("nd,dn->n", standard, np.linalg.pinv(standard))  # Mahalanobis's, squared, to a factor.
    return bool(stats.spearmanr(rows[:, 0], distance).statistic < -0.6)


def _names_weights(name: str) -> bool:
    return bool(_WEIGHT.fullmatch(name) or _LOG_WEIGHT.fullmatch(name))


def weight_columns(columns: Mapping[str, Array], given: Any, flat: bool) -> dict[str, Array]:
    """The columns that hold the draws' weights, each as linear weights, with the one to use first.

    `given` is what is already known: the column's name, the weights themselves, False for no column, or None.
    """
    if given is False:
        return {}
    if isinstance(given, str) and given not in columns:
        raise ValueError(f"weights is {given!r}; expected one of the chain's columns, {list(columns)}.")
    # A draw has one weight, so a vector of them is a mixture's.
    candidates = {
        name: from_log(values) if _LOG_WEIGHT.fullmatch(name) else values
        for name, values in sorted(columns.items(), key=lambda item: bool(_LOG_WEIGHT.fullmatch(item[0])))
        if (_names_weights(name) and values.ndim == (1 if flat else 2)) or (isinstance(given, str) and name == given)
    }
    if isinstance(given, str):
        found = {given: candidates[given]}
    else:
        found = {name: weights for name, weights in candidates.items() if _holds_weights(name, columns)}
    known = [*found.values(), *([] if given is None or isinstance(given, str) else [as_numbers(given, "weights")])]
    if candidates and not known:
        name = next(iter(candidates))
        raise ValueError(
            f"The chain's column {name!r} may be a parameter or the weights of the draws, and its values do not "
            f"show which. Pass Draws(chain, weights=False) if it is a parameter, or Draws(chain, weights={name!r}) "
            "if it holds the weights."
        )
    return found | {
        name: weights for name, weights in candidates.items() if any(are_proportional(weights, each) for each in known)
    }


def _holds_weights(name: str, columns: Mapping[str, Array]) -> bool:
    header = [column for column in columns if not _INDEX.fullmatch(column)][:2]
    if _ONLY_WEIGHTS.fullmatch(name) or (name == "weight" and header in _WEIGHTED_FILE_HEADERS):
        return True
    return are_plainly_weights(columns[name], logarithmic=bool(_LOG_WEIGHT.fullmatch(name)))
