"""Runs in other processes of this machine."""

import contextlib
import os
import signal
import sys
from collections.abc import Iterator
from typing import Any

from joblib.externals import loky

from sarsa_agent.studies.jobs import Job, as_done, collect, send
from sarsa_agent.studies.outcomes import Outcome

_THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def _nothing() -> None:
    """Receiving it imports torch. loky takes growth after a worker's first task for a leak, and ends it."""


class _Processes:
    """Each takes seconds to start, so they are kept for as long as they are as new ones would be."""

    pool: Any = None
    origin: Any = None

    @classmethod
    def get(cls, count: int, origin: Any) -> Any:
        if cls.pool is not None and cls.origin == origin:
            with contextlib.suppress(RuntimeError):  # it has broken
                cls.pool.submit(_nothing)
                return cls.pool
        cls.kill()
        limits = {name: os.environ.get(name, "1") for name in _THREAD_COUNTS}
        deaf = {"initializer": signal.signal, "initargs": (signal.SIGINT, signal.SIG_IGN)}
        cls.pool, cls.origin = loky.ProcessPoolExecutor(count, timeout=300, env=limits, **deaf), origin
        return cls.pool

    @classmethod
    def kill(cls) -> None:
        pool, cls.pool = cls.pool, None
        if pool is not None:
            pool.shutdown(kill_workers=True)


def in_processes(jobs: list[Job], count: int) -> Iterator[list[Outcome]]:
    users = {code.digest for job in jobs for setup in dict(job.runs) for code in setup.code if code.is_users}
    origin = count, os.getcwd(), sys.path.copy(), os.environ.copy(), users

    def submit(job: Job) -> Any:
        return send(_Processes.get(count, origin), job, may_lack_code=True)

    try:
        suspects: list[tuple[Job, BaseException]] = []
        yield from collect(as_done(jobs, submit, count), suspects)
        # A worker's death takes the others' runs with it, so each is tried again by itself.
        for job in [Job([run], suspect.is_batch) for suspect, _ in suspects for run in suspect.runs]:
            lost: list[tuple[Job, BaseException]] = []
            yield from collect(as_done([job], submit, 1), lost)
            yield from (job.failed(error) for _, error in lost)
    except BaseException:
        _Processes.kill()
        raise
