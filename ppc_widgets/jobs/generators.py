"""Seeding the random generators that a user's function draws from without being handed them.

While a batch runs they follow its stream, so that one seed gives one result. Afterwards they are as they were.
"""

import random
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from contextvars import ContextVar
from functools import partial
from typing import Any

import numpy as np

NUMPY_GLOBAL, PYTHON_GLOBAL = np.random.mtrand._rand, random.seed.__self__  # type: ignore[attr-defined]


def is_private_generator(value: Any) -> bool:
    is_generator = type(value) in (np.random.Generator, np.random.RandomState, random.Random)
    return is_generator and value is not NUMPY_GLOBAL and value is not PYTHON_GLOBAL


def _restorer(generator: Any) -> Callable[[], None]:
    if isinstance(generator, np.random.Generator):
        return partial(setattr, generator.bit_generator, "state", generator.bit_generator.state)
    if isinstance(generator, np.random.RandomState):
        return partial(generator.set_state, generator.get_state(legacy=False))
    return partial(generator.setstate, generator.getstate())


def _seed(generator: Any, word: int) -> None:
    if isinstance(generator, np.random.Generator):
        generator.bit_generator.state = type(generator.bit_generator)(word).state
    else:
        generator.seed(word)


class GlobalStates:
    """Those of `np.random` and `random`, as they are now."""

    def __init__(self) -> None:
        self._numpy, self._python = NUMPY_GLOBAL.get_state(legacy=False), PYTHON_GLOBAL.getstate()

    def __eq__(self, other: Any) -> bool:
        pairs = zip(self._numpy["state"].values(), other._numpy["state"].values())
        return self._python == other._python and all(np.array_equal(*pair) for pair in pairs)

    def restore(self) -> None:
        NUMPY_GLOBAL.set_state(self._numpy)
        PYTHON_GLOBAL.setstate(self._python)


class Borrowed:
    """The generators that one batch may seed. `undo` is given what puts them back.

    `np.random` and `random` are slow to seed, and also serve whatever the user is running meanwhile. So they are
    left alone unless `with_globals`.
    """

    def __init__(self, private: Sequence[Any], with_globals: bool, undo: ExitStack) -> None:
        self._private, self._undo = private, undo
        self._has_globals = self._has_numba = self._used_globals = False
        self._fresh: GlobalStates | None = None
        for generator in private:
            undo.callback(_restorer(generator))
        undo.callback(_borrowed.set, _borrowed.get())
        _borrowed.set(self)
        if with_globals:
            self._borrow_globals()

    @property
    def used_globals(self) -> bool:
        """Whether anything has drawn from `np.random` or `random` since they were first seeded."""
        self._used_globals = self._used_globals or (self._fresh is not None and self._fresh != GlobalStates())
        return self._used_globals

    def _borrow_globals(self) -> None:
        self._has_globals = True
        self._undo.callback(GlobalStates().restore)

    def seed(self, word: int, needs_globals: bool) -> None:
        if needs_globals and not self._has_globals:
            self._borrow_globals()
        numba = sys.modules.get("numba._helperlib")
        if not (self._has_globals or self._private or numba):
            return
        words = np.random.SeedSequence(word).generate_state(4 + len(self._private)).tolist()
        if self._has_globals:
            self._used_globals = needs_globals or self.used_globals
            _seed(NUMPY_GLOBAL, words[0])
            _seed(PYTHON_GLOBAL, words[1])
            self._fresh = None if self._used_globals else GlobalStates()
        if numba:
            self._seed_numba(numba, words[2:4])
        for generator, word in zip(self._private, words[4:]):
            _seed(generator, word)

    def _seed_numba(self, numba: Any, words: list[int]) -> None:
        """Compiled by numba, `np.random` and `random` have states of their own, for each thread."""
        for pointer, word in zip((numba.rnd_get_np_state_ptr(), numba.rnd_get_py_state_ptr()), words):
            if not self._has_numba:
                self._undo.callback(numba.rnd_set_state, pointer, numba.rnd_get_state(pointer))
            numba.rnd_seed(pointer, word)
        self._has_numba = True


_borrowed: ContextVar[Borrowed | None] = ContextVar("borrowed", default=None)


def seed_globals(rng: np.random.Generator, needs_globals: bool = False) -> None:
    """Tie the running batch's borrowed generators to `rng`, before a call of the user's function.

    `needs_globals` is for a function that may copy `np.random`'s state without drawing from it, as emcee does.
    """
    word = rng.bit_generator.random_raw()  # Always one, so that the rest of `rng` is the same everywhere.
    if borrowed := _borrowed.get():
        borrowed.seed(word, needs_globals)
