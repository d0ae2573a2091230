"""A task's observations laid out as a picture."""

from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium.envs.toy_text import CliffWalkingEnv, FrozenLakeEnv
from matplotlib.ticker import MaxNLocator

from sarsa_envs.analysis.model import name_of
from sarsa_envs.finite.grid import MOVES, GridEnv
from sarsa_envs.maps.walled_square import heading
from sarsa_envs.tasks.continuous_grid import ContinuousGridWorld
from sarsa_envs.tasks.puddle_world import PuddleWorld


class Plane(NamedTuple):
    """Arrays have the picture's shape `(rows, columns)`, with row 0 on top."""

    observations: np.ndarray  # flat, a row after another
    x: np.ndarray
    y: np.ndarray
    blocked: np.ndarray  # walls, cliffs and holes
    goals: np.ndarray
    extent: tuple[float, float, float, float]
    moves: np.ndarray | None  # each action's (right, up), where actions are directions
    names: tuple[str, str]

    @property
    def is_idle(self) -> np.ndarray:
        """Where no step begins."""
        return self.blocked | self.goals

    def frame(self, ax: Any) -> None:
        """Draw walls in grey and goals in red, and set the axes."""
        colours = self.blocked[..., None] * (0.35, 0.35, 0.35, 1) + self.goals[..., None] * (0.8, 0.2, 0.2, 1)
        self.show(ax, colours, zorder=1)
        ax.set(xlabel=self.names[0], ylabel=self.names[1])
        if self.observations.ndim == 1:
            ax.xaxis.set_major_locator(MaxNLocator(integer=True))
            ax.yaxis.set_major_locator(MaxNLocator(integer=True))

    def show(self, ax: Any, image: np.ndarray, **options: Any) -> Any:
        aspect = "auto" if self.moves is None else "equal"
        return ax.imshow(image, extent=self.extent, aspect=aspect, interpolation="nearest", **options)


def has_plane(env: gym.Env[Any, Any]) -> bool:
    base = env.unwrapped
    return isinstance(base, GridEnv | FrozenLakeEnv | CliffWalkingEnv) or base.observation_space.shape == (2,)


def plane_of(env: gym.Env[Any, Any], resolution: int) -> Plane:
    """A grid's cells, or about `resolution` points on each axis of a box."""
    base = env.unwrapped
    if isinstance(base, GridEnv):
        return _cells(
            base.layout.walls | base.layout.cliffs | base.layout.holes, base.layout.goals, base.moves
        )
    if isinstance(base, FrozenLakeEnv):
        return _cells(np.isin(base.desc, b"H"), np.isin(base.desc, b"G"), MOVES[::-1])
    if isinstance(base, CliffWalkingEnv):
        return _cells(base._cliff, np.arange(base.nS).reshape(base.shape) == base.nS - 1, MOVES)
    if isinstance(base.observation_space, gym.spaces.Box) and has_plane(env):
        return _points(base, resolution)
    raise ValueError(
        f"{name_of(env)} is no grid and has no two-dimensional box of observations, so it has no map. "
        "For a finite task, use plots.values_against_truth."
    )


def _cells(blocked: np.ndarray, goals: np.ndarray, moves: np.ndarray) -> Plane:
    rows, columns = blocked.shape
    y, x = np.mgrid[:rows, :columns]
    extent = (-0.5, columns - 0.5, rows - 0.5, -0.5)
    directions = np.column_stack([moves[:, 1], -moves[:, 0]])
    return Plane(np.arange(blocked.size), x, y, blocked, goals, extent, directions, ("Column", "Row"))


def _points(base: Any, resolution: int) -> Plane:
    space = base.observation_space
    if not space.is_bounded():
        raise ValueError(f"A map needs finite bounds, and the observations are {space}.")
    blocked = goals = np.zeros((resolution, resolution), bool)
    if isinstance(base, ContinuousGridWorld):
        block = np.ones([max(1, round(resolution / side)) for side in base.layout.shape], bool)
        blocked, goals = (
            np.kron(base.layout.walls | base.layout.holes, block),
            np.kron(base.layout.goals, block),
        )
    (left, bottom), (right, top), (rows, columns) = space.low, space.high, np.indices(blocked.shape) + 0.5
    x, y = left + (right - left) * columns / blocked.shape[1], top - (top - bottom) * rows / len(blocked)
    if isinstance(base, PuddleWorld):
        goals = np.asarray(base.dynamics.is_goal(x, y))
    walks = isinstance(base, ContinuousGridWorld | PuddleWorld)
    return Plane(
        np.column_stack([x.ravel(), y.ravel()]).astype(space.dtype),
        x,
        y,
        blocked,
        goals,
        (left, right, bottom, top),
        np.array([heading(action) for action in range(4)]) if walks else None,
        ("Position", "Velocity") if "MountainCar" in type(base).__name__ else ("x", "y"),
    )
