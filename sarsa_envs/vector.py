"""The native vector env behind `gym.make_vec`, for every task."""

import functools
import pkgutil
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from sarsa_envs import checks
from sarsa_envs.classics import check_fits
from sarsa_envs.env import TaskEnv, action_index
from sarsa_envs.portable import Kernel, NotPortable
from sarsa_envs.portable.origins import OUR_PACKAGES, package_of
from sarsa_envs.simulator import Simulator, new_simulator, stream_addresses

MAX_ENVS = 2**17


def _advance(
    world: Simulator,
    n_actions: int,
    restarts: np.ndarray,
    actions: np.ndarray,
    rewards: np.ndarray,
    terminated: np.ndarray,
    truncated: np.ndarray,
) -> int:
    """Reset the lanes marked in `restarts`, and step the others if there are actions.

    Returns -1, or the first lane with a bad action, in which case nothing has changed.
    """
    for i in range(len(actions)):
        if not 0 <= actions[i] < n_actions:
            return i
    for i in range(len(restarts)):
        if restarts[i]:
            world.reset(i)
        elif len(actions):
            _, rewards[i], terminated[i], truncated[i] = world.step(i, actions[i])
    return -1


class TaskVectorEnv(VectorEnv[Any, Any, Any]):
    """Copies of one task in one compiled loop. From a seed it gives what `SyncVectorEnv` gives.

    `arguments` go to the task. The `human` render mode shows the first copy.
    """

    def __init__(
        self,
        task_class: type[TaskEnv],
        num_envs: int = 1,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **arguments: Any,
    ) -> None:
        self.num_envs = checks.whole_number("num_envs", num_envs, high=MAX_ENVS)
        time_limit = None
        if max_episode_steps not in (None, -1):  # -1 lifts the limit, as in gym.make
            time_limit = checks.whole_number("max_episode_steps", max_episode_steps)
        self.task = task = task_class(**arguments)
        try:
            if not task.follows_dynamics() or task.allowed is not None:
                raise NotPortable(f"{type(task).__name__} has its own step or reset, or forbids actions")
            check_fits(task.dynamics, task)
        except NotPortable as error:
            raise ValueError(
                f'No native vector env serves: {error}. Pass vectorization_mode="sync" to gym.make_vec.'
            ) from None
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = {**task.metadata, "autoreset_mode": self.autoreset_mode}
        self.render_mode = task.render_mode
        self.single_observation_space, self.single_action_space = task.observation_space, task.action_space
        self.observation_space = batch_space(task.observation_space, self.num_envs)
        self.action_space = batch_space(task.action_space, self.num_envs)

        self._generators = [np.random.default_rng() for _ in range(self.num_envs)]
        self._world = new_simulator(task.dynamics, task.observation_space.dtype, time_limit, self._generators)
        self._kernel = Kernel(_advance, self._world, task.n_actions)
        self._is_over = np.zeros(self.num_envs, bool)
        self._has_begun = False

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """Copy i gets `seed + i`, or `seed[i]`. `options={"reset_mask": mask}` resets only some copies."""
        mask = self._reset_mask(options)
        if seed is not None:
            self._seed(seed, mask)
        if package_of(type(self.task.dynamics)) not in OUR_PACKAGES:  # the globals that it reads may be new
            self._kernel = Kernel(_advance, self._world, self.task.n_actions)
        if others := {name: value for name, value in (options or {}).items() if name != "reset_mask"}:
            self._restart_with(others, mask)
        else:
            self._restart(mask)
        self._has_begun = True
        return self._show(), {}

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        n, mode = self.num_envs, self.autoreset_mode
        actions = np.asarray(actions)
        if actions.shape != (n,) or actions.dtype.kind not in "iu":
            raise ValueError(f"Pass {n} integer actions; got {actions.dtype} with shape {actions.shape}.")
        if not self._has_begun:
            raise gym.error.ResetNeeded("Call reset() before step().")
        if mode is AutoresetMode.DISABLED and self._is_over.any():
            raise gym.error.ResetNeeded('Reset ended copies first: reset(options={"reset_mask": ended}).')
        rewards, terminated, truncated = np.zeros(n), np.zeros(n, bool), np.zeros(n, bool)
        bad = self._kernel.call(self._is_over, actions.astype(np.int64), rewards, terminated, truncated)
        if bad >= 0:
            action_index(actions[bad].item(), self.task.n_actions, f" for copy {bad}")
        self._is_over = terminated | truncated
        infos = self._finish() if mode is AutoresetMode.SAME_STEP and self._is_over.any() else {}
        return self._show(), rewards, terminated, truncated, infos

    def render(self) -> tuple[Any, ...]:
        shown = self._world.states[: 1 if self.render_mode == "human" else None]
        return tuple(self._render(state) for state in shown)

    def close_extras(self, **arguments: Any) -> None:
        if hasattr(self, "task"):  # Gymnasium also closes an env whose constructor raised
            self.task.close()

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._world.streams[:] = [stream_addresses(generator) for generator in self._generators]

    def _reset_mask(self, options: dict[str, Any] | None) -> np.ndarray:
        mask = np.array((options or {}).get("reset_mask", np.ones(self.num_envs, bool)))
        if mask.shape != (self.num_envs,) or mask.dtype != bool:
            raise ValueError(f"reset_mask must hold {self.num_envs} Booleans; got {mask!r}.")
        if not (self._has_begun or mask.all()):
            raise gym.error.ResetNeeded("The first reset() must reset every copy: leave out reset_mask.")
        return mask

    def _seed(self, seed: Any, mask: np.ndarray) -> None:
        seeds = seed
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            seeds = range(seed, seed + self.num_envs)
        if np.shape(seeds) != (self.num_envs,):
            raise ValueError(f"seed must be one integer or a list of {self.num_envs}; got {seed!r}.")
        for generator, own, is_reset in zip(self._generators, np.array(seeds).tolist(), mask, strict=True):
            if is_reset and own is not None:
                # In place, because the simulator holds the generator's address.
                generator.bit_generator.state = seeding.np_random(own)[0].bit_generator.state

    def _restart(self, mask: np.ndarray) -> None:
        self._kernel.call(mask, np.zeros(0, np.int64), np.zeros(0), mask[:0], mask[:0])
        self._is_over = self._is_over & ~mask

    def _restart_with(self, options: dict[str, Any], mask: np.ndarray) -> None:
        task, world = self.task, self._world
        for i in np.flatnonzero(mask):
            task.np_random = self._generators[i]
            state = task.start_with(options)
            world.states[i], world.observations[i], world.ages[i] = state, task.dynamics.observe(state), 0
        self._is_over = self._is_over & ~mask

    def _finish(self) -> dict[str, Any]:
        """Restart the copies that ended, and return the infos that hold their last observations."""
        ended, last = self._is_over, self._observations()
        final = np.full(self.num_envs, None)
        for i in np.flatnonzero(ended):
            final[i] = last[i]
        self._restart(ended)
        return {"final_obs": final, "_final_obs": ended, "final_info": {}, "_final_info": ended.copy()}

    def _observations(self) -> np.ndarray:
        return self._world.observations.reshape(self.observation_space.shape or ()).copy()

    def _show(self) -> np.ndarray:
        if self.render_mode == "human":
            self.render()
        return self._observations()

    def _render(self, state: np.ndarray) -> Any:
        self.task.state = tuple(state.tolist()) if self._has_begun else None
        return self.task.render()


def __getattr__(name: str) -> Any:
    """`sarsa_envs.vector:package.module.Class` is that task's vector entry point, as JSON can hold it."""
    if "." not in name:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return functools.partial(TaskVectorEnv, pkgutil.resolve_name(name))
