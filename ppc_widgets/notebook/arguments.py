"""A magic's line, as the plan of a run."""

import argparse
import ast
import inspect
import os
from collections.abc import Callable, Mapping
from concurrent.futures import CancelledError
from dataclasses import dataclass
from typing import Any

import numpy as np
from IPython.core.error import UsageError
from IPython.core.magic_arguments import MagicArgumentParser
from IPython.utils.process import arg_split  # type: ignore[attr-defined]

from ..calibration.calibrate import plan_calibration
from ..calibration.truths import Truths
from ..families.convention import required_arguments
from ..families.priors import Prior
from ..inputs.draws import Draws, as_draws
from ..jobs.job import Job
from ..jobs.launch import start
from ..jobs.plan import Plan
from ..predictive.arguments import plan_check
from ..statistics import BUILT_IN
from .cell import compile_body
from .variables import THETA_NAMES


def _parser(name: str, options: dict[str, str]) -> MagicArgumentParser:
    parser = MagicArgumentParser(name, add_help=False)
    parser.allow_abbrev = False
    shared = {
        "--log-likelihood": "log_likelihood(theta, data)",
        "--seed": "repeats a run",
        "--workers": "a count, or an executor",
    }
    for flags, meaning in (options | shared).items():
        parser.add_argument(*flags.split(), metavar="EXPR", help=meaning)
    parser.add_argument("--vectorize", action="store_true", help="theta has one row per draw")
    parser.add_argument("--out", metavar="NAME", help="bind the Job to this name")
    parser.add_argument("--wait", action="store_true", help="block until the run ends")
    return parser


CHECK = _parser(
    "%ppcheck",
    {
        "--data": "the observed values (required)",
        "--x": "each point's place; or several covariates, with commas between, or a table of them",
        "--groups": "each point's label",
        "--stats": "built-in names and your functions, with commas between",
        "-n --n-replicates": "synthetic data sets (4000)",
        "--discard": "steps of burn-in (found automatically)",
        "--thin": "as in emcee",
    },
)
CHECK.add_argument("--not-fitted", action="store_true", default=None, help="the draws were not fitted to these data")
CHECK.add_argument(
    "chain", nargs="?", metavar="CHAIN", help="a sampler, a chain or priors; none for a model without parameters"
)
CALIBRATE = _parser(
    "%ppcalibrate",
    {
        "--log-prob": "log_prob(theta, data), sampled for each mock",
        "--fit": "fit(data, rng), your own inference",
        "--parameters": "the names or indices of a truth that the fit infers",
        "-n --n-mocks": "mocks (500)",
        "--walkers": "per ensemble",
        "--steps": "per chain (from τ)",
    },
)
CALIBRATE.add_argument("truths", metavar="TRUTHS", help="prior(rng), distributions, draws, or a refinement or its Job")


@dataclass(frozen=True)
class Command:
    job: Job[Any]
    out: str | None
    wait: bool


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] in "'\"" else text


def _split(line: str) -> list[str]:
    """Words, of which one that opens a bracket or ends in a comma runs on."""
    words: list[str] = []
    for word in arg_split(line, strict=False):
        last = words[-1] if words else ""
        if sum(map(last.count, "([{")) > sum(map(last.count, ")]}")) or (last.endswith(",") and word[0] != "-"):
            words[-1] += " " + word
        elif word.startswith("#"):
            break
        else:
            words.append(word)
    return words


def _evaluate(text: str, what: str, namespace: Mapping[str, Any]) -> Any:
    source = _unquoted(text)
    try:
        return eval(source, {"Draws": Draws, **namespace})
    except Exception as error:
        if what in ("chain", "truths") and (os.path.isfile(source) or source.endswith((".h5", ".hdf5", ".npy"))):
            return source
        flag = what.upper() if what in ("chain", "truths") else "--" + what.replace("_", "-")
        raise UsageError(f"Cannot evaluate {flag} {text}: {type(error).__name__}: {error}") from None


def _covariates(text: str, namespace: Mapping[str, Any]) -> Any:
    """Several, with commas between, are named as they are written; `table["age"]` by its column."""
    value, tree = _evaluate(text, "x", namespace), ast.parse(_unquoted(text).strip(), mode="eval").body
    if not isinstance(tree, ast.Tuple | ast.List) or len(value) != len(tree.elts) or not all(map(np.ndim, value)):
        return value

    def name(node: ast.expr) -> str:
        column = node.slice if isinstance(node, ast.Subscript) else None
        return column.value if isinstance(column, ast.Constant) and isinstance(column.value, str) else ast.unparse(node)

    names = list(map(name, tree.elts))
    is_literal = any(isinstance(node, ast.List | ast.Tuple) for node in tree.elts)
    return (
        value
        if is_literal
        else dict(zip(names if len(set(names)) == len(names) else map(ast.unparse, tree.elts), value))
    )


