"""Small envs and shorthands that many tests share."""

import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from sarsa_envs.registration import CONTINUOUS, TASKS

ROOT = Path(__file__).parent.parent
NAMES = [task.name.removesuffix("-v0") for task in TASKS]
FINITE = [name for name, task in zip(NAMES, TASKS, strict=True) if task.family != CONTINUOUS]


def full(name):
    return f"SarsaEnvs/{name}-v0"


def make(name, /, **arguments):
    return gym.make(full(name), **arguments)


def chain(*rewards, **arguments):
    """One action, through one state for each reward, to the end."""
    last = len(rewards) - 1
    table = [[[(1.0, min(s + 1, last), reward, s == last)]] for s, reward in enumerate(rewards)]
    return make("FiniteMDP", P=table, **arguments)


def python(code, **options):
    """What a new process prints."""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


class Guess(gym.Env):
    """Three rounds of naming which of two observations is on show, for 1 each."""

    def __init__(self, space, first_action=0):
        self.observation_space, self.action_space = space, spaces.Discrete(2, start=first_action)
        space.seed(0)
        draws = [space.sample() for _ in range(20)]
        flat = np.array([spaces.flatten(space, draw) for draw in draws], float)
        self.choices = draws[0], draws[abs(flat - flat[0]).sum(axis=1).argmax()]

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.rounds = 0
        return self.show(), {}

    def step(self, action):
        assert action in self.action_space
        reward, self.rounds = float(action - self.action_space.start == self.shown), self.rounds + 1
        return self.show(), reward, self.rounds == 3, False, {}

    def show(self):
        self.shown = int(self.np_random.integers(2))
        return self.choices[self.shown]


class Choice(gym.Env):
    """One choice. The masked action pays -100, and the others -1 and -2."""

    observation_space, action_space = spaces.Discrete(1), spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        return 0, {"action_mask": self.action_masks()}

    def step(self, action):
        return 0, [-100.0, -1.0, -2.0][action], True, False, {}

    def action_masks(self):
        return np.array([False, True, True])


SPACES = {
    "box": spaces.Box(-1, 1, (2,)),
    "shifted": spaces.Discrete(4, start=5),
    "multi_discrete": spaces.MultiDiscrete([3, 4]),
    "multi_binary": spaces.MultiBinary(2),
    "tuple": spaces.Tuple([spaces.Discrete(3), spaces.Discrete(2)]),
    "dict": spaces.Dict(a=spaces.Box(0, 1, (1,)), b=spaces.Discrete(3)),
    "nested": spaces.Dict(a=spaces.Dict(b=spaces.Box(0, 1, (1,))), c=spaces.Tuple([spaces.Discrete(3)])),
}


class InPlace(gym.ObservationWrapper):
    """It returns the same array at every step."""

    buffer = np.zeros(2, np.float32)

    def observation(self, observation):
        self.buffer[:] = observation
        return self.buffer
