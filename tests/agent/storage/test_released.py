"""What release 0.1.0 learned by each rule, and the models that it saved 777 steps into those runs.

The files in tests/stored/rules were written once, by that release, and are never made again.
"""

import json

import numpy as np
import pytest
from helpers import ROOT, make
from stable_baselines3.common.env_util import make_vec_env

import sarsa_agent
from sarsa_envs.wrappers import StateActionFeatures

FOLDER = ROOT / "tests" / "stored" / "rules"
CASES = json.loads((FOLDER / "cases.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", CASES)
def test_a_new_run_and_a_saved_one_end_at_the_recorded_weights(name):
    case, recorded = CASES[name], np.load(FOLDER / "weights.npz")[name]
    kind = getattr(sarsa_agent, case["learner"])

    def one_env():
        env = make(case["env"], max_episode_steps=case["limit"])
        return StateActionFeatures(env, case["wrapper"]) if "wrapper" in case else env

    def envs():
        return make_vec_env(one_env, case.get("n_envs", 1))

    new = kind(case.get("policy", "LinearPolicy"), envs(), seed=3, **case["settings"]).learn(2000)
    saved = kind.load(FOLDER / name, envs(), force_reset=False, engine="auto").learn(
        1223, reset_num_timesteps=False
    )
    for model in (new, saved):
        if name == "network":  # torch's float32 sums depend on the processor
            assert model.q_values([0.4, 0.6]) == pytest.approx(recorded, rel=1e-4)
        else:
            assert model.weights == pytest.approx(recorded, rel=0, abs=1e-9)
