"""A subclass of a learner is saved as itself, and sweeps as the learner does."""

import inspect
import pydoc

import numpy as np
import pytest
from helpers import full, make, python

import sarsa_agent
from sarsa_agent import SARSA, TD, parts
from sarsa_agent.studies import sweep

WALK = full("RandomWalk")


def swept(kind, grid=None, **options):
    scoring = {"score": lambda _, w: w @ w, "higher_is_better": True, "fresh_seeds": 0}
    env = full("AccessControl") if issubclass(kind, sarsa_agent.DifferentialSARSA) else WALK
    return sweep(kind, env, grid, None, 3, 300, **scoring | options).runs


def alone(kind, **settings):
    return [
        (w := kind("LinearPolicy", WALK, seed=seed, **settings).learn(300).weights) @ w for seed in range(3)
    ]


@pytest.mark.parametrize("name", sarsa_agent.LEARNERS)
def test_a_plain_subclass_runs_in_a_batch_and_never_through_learn(name, monkeypatch):
    stock = getattr(sarsa_agent, name)
    monkeypatch.setattr("stable_baselines3.common.base_class.BaseAlgorithm._setup_learn", None)
    runs = swept(type("Mine", (stock,), {"helper": lambda self: 1, "__module__": __name__}))
    assert runs["status"].eq("finished").all()
    assert runs["final_score"].tolist() == swept(stock)["final_score"].tolist()


class Fading(TD):
    fade: float = parts.setting(0.5, "How fast the trace fades.", low=0, high=1)

    def compose(self):
        return self.composed_with(parts.StateValue(), parts.SemiGradient(parts.Accumulating(self.fade)))


class Hopeful(TD):
    def __init__(self, policy, env, hope=1.0, **settings):
        super().__init__(policy, env, learning_rate=0.2, **settings)
        self.hope = hope
        if env is not None:
            self.weights = hope * np.random.default_rng(self.seed).random(5)


class Halved(TD):
    def learn(self, *arguments, **options):
        self.learning_rate /= 2
        return super().learn(*arguments, **options)


@pytest.mark.parametrize(
    ("kind", "settings"), [(Fading, {"fade": 0.9}), (Hopeful, {"hope": 3.0}), (Halved, {"gamma": 0.9})]
)
def test_what_a_subclass_changes_is_swept_compiled_and_saved(kind, settings, tmp_path):
    runs = swept(kind, {name: [value] for name, value in settings.items()})
    assert (runs["final_score"].tolist(), set(runs["engine"])) == (alone(kind, **settings), {"compiled"})
    assert alone(kind, **settings) != alone(kind) != alone(TD)
    kind("LinearPolicy", WALK, **settings).save(tmp_path / "model")
    loaded = TD.load(tmp_path / "model")
    assert (type(loaded), {name: getattr(loaded, name) for name in settings}) == (kind, settings)


def test_a_subclass_never_loads_as_ours_even_under_our_name(tmp_path):
    type("SARSA", (SARSA,), {"__module__": "my_learners"})("LinearPolicy", make("RandomWalk")).save(
        tmp_path / "model"
    )
    code = "from sarsa_agent import SARSA\ntry: SARSA.load('model')\nexcept ValueError as error: print(error)"
    assert "Run `import my_learners` first" in python(code, cwd=tmp_path)


@pytest.mark.parametrize("kind", [*(getattr(sarsa_agent, name) for name in sarsa_agent.LEARNERS), Fading])
def test_help_lists_each_setting_with_its_type_its_default_and_a_line(kind):
    _, _, *listed = inspect.signature(kind).parameters.values()
    text = pydoc.render_doc(kind, renderer=pydoc.plaintext)
    env = full("AccessControl")
    defaults = kind("LinearPolicy", env, **{each.name: each.default for each in listed})
    assert np.array_equal(defaults.weights, kind("LinearPolicy", env).weights)
    assert {"features", "seed", "verbose"} < {each.name for each in listed}
    for each in listed:
        assert each.annotation is not each.empty
        assert len(text.split(f":param {each.name}: ")[1].split("\n")[0]) > 10
