"""A magic's line, as the plan of a run."""

import argparse
import difflib
import re
from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import dataclass
from typing import Any

from IPython.core.error import UsageError
from IPython.core.magic_arguments import MagicArgumentParser
from IPython.utils.process import arg_split  # type: ignore[attr-defined]

from ..calibration.calibrate import plan_calibration
from ..calibration.truths import Truths
from ..inputs.replicates import is_tree
from ..jobs.job import Job
from ..jobs.launch import start
from ..jobs.plan import Plan
from ..jobs.streams import seed_from
from ..predictive.arguments import plan_check, read_draws
from ..predictive.from_sampler import UnreadableError
from . import expressions
from .cell import Parameters, compile_body
from .kernel import with_cell_names
from .variables import Namespace

Texts = dict[str, Any]  # Each option as it was typed, or True for a switch.
_KEYWORDS = {"seed": "rng", "stats": "statistics"}  # Where a flag and its function's keyword differ.
_READERS = {"stats": expressions.statistics, "x": expressions.covariates}


def _parser(name: str, options: dict[str, str], switches: dict[str, str]) -> MagicArgumentParser:
    parser = MagicArgumentParser(name, add_help=False)
    parser.allow_abbrev = False
    options = options | {
        "--log-likelihood": "log_likelihood(theta, data)",
        "--seed": "repeats a run",
        "--workers": "a count, or an executor",
    }
    for flags, meaning in options.items():
        parser.add_argument(*flags.split(), metavar="EXPR", help=meaning)
    parser.add_argument("--out", metavar="NAME", help="bind the Job to this name")
    switches = switches | {"--vectorize": "theta has one row per draw", "--wait": "block until the run ends"}
    for flag, meaning in switches.items():
        parser.add_argument(flag, action="store_true", default=None, help=meaning)
    return parser


CHECK = _parser(
    "%ppcheck",
    {
        "--data": "the observed values, or a dict of data sets",
        "--x": "each point's place; or several covariates, with commas between, or a table of them",
        "--groups": "each point's label",
        "--replicates": "synthetic data sets that are already made, in place of a body",
        "--stats": "built-in names and your functions, with commas between",
        "-n --n-replicates": "synthetic data sets (4000)",
        "--discard": "steps of burn-in (found automatically)",
        "--thin": "as in emcee",
    },
    {"--not-fitted": "the draws were not fitted to these data"},
)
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
    {},
)
CALIBRATE.add_argument("truths", metavar="TRUTHS", help="prior(rng), distributions, draws, or a refinement or its Job")


@dataclass(frozen=True)
class Command:
    job: Job[Any]
    out: str | None
    wait: bool
    cell: str  # With its seed, so that it repeats the run.


def cell_text(parser: MagicArgumentParser, line: str, body: str | None) -> str:
    return f"{parser.prog} {line}" if body is None else f"%{parser.prog} {line}\n{body.rstrip()}"


def split_line(line: str) -> list[str]:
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


def _parse(parser: MagicArgumentParser, words: list[str]) -> Texts:
    flags = re.findall(r"\[(--?[\w-]+)", parser.format_usage())
    given, rest = parser.parse_known_args(words)
    if unknown := next((word for word in rest if word.startswith("-")), None):
        guess = "".join(f" Did you mean {flag}?" for flag in difflib.get_close_matches(unknown, flags, 1))
        raise UsageError(f"There is no flag {unknown}.{guess} The flags are {', '.join(flags)}.")
    if rest:
        raise UsageError(f'{" ".join(rest)} follows no flag. Quote a value that has spaces, as in --data "y - 5".')
    return {name: text for name, text in vars(given).items() if text is not None}


def _read(texts: Texts, namespace: Namespace) -> dict[str, Any]:
    """The values of the options, under their function's keywords."""
    values = {}
    for name, text in texts.items():
        read = _READERS.get(name, expressions.evaluate)
        values[_KEYWORDS.get(name, name)] = True if text is True else read(text, name, namespace)
    return values


def _check(texts: Texts, body: str | None, namespace: Namespace) -> Plan[Any]:
    fitted, options = False if texts.pop("not_fitted", False) else None, _read(texts, namespace)
    chain, options["rng"] = options.pop("chain", None), seed_from(options.get("rng"))
    if "data" not in options and (body is not None or not is_tree(chain)):
        raise UsageError("--data is required, as in: %ppcheck sampler --data y --x x")
    if body is not None:
        draws = options["draws"] = read_draws(chain, options.get("discard"), options.get("thin"), options["rng"])
        parameters = Parameters(draws.fields, draws.keyed, chain is not None, draws.has_blobs)
        options["simulate"] = compile_body(body, namespace, parameters, "vectorize" in options)
    titles = expressions.titles(texts.get("data", ""), texts.get("x", ""), options.get("data"))
    return plan_check(chain, fitted=fitted, titles=titles, **options)


def _calibrate(texts: Texts, body: str | None, namespace: Namespace) -> Plan[Any]:
    if "fit" not in texts and "log_prob" not in texts:
        raise UsageError("--log-prob or --fit is required, as in: %%ppcalibrate prior --log-prob log_prob")
    chosen = texts.pop("parameters", None)
    options = _read(texts, namespace)
    truths = Truths.of(options.pop("truths"))
    if chosen is not None:
        options["parameters"] = expressions.parameters(chosen, truths.columns, namespace)
    function = compile_body(
        body or "", namespace, Parameters(truths.fields, truths.keys is not None), "vectorize" in options
    )
    return plan_calibration(truths, simulate=function, in_magic=True, **options)


_PLANNERS: dict[argparse.ArgumentParser, Callable[..., Plan[Any]]] = {CHECK: _check, CALIBRATE: _calibrate}


def start_cell(parser: MagicArgumentParser, line: str, body: str | None, namespace: Namespace) -> Command:
    """Start the job that a cell describes. A mistake in it is a usage error."""
    words = split_line(line)
    texts = _parse(parser, words)
    out, wait, has_seed = texts.pop("out", None), texts.pop("wait", False), "seed" in texts
    if out is not None and not out.isidentifier():
        raise UsageError(f"--out is {out}; expected a variable's name.")
    workers = expressions.evaluate(texts.pop("workers", "None"), "workers", namespace)
    try:
        job = start(_PLANNERS[parser](texts, body, namespace), workers)
    except UnreadableError as error:
        raise UsageError(with_cell_names(error.with_cell(" ".join(words)))) from None
    except (TypeError, ValueError, CancelledError) as error:
        raise UsageError(_with_flags(" ".join(str(error).split()))) from None
    return Command(job, out, wait, cell_text(parser, " ".join(words) + f" --seed {job.seed}" * (not has_seed), body))


def _with_flags(message: str) -> str:
    """A message opens with the keyword at fault, for which a cell has a flag."""
    flags = {keyword: f"--{flag}" for flag, keyword in _KEYWORDS.items()} | {"n_replicates": "-n", "n_mocks": "-n"}
    keyword, _, rest = message.partition(" ")
    return f"{flags.get(keyword, keyword)} {rest}"
