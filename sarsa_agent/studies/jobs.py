"""Runs as jobs, and how a job is sent to another process and its outcomes brought back."""

import pickle
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from typing import Any, NamedTuple

import cloudpickle

from sarsa_agent.studies import read_files
from sarsa_agent.studies.batches import Run, run_in_batch
from sarsa_agent.studies.identity import Code
from sarsa_agent.studies.outcomes import Outcome
from sarsa_agent.studies.protocol import Heed
from sarsa_agent.studies.single_runs import run_alone


class Job(NamedTuple):
    """A batch of runs in lockstep, or one run alone."""

    runs: list[Run]
    is_batch: bool

    def do(self, heed: Heed = lambda: None) -> list[Outcome]:
        with read_files.recording(setup.task for setup in dict(self.runs) if setup.may_read_files):
            outcomes = run_in_batch(self.runs, heed) if self.is_batch else [run_alone(*self.runs[0], heed)]
        files = {setup: setup.files() or None for setup in dict(self.runs)}
        for (setup, _), outcome in zip(self.runs, outcomes, strict=True):
            outcome.files = files[setup]
        return outcomes

    def failed(self, error: BaseException) -> list[Outcome]:
        outcomes = [Outcome(setup.key, seed) for setup, seed in self.runs]
        for outcome in outcomes:
            outcome.fail(error)
        return outcomes


Deal = Callable[[int], list[Job]]  # the jobs, for this many workers
Done = Iterator[tuple[Job, Any]]


def as_done(jobs: Iterable[Job], submit: Callable[[Job], Any], most: int, look: Any = None) -> Done:
    """Each job with its finished future. At most `most` are out at once, for `look` to see."""
    waiting, out = iter(jobs), dict[Any, Job]()
    while True:
        while len(out) < most and (job := next(waiting, None)):
            out[submit(job)] = job
        if not out:
            return
        if look:
            look(out)
        for future in futures.wait(out, 0.2, futures.FIRST_COMPLETED).done:  # short, so Ctrl-C gets through
            yield out.pop(future), future


class _Unfaithful(Exception):
    """A worker cannot be given the code and values that this process has."""


_faithful: set[tuple[str, str]] = set()  # in a worker: the studies and the code that it has checked


def _do_sent(sent: bytes, may_lack_code: bool) -> list[Outcome]:
    """A worker imports the user's modules from disk, where they may differ from those in the study."""
    try:
        job = pickle.loads(sent)
    except Exception as error:
        raise _Unfaithful(f"{type(error).__name__}: {error}") if may_lack_code else error from None
    for setup in dict(job.runs):
        for code in setup.code:
            if (setup.study, code.digest) not in _faithful and Code.of(code.value).digest != code.digest:
                setup.recipe.make_bare_env().close()  # some envs fill in a global when first made
                if Code.of(code.value).digest != code.digest:
                    raise _Unfaithful("its code or its globals differ there")
            _faithful.add((setup.study, code.digest))
    return job.do()


def send(pool: Any, job: Job, may_lack_code: bool) -> Any:
    failure: futures.Future[Any] = futures.Future()
    try:
        sent = cloudpickle.dumps(job)
    except Exception as error:
        failure.set_exception(_Unfaithful(f"{type(error).__name__}: {error}"))
        return failure
    try:
        return pool.submit(_do_sent, sent, may_lack_code)
    except RuntimeError as error:  # the pool has just broken
        failure.set_exception(error)
        return failure


def collect(done: Done, lost: list[tuple[Job, BaseException]]) -> Iterator[list[Outcome]]:
    """Outcomes of the jobs that could be done. Those that a worker lost go into `lost`."""
    kept_here, cause = [], None
    for job, future in done:
        error = future.exception()
        if isinstance(error, _Unfaithful):
            kept_here.append(job)
            cause = error
        elif error:
            lost.append((job, error))
        else:
            yield future.result()
    if kept_here:
        warnings.warn(f"Some runs are made in this process, not in a worker: {cause}.", stacklevel=1)
    yield from (job.do() for job in kept_here)
