"""SB3, and many users' envs, draw from the global generators."""

import contextlib
import random
from collections.abc import Iterator

import numpy as np
import torch


@contextlib.contextmanager
def seeded_globals(seed: int) -> Iterator[None]:
    """Within it the global generators follow `seed`. Afterwards they go on as if it had never been."""
    states = random.getstate(), np.random.get_state()  # noqa: NPY002
    with torch.random.fork_rng([]):
        random.seed(seed)
        np.random.seed([seed % 2**32, seed >> 32])  # noqa: NPY002
        torch.default_generator.manual_seed(seed)
        try:
            yield
        finally:
            random.setstate(states[0])
            np.random.set_state(states[1])  # noqa: NPY002
