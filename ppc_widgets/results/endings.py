"""How a headline says that its run is incomplete."""

from ..jobs.plan import State

_ENDINGS = {"failed": "the run failed", "stopped": "the run was stopped"}


def ending_words(state: State, done: int, target: int) -> str:
    """Empty for a run that reached its target without an error."""
    return _ENDINGS.get(state, "the run is not finished") if done < target or state == "failed" else ""
