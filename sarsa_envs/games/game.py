"""The PettingZoo shells around a game's rules."""

import copy
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.utils import seeding
from pettingzoo import ParallelEnv
from pettingzoo.utils.conversions import parallel_to_aec_wrapper
from pettingzoo.utils.wrappers import OrderEnforcingWrapper

from sarsa_envs import checks
from sarsa_envs.env import Published, action_index
from sarsa_envs.rendering import Rendered


class Game(Rendered, ParallelEnv[str, Any, Any]):
    """A game whose players move at once. Subclasses set it up and draw it.

    `rules` is a portable NamedTuple. Its methods change sequences that the caller owns, which are
    lists here and arrays in compiled code:

    - `start(position, rng)` fills in the first position;
    - `step(position, actions, rewards, rng)` moves, sets the rewards that are not 0, and
      returns whether the game is over;
    - `observe(position, seat)` returns that seat's observation as a tuple;
    - `has_left(position, seat)` tells whether that seat's part is over while the game goes on.
    """

    players_leave = False  # whether `has_left` is ever true

    def __init__(
        self,
        rules: Any,
        state_space: spaces.Box,
        observation_space: spaces.Space[Any],
        n_actions: Sequence[int],
        published: Published,
        max_cycles: int,
        render_mode: str | None,
    ) -> None:
        self.metadata = self.metadata | {"name": f"{type(self).__name__}-v0"}
        self.rules, self.state_space, self.published = rules, state_space, published
        self.max_cycles = checks.whole_number("max_cycles", max_cycles)
        self.render_mode = checks.one_of("render_mode", render_mode, [None, *self.metadata["render_modes"]])
        self.possible_agents = [f"player_{seat}" for seat in range(len(n_actions))]
        self.observation_spaces = {
            player: copy.deepcopy(observation_space) for player in self.possible_agents
        }
        self.action_spaces = dict(zip(self.possible_agents, map(spaces.Discrete, n_actions), strict=True))
        self.np_random, _ = seeding.np_random()
        self.position: list[Any] = []
        self.cycles = 0
        self._n_actions = dict(zip(self.possible_agents, n_actions, strict=True))
        self._is_finite = isinstance(observation_space, spaces.Discrete)
        self.seat([])

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[dict, dict]:
        if seed is not None:
            self.np_random, _ = seeding.np_random(checks.whole_number("seed", seed, 0))
        self.seat(self.possible_agents)
        self.cycles = 0
        self.position = [0] * self.state_space.shape[0]
        self.rules.start(self.position, self.np_random)
        return self._show([0.0] * len(self.agents))[::2]

    def step(self, actions: dict[str, Any]) -> tuple[dict, dict, dict, dict, dict]:
        players = self.agents
        if not players:
            raise gym.error.ResetNeeded("No game is under way: call reset() before step().")
        joint = [0] * len(self._n_actions)
        try:
            for seat, player, n_actions in self._seats:
                action = actions[player]
                is_plain = type(action) is int and 0 <= action < n_actions
                joint[seat] = action if is_plain else self.checked_action(player, action)
        except LookupError, TypeError:
            joint.clear()
        if not joint or len(actions) != len(players):
            raise ValueError(f"Pass a dict with one action for each of {players}; got {actions!r}.")
        payoffs = [0.0] * len(joint)
        is_over = self.rules.step(self.position, joint, payoffs, self.np_random)
        self.cycles += 1
        observations, rewards, infos = self._show(payoffs)
        is_late = self.cycles >= self.max_cycles
        if not (is_over or is_late or self.players_leave):
            return observations, rewards, self._no_one.copy(), self._no_one.copy(), infos
        ended = {p: bool(is_over or self.rules.has_left(self.position, seat)) for seat, p, _ in self._seats}
        if is_late or any(ended.values()):
            self.seat([] if is_late else [player for player in players if not ended[player]])
        return (
            observations,
            rewards,
            ended,
            {player: is_late and not ended[player] for player in players},
            infos,
        )

    def seat(self, players: list[str]) -> None:
        """Make these the players who are in the game."""
        self.agents, self._no_one = players[:], dict.fromkeys(players, False)
        self._seats = [
            (seat, p, n) for seat, (p, n) in enumerate(self._n_actions.items()) if p in self._no_one
        ]

    def checked_action(self, player: str, action: Any) -> int:
        try:
            return action_index(action, self._n_actions[player])
        except ValueError as error:
            raise ValueError(f"{player}: {error}") from None

    def state(self) -> np.ndarray:
        self._need_position()
        return np.array(self.position, self.state_space.dtype)

    def render(self) -> Any:
        self._need_position()
        return super().render()

    def _need_position(self) -> None:
        if not self.position:
            raise gym.error.ResetNeeded("Call reset() first.")

    def _show(self, payoffs: list[float]) -> tuple[dict, dict, dict]:
        if self.render_mode == "human":
            self.render()
        observations: dict[str, Any] = {}
        rewards: dict[str, float] = {}
        infos: dict[str, Any] = {}
        for seat, player, _ in self._seats:
            seen = self.rules.observe(self.position, seat)
            observations[player] = np.int64(seen[0]) if self._is_finite else np.array(seen, np.float32)
            rewards[player], infos[player] = payoffs[seat], {}
        return observations, rewards, infos


class InTurns(OrderEnforcingWrapper[str, Any, Any]):
    """A game in the turn-based API. It moves when the last player has chosen."""

    def __init__(self, game: Game) -> None:
        super().__init__(parallel_to_aec_wrapper(game))

    def step(self, action: Any) -> None:
        # Refused now, while the player can still choose again.
        if self._has_reset and self.agent_selection in self.unwrapped.agents:
            action = self.unwrapped.checked_action(self.agent_selection, action)
        super().step(action)
