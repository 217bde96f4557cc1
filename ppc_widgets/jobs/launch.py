"""Turn the keywords that all three methods share into a result or a job."""

import sys
from typing import Any, TypedDict

from tqdm import tqdm

from .job import Job
from .plan import Plan, ResultT
from .runner import Runner
from .task import one_blas_thread

_TRIAL_PATIENCE = 0.5


class RunOptions(TypedDict, total=False):
    rng: Any
    vectorize: bool
    workers: Any
    progress: bool


def start(plan: Plan[ResultT], workers: Any) -> Job[ResultT]:
    """Copy the plan's work on this thread, and run it in the background."""
    job = Job(plan, Runner(plan, workers, background=True))
    job.start()
    return job


def launch(plan: Plan[ResultT], workers: Any, progress: bool, background: bool) -> ResultT | Job[ResultT]:
    if background:
        job = start(plan, workers)
        job.raise_early_mistake(_TRIAL_PATIENCE)
        return job
    job = Job(plan, Runner(plan, workers, background=False))
    with tqdm(total=plan.target, unit=f" {plan.noun}", disable=not progress, delay=1, leave=False) as bar:
        job.run(on_batch=lambda: bar.update(plan.completed - bar.n))
    for line in job.progress().messages:
        print(line, file=sys.stderr)
    try:
        with one_blas_thread():
            return job.result()
    except BaseException as error:
        error.partial = job.partial()  # type: ignore[attr-defined]
        if plan.completed:
            error.add_note(f"The {plan.completed:,} {plan.noun} already done are this error's `.partial`.")
        raise
