"""Read emcee's HDF files without disturbing a run that is still writing them."""

import os
import time
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numpy as np

from ..arrays import Array
from .stored import Stored, no_stored_chain

T = TypeVar("T")
_SIGNATURE = b"\x89HDF\r\n\x1a\n"
_RECENT_SECONDS = 2.0
_PATIENCE_SECONDS = 20.0
_OTHER_FORMATS = {
    ".npz": "np.load({0!r})['chain']",
    ".csv": "pandas.read_csv({0!r}, comment='#')",
    ".parquet": "pandas.read_parquet({0!r})",
    ".fits": "astropy.table.Table.read({0!r})",
    ".json": "bilby.read_in_result({0!r})",
}


def read_hdf(path: str, group: str | None, extract: Callable[[Stored], T]) -> T:
    """Apply `extract` to the file's completed steps, again if a writer tore the view."""
    import h5py

    if not os.path.isfile(path):
        raise ValueError(f"There is no file {path!r} (looked from {os.getcwd()}); expected emcee's .h5 file.")
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        before = os.stat(path).st_mtime_ns
        try:
            # Given a file object, HDF5 takes no lock and shares no state with a writer.
            with open(path, "rb", buffering=0) as handle:
                _require_hdf(handle.read(len(_SIGNATURE)), path)
                with h5py.File(handle, "r") as file:
                    return extract(_stored(file, path, group))
        except (OSError, KeyError, RuntimeError, ValueError, IndexError) as error:
            time.sleep(0.02 if time.time() - os.path.getmtime(path) < _RECENT_SECONDS else 0)
            if time.monotonic() < deadline and _is_being_written(path, before, torn=not isinstance(error, ValueError)):
                continue
            if isinstance(error, ValueError):
                raise
            raise ValueError(f"Cannot read {path!r}: it is damaged or cut short ({error}).") from None


def _is_being_written(path: str, before: int, torn: bool) -> bool:
    status = os.stat(path)
    # A writer may be held up halfway through a step, so a recent change is enough to explain a torn view.
    return status.st_mtime_ns != before or (torn and 0 <= time.time() - status.st_mtime < _RECENT_SECONDS)


def _require_hdf(head: bytes, path: str) -> None:
    if head != _SIGNATURE:
        line = _OTHER_FORMATS.get(os.path.splitext(path)[1].lower()) or _text_loader(path)
        raise ValueError(
            f"{path!r} is not an HDF5 file; expected emcee's .h5 file, or a .npy or .nc file. "
            f"Load any other format as an array first, for example: chain = {line.format(path)}"
        )


def _text_loader(path: str) -> str:
    """A header's names must be kept: they are what tells weights and log-likelihoods from parameters."""
    with open(path, errors="replace") as file:
        words = file.readline(1000).lstrip("#").split()
    has_header = words and words[0].isidentifier() and words[0] not in ("nan", "inf")
    return "np.genfromtxt({0!r}, names=True)" if has_header else "np.loadtxt({0!r})"


def _stored(file: Any, path: str, name: str | None) -> Stored:
    runs: list[str] = []
    file.visititems(lambda key, item: runs.append(key) if "iteration" in item.attrs else None)
    if not runs and "posterior" in file:
        loader = "bilby.read_in_result" if "search_parameter_keys" in file else "arviz.from_netcdf"
        raise ValueError(f"{path!r} holds a posterior and no emcee run. Load it first: chain = {loader}({path!r})")
    if not runs:
        raise ValueError(
            f"{path!r} holds {list(file)} and no emcee run. Pass the array itself: h5py.File({path!r})[name]."
        )
    if name is None and len(runs) == 1:
        name = runs[0]
    if name is None or name.strip("/") not in runs:
        raise ValueError(
            f"{path!r} holds the runs {runs}{'' if name is None else f', and none named {name!r}'}. "
            f"Choose one with emcee.backends.HDFBackend({path!r}, name={runs[0]!r}, read_only=True)."
        )
    group = file[name]
    length, samples, log_prob = int(group.attrs["iteration"]), group["chain"], group["log_prob"]
    if not length:
        raise no_stored_chain(repr(path))
    # Space for steps not yet written reads as zeros.
    if length > min(len(samples), len(log_prob)) or not samples[length - 1].any():
        raise OSError(f"step {length} is counted but not written")
    return Stored(
        samples, length, log_prob, blobs=_FileBlobs(os.path.abspath(path), name, group) if "blobs" in group else None
    )


class _FileBlobs:
    """Reads blobs when they are wanted, from a file that must still hold the same run."""

    def __init__(self, path: str, name: str, group: Any) -> None:
        self._path, self._name, self._first_step = path, name, group["chain"][0]

    def __call__(self, positions: Array) -> Array:
        return read_hdf(self._path, self._name, partial(self._read, positions))

    def _read(self, positions: Array, stored: Stored) -> Array:
        steps, walkers = np.divmod(positions, len(self._first_step))
        if steps.max() >= stored.length or not np.array_equal(stored.samples[0], self._first_step):
            raise ValueError(f"{self._path!r} now holds another run; expected the one whose draws were read.")
        blobs = stored.samples.parent["blobs"]
        return np.array([blobs[step, walker] for step, walker in zip(steps, walkers)])
