"""SB3, and many users' envs, draw from the global generators."""

import contextlib
import random
import threading
from collections.abc import Iterator

import numpy as np
import torch

ONE_THREAD = threading.RLock()  # may use them at a time


@contextlib.contextmanager
def seeded_globals(seed: int) -> Iterator[None]:
    """Within it the global generators follow `seed`. Afterwards they go on as if it had never been."""
    with ONE_THREAD, torch.random.fork_rng([]):
        states = random.getstate(), np.random.get_state()  # noqa: NPY002
        random.seed(seed)
        np.random.seed([seed % 2**32, seed >> 32])  # noqa: NPY002
        torch.default_generator.manual_seed(seed)
        try:
            yield
        finally:
            random.setstate(states[0])
            np.random.set_state(states[1])  # noqa: NPY002