def _is_own_statistic(name: str, function: Any) -> bool:
    """A notebook's function outranks a built-in of its name, unless it is plainly part of the fit."""
    if not inspect.isfunction(function) or function.__module__ != "__main__" or name == "log_likelihood":
        return False
    return required_arguments(function) in (1, 2) and function.__code__.co_varnames[0] not in THETA_NAMES


def _statistics(text: str, namespace: Mapping[str, Any]) -> dict[str, Any]:
    chosen: dict[str, Any] = {}
    for name in filter(None, map(str.strip, _unquoted(text).split(","))):
        if name in (*BUILT_IN, "default") and not _is_own_statistic(name, namespace.get(name)):
            chosen[name] = name
        elif name.isidentifier() and name not in namespace:
            chosen[name] = name  # For the message that lists the built-in ones.
        elif isinstance(value := _evaluate(name, "stats", namespace), Mapping):
            chosen |= value
        else:
            chosen[name] = value
    return chosen


def _check(options: dict[str, Any], body: str, namespace: Mapping[str, Any]) -> Plan[Any]:
    if "data" not in options:
        raise UsageError("--data is required, as in: %%ppcheck sampler --data y --x x")
    chain = options.pop("chain", None)
    draws = Prior.recognise(chain) or (
        chain := as_draws(chain, options.pop("discard", None), options.pop("thin", None))
    )
    function = compile_body(body, namespace, draws.fields, options["vectorize"])
    return plan_check(chain, simulate=function, **options)


def _parameters(text: str, truths: Truths, namespace: Mapping[str, Any]) -> Any:
    """The truths' names outrank the notebook's, as they do in the body."""
    words, known = [word.strip() for word in _unquoted(text).split(",")], truths.columns
    if all(word in known or word.isdigit() or (word.isidentifier() and word not in namespace) for word in words):
        return [int(word) if word.isdigit() and word not in known else word for word in words]
    return _evaluate(text, "parameters", {**namespace, **{name: name for name in known}})


def _calibrate(options: dict[str, Any], body: str, namespace: Mapping[str, Any]) -> Plan[Any]:
    if "fit" not in options and "log_prob" not in options:
        raise UsageError("--log-prob or --fit is required, as in: %%ppcalibrate prior --log-prob log_prob")
    truths = Truths.of(options.pop("truths"))
    if "parameters" in options:
        options["parameters"] = _parameters(options["parameters"], truths, namespace)
    function = compile_body(body, namespace, truths.fields, options["vectorize"])
    return plan_calibration(truths, simulate=function, in_magic=True, **options)


_PLANNERS: dict[argparse.ArgumentParser, Callable[..., Plan[Any]]] = {CHECK: _check, CALIBRATE: _calibrate}


def start_cell(parser: MagicArgumentParser, line: str, body: str, namespace: Mapping[str, Any]) -> Command:
    """Start the job that a cell describes. Every mistake in it is a one-line usage error."""
    given = vars(parser.parse_args(_split(line)))
    out, wait, vectorize, stats = (given.pop(name, None) for name in ("out", "wait", "vectorize", "stats"))
    parameters = given.pop("parameters", None)  # Read once the truths' names are known.
    not_fitted = given.pop("not_fitted", None)
    if out is not None and not out.isidentifier():
        raise UsageError(f"--out is {out}; expected a variable's name.")
    x = given.pop("x", None)
    options = {name: _evaluate(text, name, namespace) for name, text in given.items() if text is not None}
    if parameters is not None:
        options["parameters"] = parameters
    if stats is not None:
        options["statistics"] = _statistics(stats, namespace)
    if x is not None:
        options["x"] = _covariates(x, namespace)
    if not_fitted:
        options["fitted"] = False
    workers = options.pop("workers", None)
    options |= {"rng": options.pop("seed", None), "vectorize": vectorize}
    try:
        return Command(start(_PLANNERS[parser](options, body, namespace), workers), out, wait)
    except (TypeError, ValueError, CancelledError) as error:
        raise UsageError(" ".join(str(error).split())) from None
