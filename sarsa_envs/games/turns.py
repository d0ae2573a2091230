"""Any PettingZoo env, parallel or turn-based, as one stream of the players' turns."""

from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv, ParallelEnv

from sarsa_envs import checks

# (player, observation, mask, reward, terminated, truncated). The reward is all that the player has
# earned since its last move. A turn that is neither terminated nor truncated waits for an action.
Turn = tuple[Any, Any, np.ndarray | None, float, bool, bool]


def holds_mask(space: spaces.Space[Any]) -> bool:
    return isinstance(space, spaces.Dict) and "action_mask" in space.spaces


def without_mask(whole: Any) -> Any:
    """What is left of a Dict space or observation that holds an action mask."""
    if len(whole) == 2 and "observation" in whole.keys():  # noqa: SIM118 (`in` asks a space for membership)
        return whole["observation"]
    rest = {key: part for key, part in whole.items() if key != "action_mask"}
    return spaces.Dict(rest) if isinstance(whole, spaces.Dict) else rest


class Turns:
    """`reset` and `step` return the turns that are now due. The game is over when none needs an action.

    Action masks are taken out of observations or infos, which are the two places PettingZoo has for them.
    """

    def __init__(self, env: Any) -> None:
        if not hasattr(env, "possible_agents"):
            raise ValueError(
                f"{env} has no possible_agents. Set that attribute to the list of all its players."
            )
        self.env, self.players = env, list(env.possible_agents)
        try:
            for player in self.players:
                env.observation_space(player), env.action_space(player)
        except AttributeError, LookupError:  # some games make their spaces when they are first reset
            env.reset()
        self._holds_mask = {player: holds_mask(env.observation_space(player)) for player in self.players}

    def has_masks(self) -> bool:
        """Whether the spaces, or else the infos of a new game, hold action masks."""
        return any(self._holds_mask.values()) or any(turn[2] is not None for turn in self.reset())

    def known(self, player: Any) -> Any:
        return checks.one_of("player", player, self.players)

    def spaces(self, player: Any) -> tuple[spaces.Space[Any], spaces.Discrete]:
        """The player's observations, less any mask, and its actions."""
        observations, actions = self.env.observation_space(player), self.env.action_space(player)
        if not isinstance(actions, spaces.Discrete):
            raise ValueError(
                f"{player} needs Discrete actions, but has {actions}. Many PettingZoo games take "
                "continuous=False or continuous_actions=False."
            )
        return without_mask(observations) if self._holds_mask[player] else observations, actions

    def split(self, player: Any, observation: Any, info: Any, is_over: bool = False) -> tuple[Any, Any]:
        """The observation less its mask, and the mask as booleans, or None if every action is allowed."""
        if self._holds_mask[player] and observation is not None:
            observation, mask = without_mask(observation), observation["action_mask"]
        else:
            mask = info.get("action_mask") if info else None
        if mask is None:
            return observation, None
        mask = np.asarray(mask, bool)
        if np.count_nonzero(mask):
            return observation, mask
        if is_over:
            return observation, None
        raise ValueError(f"It is {player}'s move, but its action_mask allows no action. Check the game.")

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> list[Turn]:
        raise NotImplementedError

    def step(self, actions: dict[Any, Any]) -> list[Turn]:
        raise NotImplementedError


class ParallelTurns(Turns):
    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> list[Turn]:
        observations, infos = self.env.reset(seed=seed, options=options)
        return [
            (player, *self.split(player, observations[player], infos.get(player)), 0.0, False, False)
            for player in self.env.agents
        ]

    def step(self, actions: dict[Any, Any]) -> list[Turn]:
        observations, rewards, terminations, truncations, infos = self.env.step(actions)
        turns = []
        for player, observation in observations.items():
            terminated, truncated = terminations.get(player, False), truncations.get(player, False)
            if player not in actions and (terminated or truncated or player not in self.env.agents):
                continue  # it left earlier, or has yet to join
            mask, info = None, infos.get(player)
            if info or self._holds_mask[player]:
                observation, mask = self.split(player, observation, info, terminated or truncated)
            turns.append((player, observation, mask, rewards.get(player, 0.0), terminated, truncated))
        for player in actions:
            if player not in observations:  # it left with no last observation to bootstrap from
                turns.append((player, None, None, rewards.get(player, 0.0), True, False))
        return turns


class AlternatingTurns(Turns):
    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> list[Turn]:
        self.env.reset(seed=seed, options=options)
        return self._due()

    def step(self, actions: dict[Any, Any]) -> list[Turn]:
        (action,) = actions.values()
        self.env.step(action)
        return self._due()

    def _due(self) -> list[Turn]:
        """The last turns of players who have left, then the turn of the player to move."""
        env, turns = self.env, []
        while env.agents:
            player = env.agent_selection
            observation, reward, terminated, truncated, info = env.last()
            observation, mask = self.split(player, observation, info, terminated or truncated)
            turns.append((player, observation, mask, reward, terminated, truncated))
            if not (terminated or truncated):
                break
            env.step(None)
        return turns


def turns_of(env: Any) -> Turns:
    if isinstance(env, ParallelEnv):
        return ParallelTurns(env)
    if isinstance(env, AECEnv):
        return AlternatingTurns(env)
    raise ValueError(
        f"Expected a PettingZoo env or a game's id, such as 'SarsaEnvs/Soccer-v0'; got {env!r}. "
        "A Gymnasium env has one player: train it with SARSA."
    )
