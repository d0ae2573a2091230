"""The published record of each id. `python tests/records.py` adds new ids to the registry, and changes none.

A fingerprint is some weighted sums, not a hash, so that rounding does not change it.
"""

import inspect
import json
import re

import gymnasium as gym
import numpy as np
from game_helpers import long_run
from helpers import ROOT

from sarsa_envs.features import bind_to_env
from sarsa_envs.finite.outcomes import OutcomeTable
from sarsa_envs.games.ids import GAMES, make_game
from sarsa_envs.registration import TASKS

PATH = ROOT / "registry" / "ids.json"


def summary(numbers):
    flat = np.ravel(numbers).astype(float)
    return float(f"{flat @ (1.5 + np.cos(np.arange(len(flat)))):.10g}")


def _common(base):
    parameters = inspect.signature(type(base)).parameters.values()
    text = " ".join(inspect.getdoc(type(base)).split())
    source = re.search(r"Source: (.*?) Differences:", text) or re.match(r"(\w[^.]*\(\d{4}\)[^.]*\.)", text)
    return {
        "parameters": json.loads(
            json.dumps({p.name: p.default for p in parameters if p.name != "render_mode"})
        ),
        "source": source[1] if source else "This suite.",
        "gamma": base.published.gamma,
    }


def task_record(env):
    base, rng, steps = env.unwrapped, np.random.default_rng(0), []
    observations = [env.reset(seed=0)[0]]
    for action in rng.integers(env.action_space.n, size=3000):
        observation, *outcome, _ = env.step(action)
        steps.append(outcome)
        observations.append(env.reset()[0] if any(outcome[1:]) else observation)
    features = bind_to_env(None, env).state_action_features(np.array(observations[:200]))
    fingerprint = {
        "observations": summary(observations),
        "outcomes": summary(steps),
        "features": summary(features),
    }
    for name in ("initial_weights", "target_policy", "behaviour_policy"):
        if getattr(base.published, name) is not None:
            fingerprint[name] = summary(getattr(base.published, name))
    if isinstance(base.dynamics, OutcomeTable):
        for name in ("probability", "next_state", "reward", "spread", "terminated"):
            fingerprint[name] = summary(getattr(base.dynamics, name))
    else:  # random play seldom gets far, so also step once from all over the space
        space = env.observation_space
        points = rng.uniform(space.low, space.high, (2000, 2)).tolist()
        moves = [base.dynamics.step(tuple(point), k % base.n_actions, rng) for k, point in enumerate(points)]
        fingerprint["moves"] = summary([[*state, reward, ends] for state, reward, ends in moves])
    spaces = {"observations": str(env.observation_space), "actions": base.n_actions}
    return _common(base) | spaces | {"time_limit": env.spec.max_episode_steps, "fingerprint": fingerprint}


def game_record(game):
    turns = long_run(game, 0, 4000)
    return _common(game) | {"fingerprint": {player: summary(own) for player, own in turns.items()}}


def record(id):
    return task_record(gym.make(id)) if id in gym.registry else game_record(make_game(id))


IDS = [entry.id for entry in (*TASKS, *GAMES)]

if __name__ == "__main__":
    known = json.loads(PATH.read_text()) if PATH.exists() else {}
    PATH.write_text(json.dumps({id: known.get(id) or record(id) for id in IDS}, indent=1) + "\n")
