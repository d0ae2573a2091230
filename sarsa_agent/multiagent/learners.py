"""Independent learners: each player learns as if the others were part of the env."""

import copy
from collections.abc import Callable
from typing import Any, Self

import numpy as np
import pandas as pd
from stable_baselines3.common.callbacks import BaseCallback, CallbackList, ConvertCallback
from tqdm.auto import tqdm

from sarsa_agent.engine.rates import Rates
from sarsa_agent.faults import UnknownSetting, one_at_a_time
from sarsa_agent.multiagent import seating, storage
from sarsa_agent.multiagent.compiled import CompiledMatch
from sarsa_agent.multiagent.history import GAMES, History
from sarsa_agent.multiagent.match import Match, play
from sarsa_agent.sb3.callbacks import NEVER
from sarsa_agent.sb3.trainer import compiled_or_none
from sarsa_envs import checks
from sarsa_envs.games.ids import as_game, make_game
from sarsa_envs.games.matrix import MatrixGame
from sarsa_envs.games.players import fixed_player
from sarsa_envs.games.turns import ParallelTurns, turns_of, without_mask
from sarsa_envs.schedules import Timeline


class IndependentLearners:
    """`settings` go to every learner, and `players[name]` holds one player's own, its `algorithm` too.

    With `shared`, players with equal spaces and settings learn into one set of weights. `frozen[name]`
    is "random", an action, action probabilities, a function of the observation, or a trained model.
    `env` is a PettingZoo env in either form, or an id with `env_kwargs`.
    """

    def __init__(
        self,
        policy: str,
        env: Any = None,
        algorithm: Any = "SARSA",
        *,
        players: dict[Any, dict[str, Any]] | None = None,
        shared: bool = False,
        frozen: dict[Any, Any] | None = None,
        env_kwargs: dict[str, Any] | None = None,
        engine: str = "auto",
        seed: int | None = None,
        verbose: int = 0,
        **settings: Any,
    ) -> None:
        if env is None:
            raise ValueError('Name the policy and then the game: IndependentLearners("LinearPolicy", env).')
        self.seed = None if seed is None else checks.whole_number("seed", seed, 0)
        self.engine, self.verbose, self.env_kwargs = engine, verbose, env_kwargs or {}
        self.env_id = env if isinstance(env, str) else None
        self.env = as_game(env, self.env_kwargs)
        turns = turns_of(self.env)
        self.players, self.spaces = turns.players, {player: turns.spaces(player) for player in turns.players}
        self.frozen = {turns.known(player): fixed for player, fixed in (frozen or {}).items()}
        own = {turns.known(player): changes for player, changes in (players or {}).items()}
        if len(self.frozen) == len(self.players) or own.keys() & self.frozen.keys():
            raise ValueError("Leave a player to learn, and name none in both players and frozen.")
        common = {"policy": policy, "algorithm": algorithm} | settings
        learning = {p: common | own.get(p, {}) for p in self.players if p not in self.frozen}
        self.learners = seating.new_learners(turns, learning, checks.flag("shared", shared), self.seed)
        self._choosers()  # refuses a frozen policy that does not fit
        self.num_timesteps = self.num_games = 0
        self.engine_used: str | None = None
        self.history = self._new_history()
        self._match: Match | None = None
        self._shape: Any = None

    def __setattr__(self, name: str, value: Any) -> None:
        models = () if name in ("engine", "seed", "verbose") else vars(self).get("learners", {}).values()
        if any(name in model.declared for model in models):
            raise UnknownSetting(f"{name} is a setting of each learner. Set model.learners[player].{name}.")
        super().__setattr__(name, value)

    def _new_history(self) -> History:
        game = self.env.unwrapped
        is_matrix = isinstance(game, MatrixGame) and isinstance(turns_of(self.env), ParallelTurns)
        return History(self.players, game.payoffs.shape[:-1] if is_matrix else ())

    def set_env(self, env: Any, env_kwargs: dict[str, Any] | None = None) -> None:
        game = as_game(env, env_kwargs or {})
        turns = turns_of(game)
        if {player: turns.spaces(player) for player in turns.players} != self.spaces:
            raise ValueError(f"The game does not fit: the model's players and spaces are {self.spaces}.")
        self.env, self._match = game, None
        self.env_id, self.env_kwargs = env if isinstance(env, str) else None, env_kwargs or {}

    def get_env(self) -> Any:
        if self.env is None:
            raise ValueError("The model has no game. Pass env= to load, or call set_env(env).")
        return self.env

    def learn(
        self,
        total_timesteps: int,
        callback: Any = None,
        reset_num_timesteps: bool = True,
        progress_bar: bool = False,
        games: int | None = None,
    ) -> Self:
        """Learn for this many steps of the game, or until `games` more games have ended.

        A step is one joint move of a parallel game, or one player's move of a turn-based one.
        """
        steps = checks.whole_number("total_timesteps", total_timesteps, 0)
        self.get_env()
        with one_at_a_time(self):
            self._learn(steps, callback, reset_num_timesteps, progress_bar, games)
        return self

    def _learn(self, steps: int, callback: Any, is_new: bool, progress_bar: bool, games: int | None) -> None:
        if is_new:
            self.history, self.num_timesteps, self.num_games = self._new_history(), 0, 0
        last_game = NEVER if games is None else self.num_games + checks.whole_number("games", games)
        first, lifetime = self.num_timesteps, max(model.lifetime for model in self.learners.values())
        timeline = Timeline(first, first + steps, 1, lifetime)
        self.history.make_room(0 if games else first + steps)
        watcher, is_watched = _as_callback(callback), callback is not None
        match = self._current_match(is_new, lifetime)
        try:
            match.follow(timeline)
            obstacle = "a callback sees every step" if is_watched else None
            compiled = compiled_or_none(self.engine, obstacle, lambda: CompiledMatch(match), self.verbose)
            engine, self.engine_used = compiled or match, "compiled" if compiled else "python"
            watcher.init_callback(self)  # type: ignore[arg-type]
            watcher.on_training_start({"total_timesteps": first + steps}, {})
            with tqdm(total=steps, disable=not progress_bar) as bar:
                while (done := self.num_timesteps - first) < steps and self.num_games < last_game:
                    tally, room = self.history.span_at(self.num_timesteps)
                    most = 1 if is_watched else min(room, steps - done, Rates.BLOCK)
                    before, left = int(tally.counts[GAMES]), last_game - self.num_games
                    taken = engine.advance(done, most, left, tally, self.history.joint_shape)
                    ended = int(tally.counts[GAMES]) - before
                    self._count(match, timeline, taken, ended)
                    bar.update(taken)
                    watcher.update_locals({"dones": np.array([bool(ended)])})
                    if not watcher.on_step():
                        break
            watcher.on_training_end()
        except BaseException:
            self._match = None  # a move may be half done
            raise

    def _count(self, match: Match, timeline: Timeline, steps: int, games: int) -> None:
        self.num_timesteps += steps
        self.num_games += games
        for model in match.models:
            model.num_timesteps = self.num_timesteps - steps
            model.count(steps, games, int(timeline.total))

    def _current_match(self, is_new_run: bool, lifetime: int) -> Match:
        """The games under way, unless the players or their rules have changed since."""
        shape = [model.current_trainer().episode_key(None) for model in self.learners.values()]
        shape += map(id, self.frozen.values())
        if is_new_run or self._match is None or shape != self._shape:
            for model in self.learners.values() if lifetime else ():  # so that no random numbers are replayed
                model.set_random_seed(seating.own_seed(model.seed, lifetime))
            seed = seating.own_seed(self.seed, lifetime)
            self._match, self._shape = Match(turns_of(self.env), self.learners, self.frozen, seed), shape
        return self._match

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        *,
        player: Any = None,
        action_masks: Any = None,
    ) -> tuple[Any, Any]:
        """A dict of actions for a dict of observations by player, or one action for one `player`.

        A mask in an observation is honoured. For masks in infos, pass them as `action_masks`.
        """
        if player is None:
            if not isinstance(observation, dict) or not observation.keys() <= set(self.players):
                raise ValueError(f"Pass a dict of observations keyed by {self.players}, or one with player=.")
            masks = action_masks or {}
            return {p: self._act(p, observation[p], masks.get(p), deterministic) for p in observation}, state
        checks.one_of("player", player, self.players)
        return self._act(player, observation, action_masks, deterministic), state

    def _act(self, player: Any, observation: Any, mask: Any, deterministic: bool) -> int:
        if isinstance(observation, dict) and "action_mask" in observation:
            observation, mask = without_mask(observation), observation["action_mask"]
        if player in self.learners:
            return int(self.learners[player].predict(observation, None, None, deterministic, mask)[0])
        chance = vars(self).setdefault("_chance", np.random.default_rng(self.seed))
        chooser = fixed_player(self.frozen[player], player, *self.spaces[player])
        return int(chooser(observation, None if mask is None else np.asarray(mask, bool), chance))

    def _choosers(self, replaced: dict[Any, Any] | None = None) -> dict[Any, Any]:
        policies = self.learners | self.frozen | (replaced or {})
        return {
            checks.one_of("player", player, self.players): fixed_player(policy, player, *self.spaces[player])
            for player, policy in policies.items()
        }

    def evaluate(
        self,
        n_games: int = 100,
        seed: int = 0,
        frozen: dict[Any, Any] | None = None,
        env: Any = None,
        watch: Callable[[], Any] = lambda: None,
    ) -> pd.DataFrame:
        """Returns of deterministic play, with a row for each game and a column for each player.

        `frozen` replaces players for these games, which are played on `env` or on a copy of the model's.
        """
        if env is None:
            env = make_game(self.env_id, **self.env_kwargs) if self.env_id else copy.deepcopy(self.get_env())
        n_games = checks.whole_number("n_games", n_games)
        return play(turns_of(env), self._choosers(frozen), n_games, seed, watch)

    def save(self, path: Any) -> None:
        storage.save(self, path)

    @classmethod
    def load(
        cls,
        path: Any,
        env: Any = None,
        *,
        frozen: dict[Any, Any] | None = None,
        env_kwargs: dict[str, Any] | None = None,
        **settings: Any,
    ) -> Self:
        """Open a saved model. One that was made from an id makes its game again."""
        model = cls.__new__(cls)
        model.env, model._match, model.verbose = None, None, 0
        storage.load(model, path, frozen or {}, settings)
        model._choosers(frozen)
        if env is None or (isinstance(env, str) and env == model.env_id):
            env, env_kwargs = model.env_id, model.env_kwargs | (env_kwargs or {})
        if env is not None:
            model.set_env(env, env_kwargs)
        return model


def _as_callback(callback: Any) -> BaseCallback:
    if isinstance(callback, list):
        return CallbackList(callback)
    return callback if isinstance(callback, BaseCallback) else ConvertCallback(callback)
