"""The three examples of "Your own rule", as a user would keep them: in a module of their own."""

import importlib
import os
import re
import sys

import numpy as np
import pytest
from helpers import ROOT, full, make, python
from numba.core.event import install_recorder  # noqa: TID251

from sarsa_agent import SARSA, IndependentLearners
from sarsa_agent.studies import sweep
from sarsa_envs.wrappers import StateFeatures

PAGE = (ROOT / "docs" / "your-own-rule.md").read_text(encoding="utf-8")
EXAMPLES = [code for code in re.findall(r"^```python\n(.*?)^```", PAGE, re.M | re.S) if "@part" in code]
CASES = {  # the keyword, the setting, and two of its values
    "Momentum": ("optimizer", "decay", [0.3, 0.7]),
    "FrozenTarget": ("rule", "period", [7, 40]),
    "Hats": ("features", "knots", [3, 6]),
}
each_example = pytest.mark.parametrize("name", CASES)


@pytest.fixture(scope="module")
def mine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    (folder / "my_parts.py").write_text("\n".join(EXAMPLES), encoding="utf-8")
    sys.path.insert(0, str(folder))
    yield importlib.import_module("my_parts")
    sys.path.remove(str(folder))


def new(mine, name, value=None, **settings):
    keyword, setting, values = CASES[name]
    own = getattr(mine, name)(**{setting: value or values[0]})
    return SARSA("LinearPolicy", make("PuddleWorld"), **{"seed": 0, keyword: own} | settings)


def test_each_is_short_and_uses_public_names():
    assert len(EXAMPLES) == len(CASES)
    for code in EXAMPLES:
        assert len(code.splitlines()) <= 25
        assert set(re.findall(r"sarsa_[\w.]+", code)) == {"sarsa_agent.parts"}


@each_example
def test_both_engines_and_a_resumed_run_give_the_same_weights(mine, name, tmp_path):
    whole, half = new(mine, name, engine="python").learn(700), new(mine, name, engine="compiled").learn(333)
    assert half.env.envs[0].rewards  # an episode is under way
    half.save(tmp_path / "model")
    resumed = SARSA.load(tmp_path / "model", make("PuddleWorld")).learn(367, reset_num_timesteps=False)
    assert np.array_equal(resumed.weights, whole.weights)
    assert not np.array_equal(new(mine, name, CASES[name][2][1]).learn(700).weights, whole.weights)


@each_example
def test_a_sweep_over_its_setting_compiles_once_and_gives_each_run_alone(mine, name):
    keyword, setting, values = CASES[name]

    def swept(values):
        options = {"score": lambda _, w: w.sum(), "higher_is_better": True, "fresh_seeds": 0}
        return sweep(
            "sarsa", full("PuddleWorld"), {f"{keyword}.{setting}": values}, {keyword: name}, 2, 500, **options
        )

    swept([values[0] + values[0]])
    alone = [
        new(mine, name, value, seed=seed).learn(500).weights.sum() for value in values for seed in (0, 1)
    ]
    with install_recorder("numba:compile") as compilations:
        runs = swept(values).runs
    assert not compilations.buffer
    assert (runs["final_score"].tolist(), set(runs["engine"])) == (alone, {"compiled"})


def test_loading_where_it_is_not_registered_says_what_to_import(mine, tmp_path):
    for name in CASES:
        new(mine, name).save(tmp_path / name)
    code = f"""
import sys
from sarsa_agent import SARSA
for name in {list(CASES)}:
    try:
        SARSA.load(name)
    except ValueError as error:
        print(name in str(error), "`import my_parts`" in str(error), "my_parts" in sys.modules)
import my_parts
print(SARSA.load("Momentum").optimizer)
"""
    printed = python(code, cwd=tmp_path, env=os.environ | {"PYTHONPATH": os.path.dirname(mine.__file__)})
    assert printed.splitlines() == ["True True False"] * 3 + ["Momentum(decay=0.3)"]


def test_without_numba_they_learn_the_same(mine):
    code = f"""
from my_parts import *
from sarsa_agent import SARSA
for own in {{"optimizer": Momentum(0.3)}}, {{"rule": FrozenTarget(7)}}, {{"features": Hats(3)}}:
    print(SARSA("LinearPolicy", "{full("PuddleWorld")}", seed=0, **own).learn(200).weights.sum())
"""
    printed = python(code, cwd=os.path.dirname(mine.__file__), env=os.environ | {"NUMBA_DISABLE_JIT": "1"})
    compiled = [new(mine, name).learn(200).weights.sum() for name in CASES]
    assert list(map(float, printed.split())) == pytest.approx(compiled, rel=1e-9)


def test_other_processes_get_a_part_that_was_given_by_name(mine):
    here, there = (
        sweep(
            "sarsa",
            full("PuddleWorld"),
            None,
            {"optimizer": "momentum"},
            4,
            300,
            score="reward_rate",
            **workers,
        ).runs
        for workers in ({}, {"n_jobs": 2, "backend": "processes"})
    )
    assert there["status"].eq("finished").all()
    assert here["final_reward_rate"].tolist() == there["final_reward_rate"].tolist()


def test_the_feature_map_serves_a_wrapper(mine):
    env = StateFeatures(make("PuddleWorld"), mine.Hats(3))
    assert env.observation(np.array([0.25, 1.0])).tolist() == [0.5, 0.5, 0, 0, 0, 1]


def test_players_of_a_game_take_a_part(mine, tmp_path):
    team = IndependentLearners("LinearPolicy", full("Climbing"), optimizer=mine.Momentum(), seed=0).learn(200)
    team.save(tmp_path / "team")
    saved, loaded = (
        each.learners["player_0"].get_parameters()["policy"]
        for each in (team, IndependentLearners.load(tmp_path / "team"))
    )
    assert team.engine_used == "compiled"
    assert saved["rule.optimizer.Momentum.velocity"].any()
    np.testing.assert_equal(loaded, saved)
