"""One learner with its settings on one env: all that decides a run, but for the seed."""

import copy
import functools
from dataclasses import dataclass, field
from typing import Any

import gymnasium as gym
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec, load_env_creator
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecNormalize

from sarsa_agent.env_ids import creator_of, make_env
from sarsa_agent.storage.values import digest
from sarsa_agent.studies import read_files
from sarsa_agent.studies.algorithms import ENV_SETTINGS, Algorithm, is_ours, sb3_arguments
from sarsa_agent.studies.env_copies import EnvCopier
from sarsa_agent.studies.identity import Code, Identity, versions
from sarsa_agent.studies.protocol import Protocol
from sarsa_envs import checks
from sarsa_envs.games.single import OnePlayer
from sarsa_envs.wrappers import StateFeatures


def _is_masked_game(env: Any) -> bool:
    base = env.envs[0].unwrapped if hasattr(env, "envs") else env.unwrapped
    return isinstance(base, OnePlayer) and base.has_masks()


@dataclass(frozen=True, eq=False)
class Recipe:
    """How to make a learner and its envs."""

    spec: EnvSpec
    algorithm: Algorithm
    settings: dict[str, Any] = field(default_factory=dict)
    env_args: dict[str, Any] = field(default_factory=dict)

    def make_bare_env(self, time_limit: int | None = None) -> gym.Env:
        arguments = self.env_args | ({"max_episode_steps": time_limit} if time_limit else {})
        copier = self.spec.entry_point
        return copier(**arguments) if isinstance(copier, EnvCopier) else make_env(self.spec, arguments)

    def make_env(self, time_limit: int | None = None) -> gym.Env:
        """One env as the learner sees it. The suite's learners compute their own features."""
        env = self.make_bare_env(time_limit)
        if is_ours(self.algorithm):
            return env
        if self.settings.get("features") is not None:
            return StateFeatures(env, self.settings["features"])
        space = env.observation_space
        is_shifted = isinstance(space, spaces.Discrete) and space.start  # SB3 reads neither of these
        return gym.wrappers.FlattenObservation(env) if is_shifted or isinstance(space, spaces.Tuple) else env

    def make_model(self, seed: int | None, env: Any = None) -> Any:
        env = self.training_env() if env is None else env
        if is_ours(self.algorithm):
            arguments = {k: v for k, v in self.settings.items() if k not in ("n_envs", "normalize")}
        else:
            given = {k: v for k, v in self.settings.items() if k not in ENV_SETTINGS}
            arguments = {"device": "cpu"} | sb3_arguments(copy.deepcopy(given))
        if "action_masks" in getattr(self.algorithm, "declared", ()) and _is_masked_game(env):
            arguments.setdefault("action_masks", True)
        policy = arguments.pop("policy", None) or self._default_policy(env.observation_space)
        model = self.algorithm(policy, env, seed=seed, **arguments)
        if not is_ours(self.algorithm) and not (arguments.get("verbose") or arguments.get("tensorboard_log")):
            model.set_logger(Logger(None, []))  # SB3's default leaves a folder behind for each run
        return model

    def training_env(self) -> Any:
        n_envs = checks.whole_number("n_envs", self.settings.get("n_envs", 1), high=4096)
        normalize = self.settings.get("normalize")
        if n_envs == 1 and not normalize:
            return self.make_env()
        env = make_vec_env(self.make_env, n_envs)
        if not normalize:
            return env
        options: dict[str, Any] = {"norm_obs": isinstance(env.observation_space, spaces.Box)}
        options |= normalize if isinstance(normalize, dict) else {}
        return VecNormalize(env, gamma=self.settings.get("gamma", 0.99), **options)

    def _default_policy(self, space: spaces.Space) -> str:
        aliases = self.algorithm.policy_aliases
        if isinstance(space, spaces.Dict) and "MultiInputPolicy" in aliases:
            return "MultiInputPolicy"
        return next(iter(aliases), "LinearPolicy" if is_ours(self.algorithm) else "MlpPolicy")


class Setup:
    """A recipe under a protocol. Setups with one key give the same runs, while their files stay the same."""

    def __init__(self, recipe: Recipe, protocol: Protocol, identity: Identity) -> None:
        self.recipe, self.protocol, self.study = recipe, protocol, identity.study
        spec, found = recipe.spec, list[Code | str]()
        task = {
            "env_class": creator_of(spec),
            "env_args": {"max_episode_steps": spec.max_episode_steps} | spec.kwargs | recipe.env_args,
            "wrappers": [(load_env_creator(w.entry_point), w.kwargs) for w in spec.additional_wrappers],
        }
        described = {"env": spec.id} | identity.describe(task, found)
        self.task = digest(described)
        learner = {"algorithm": recipe.algorithm, "settings": recipe.settings}
        self.description = described | identity.describe(learner, found)
        scoring = vars(protocol) | {"score": identity.describe(protocol.score, found)}
        self.key = digest([self.description, scoring, versions()])
        self.code = [each for each in found if isinstance(each, Code)]
        self._texts = {text for each in found for text in ([each] if isinstance(each, str) else each.texts)}

    @property
    def may_read_files(self) -> bool:
        """Gymnasium's envs and ours read only files that their arguments name."""
        is_stock = str(self.description["env_class"]).startswith(("gymnasium.", "sarsa_envs."))
        return not is_stock or any(code.is_users for code in self.code)

    def files(self) -> dict[str, str]:
        """A digest of each file that its runs have depended on so far."""
        return read_files.digests(self.study, self.task, self._texts)

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Setup) and (self.key, self.study) == (other.key, other.study)


@dataclass(frozen=True)
class Shared:
    """An argument for a cached function: setups with one `key` share the answer."""

    key: str
    setup: Setup = field(compare=False)
    arguments: tuple[Any, ...] = field(default=(), compare=False)


@functools.lru_cache(maxsize=16)
def template(setup: Setup) -> Any:
    """An untrained model that stands for all of a setup's seeds. Callers leave it and its env unchanged."""
    return setup.recipe.make_model(None, idle_env(setup))


def idle_env(setup: Setup) -> Any:
    """One that models which never step it may share."""
    shaping = [setup.description["settings"].get(name) for name in ("n_envs", "normalize")]
    return _idle_env(Shared(digest([setup.study, setup.task, shaping]), setup))


@functools.lru_cache(maxsize=4)
def _idle_env(shared: Shared) -> Any:
    return shared.setup.recipe.training_env()
