"""Finding a reader for each data set, and verifying what they read."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..families.parameters import BadParameterError
from ..inputs.grid import Grid
from ..inputs.joint import Key
from ..jobs.generators import GlobalStates
from .description import describe
from .function import SamplersFunction
from .model import ReadModel
from .points import Points
from .readers import NormalReader, Reader, readers_for, refined
from .refusal import NO_FAMILY, NotFollowedError, UnreadableError
from .trace import LATE_FACTORS, Trace, accounts_for
from .verification import Candidate, Verifier

_TOLERANCE = 1e-5  # Of a difference in the log-probability: above rounding in any likelihood that a sampler can use.


@dataclass
class Reading:
    model: ReadModel
    candidates: dict[Key, Candidate]
    traces: list[Trace]

    @property
    def is_normalised(self) -> bool:
        """Whether the function also holds the families' normalisations."""
        own = sum(item.log_likelihoods(self.model.probes[0]) for item in self.candidates.values())
        return accounts_for(self.traces, np.asarray(own), _TOLERANCE)

    def masks(self) -> dict[Key, Array]:
        """Of the points that the function uses, in each data set's shape."""
        return {key: reader.is_read.reshape(reader.shape) for key, reader in self.model.readers.items()}

    def notes(self) -> dict[Key, list[str]]:
        return {key: describe(self.model.function, self.model.points, item) for key, item in self.candidates.items()}


def read_model(function: SamplersFunction, points: Points) -> Reading:
    """Raises `UnreadableError`, unless what was read holds against the real function."""
    restore = GlobalStates().restore
    try:
        with np.errstate(all="ignore"):
            return verified_reading(function, points)
    except Exception as error:
        raise UnreadableError.of(function, NotFollowedError.after(error), list(points.spans)) from None
    finally:
        restore()


def verified_reading(function: SamplersFunction, points: Points) -> Reading:
    verifier, failures = Verifier(function, points), list[NotFollowedError]()
    if not verifier.is_repeatable():
        raise NotFollowedError("it gives different values for the same parameters, as one with random numbers does")
    if not function.matches_chain(verifier.log_probs):
        raise NotFollowedError(
            "it no longer gives the log-probabilities that the sampler stored: a variable that it reads has changed "
            "since the fit"
        )
    for late_factor in LATE_FACTORS:
        try:
            reading = search(function, points, late_factor)
            if not (kind := verifier.mismatch(reading.candidates, _TOLERANCE, moves_the_rest=True)):
                return reading
            names = " and ".join(dict.fromkeys(item.families[0].name for item in reading.candidates.values()))
            failures.append(reading.traces[0].failure(f"it looks like {names}, but differs from that for data {kind}"))
        except NotFollowedError as error:
            failures.append(error)
        if not failures[0].has_escaped:
            break
    raise failures[0]


class _Traces:
    """At the draws tried. Each is made once, and only when it is asked for."""

    def __init__(self, model: ReadModel) -> None:
        self.model = model
        self.error: Exception | None = None
        self._made: list[Trace] = []

    def first(self, count: int | None = None) -> list[Trace]:
        for theta in self.model.function.theta[len(self._made) : count]:
            if self.error:
                raise self.error
            try:
                self._made.append(self.model.trace(theta))
            except Exception as error:
                self.error = error
                raise
        return self._made[:count]


def search(function: SamplersFunction, points: Points, late_factor: float = 1.0) -> Reading:
    """Try each data set's readers in turn, until all have one that makes sense of the traces. Nothing is verified."""
    queues = {key: readers_for(span, points.shapes[key], points.values[span]) for key, span in points.spans.items()}
    failure, is_refined = None, False
    while all(queues.values()):
        traces = _Traces(ReadModel(function, points, {key: queue[0] for key, queue in queues.items()}, late_factor))
        readers, candidates, errors = {}, {}, {}
        for key, queue in queues.items():
            try:
                readers[key], candidates[key] = _try_reader(queue[0], traces)
            except Exception as error:
                errors[key] = NotFollowedError.after(error)
        if not errors:
            better = {key: refined(reader, reader.family(traces.first(1)[0])) for key, reader in readers.items()}
            if is_refined or all(better[key] is reader for key, reader in readers.items()):
                return Reading(replace(traces.model, readers=readers), candidates, traces.first())
            queues, is_refined = {key: [reader] for key, reader in better.items()}, True
        # Where the call itself failed, the probes of counts are the first suspects.
        suspects = [key for key in errors if traces.error and queues[key][0].checks_normalisation]
        for key in suspects or errors:
            # The first plain normal's failure says most: later ones only move its probes.
            if type(queues[key].pop(0)) is NormalReader and failure is None:
                failure = errors[key] if key is None else errors[key].about(key)
    raise failure or NotFollowedError(NO_FAMILY)


def _try_reader(reader: Reader, traces: _Traces) -> tuple[Reader, Candidate]:
    """The reader, knowing which points the function uses, and its families. Raises if they make no sense."""
    (first,), points = traces.first(1), traces.model.points
    counts = first.uses()[reader.span]
    if counts.max() > 1:
        raise first.failure("it uses two arrays that both equal the data, so there is no telling which are the data")
    is_read = reader.narrowed((counts > 0) & ~np.isnan(points.values[reader.span]), first)
    if not is_read.any():
        raise first.failure("its value does not follow from the data given")
    reader = replace(reader, is_read=is_read)
    grid = Grid(reader.shape, None if is_read.all() else np.flatnonzero(is_read))
    try:
        Candidate.of(reader.span, grid, [reader.family(first)])  # Most wrong readers fail here, at one call.
        candidate = Candidate.of(reader.span, grid, [reader.family(trace) for trace in traces.first()])
    except (BadParameterError, np.linalg.LinAlgError):
        raise first.failure(reader.why_not(first)) from None
    own = candidate.log_likelihoods(first.log.probes[0])
    if reader.checks_normalisation and not accounts_for(traces.first(), own, _TOLERANCE):
        raise first.failure(NO_FAMILY)
    draws_differ = np.ptp(traces.model.function.theta, axis=0).any()
    if draws_differ and len(points.shapes) == 1 and np.ptp(own) <= 1e-11 * abs(own[0]):
        raise first.failure("its terms with the data do not depend on the parameters; it may use a copy made earlier")
    return reader, candidate
