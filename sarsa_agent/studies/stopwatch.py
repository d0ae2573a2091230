"""The time that a run spends on its own training."""

import functools
import gc
import threading
import time
from collections.abc import Callable
from typing import Any, Self


class Stopwatch:
    """This thread's CPU time, less garbage collections, whose cost comes from the rest of the process."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self._thread, self._tick = threading.get_ident(), _tick_of(time.thread_time)
        self._began: tuple[float, float] | None = None
        self._is_collecting = False

    def __enter__(self) -> Self:
        gc.callbacks.append(self._on_collection)
        return self

    def __exit__(self, *_: object) -> None:
        gc.callbacks.remove(self._on_collection)

    def start(self) -> None:
        self._began = time.perf_counter(), time.thread_time()

    def stop(self) -> None:
        began, self._began = self._began, None
        if began:  # a coarse CPU clock, as on Windows, only bounds the time that has passed
            self.seconds += min(time.thread_time() - began[1] + self._tick, time.perf_counter() - began[0])

    def reading_with(self, last_work: Callable[[], Any]) -> float:
        """The seconds if the run ended now, with work that it would do only then, such as LSTD's solve."""
        before = self.seconds
        self.start()
        last_work()
        self.stop()
        total, self.seconds = self.seconds, before
        return total

    def _on_collection(self, phase: str, _: Any) -> None:
        if threading.get_ident() != self._thread:
            return
        if phase == "start" and self._began:
            self.stop()
            self._is_collecting = True
        elif phase == "stop" and self._is_collecting:
            self._is_collecting = False
            self.start()


@functools.cache
def _tick_of(clock: Callable[[], float]) -> float:
    """The smallest step of a clock. Windows reports a far finer one than it has."""
    first, deadline = clock(), time.perf_counter() + 0.05
    while (now := clock()) == first and time.perf_counter() < deadline:
        pass
    return now - first or 0.05
