"""Parts of the other kinds, what their declarations give them, and what a mistake in one is told."""

import inspect
import math
from typing import NamedTuple

import numpy as np
import pytest
from helpers import chain, full, make
from stable_baselines3.common.env_util import make_vec_env

from sarsa_agent import SARSA, TD, QLearning, parts
from sarsa_agent.parts import part, per_run, per_stream, per_weight, setting
from sarsa_agent.studies import sweep
from sarsa_envs.features import OneHot, Polynomial


def new(env="CliffWalking", kind=SARSA, **settings):
    return kind("LinearPolicy", make(env) if isinstance(env, str) else env, **{"seed": 0} | settings)


@part
class Highest(NamedTuple):
    def look_ahead(self, stream, q, action, policy):
        return policy.actions.greedy(q, stream.row)[1], 1.0


@part
class FullTrace(NamedTuple):
    """It is its own vector."""

    trace_decay: float = setting(0.0, low=0, high=1)
    z: np.ndarray = per_stream("n_weights")

    def begin(self, stream):
        self.z[:] = 0.0

    def direction(self, stream, gradient, t):
        for i in range(len(self.z)):
            self.z[i] *= stream.gamma * self.trace_decay * t.carry
        parts.add(self.z, t.ratio, gradient)
        return self

    def size(self):
        return len(self.z)

    def entry(self, k):
        return k, self.z[k]


@part
class Squashed(NamedTuple):
    linear: parts.Linear = parts.Linear()

    def encode(self, observation, x):
        return self.linear.encode(observation, x)

    def values(self, w, x, out):
        for action in range(len(out)):
            out[action] = self.value(w, x, action)

    def value(self, w, x, action):
        return math.tanh(self.linear.value(w, x, action))

    def gradient(self, w, x, action):
        return parts.Scaled(self.linear.gradient(w, x, action), 1 - self.value(w, x, action) ** 2)


def test_a_target_makes_q_learning():
    assert np.array_equal(new(target=Highest()).learn(500).weights, new(kind=QLearning).learn(500).weights)


def test_a_trace_takes_the_keyword_is_each_envs_own_and_is_saved(tmp_path):
    def envs():
        return make_vec_env(lambda: make("RandomWalk19"), 2)

    new(envs(), TD, trace=FullTrace(), trace_decay=0.9, initial_weights=0.5).learn(200).save(
        tmp_path / "model"
    )
    resumed = TD.load(tmp_path / "model", envs()).learn(200, reset_num_timesteps=False)
    assert resumed.weights == pytest.approx(
        new(envs(), TD, trace_decay=0.9, initial_weights=0.5).learn(400).weights, abs=1e-9
    )


def test_an_approximator_gives_values_and_gradients_to_the_stock_rule():
    model = new(chain(0.5), TD, approximator=Squashed(), initial_weights=1.0, learning_rate=0.5).learn(1)
    w = 1 + 0.5 * (0.5 - math.tanh(1)) * (1 - math.tanh(1) ** 2)
    assert (model.weights[0], model.values(0), model.exact) == (
        pytest.approx(w),
        pytest.approx(math.tanh(w)),
        None,
    )
    with pytest.raises(ValueError, match=r"TrueOnline needs .* linear values"):
        new(approximator=Squashed(), trace="true_online")


@part
class Powers(NamedTuple):
    def sizes(self, n_inputs):
        return 4, 4

    def fill(self, observation, values):
        x, y = observation
        values[0], values[1], values[2], values[3] = 1.0, y, x, y * x


@part
class Cell(NamedTuple):
    shift: int = 0

    def sizes(self, n_inputs):
        return 48, 1

    def fill(self, observation, indices):
        indices[0] = int(observation[0]) + self.shift


def test_a_dense_and_a_binary_feature_map_learn_what_ours_do():
    for env, maps, settings in (
        ("PuddleWorld", (Powers(), Polynomial(1)), {"learning_rate": 0.01}),
        ("CliffWalking", (Cell(), OneHot()), {"trace": "replacing", "trace_decay": 0.5}),
    ):
        own, ours = (new(env, features=each, engine="python", **settings).learn(300).weights for each in maps)
        assert np.array_equal(own, ours)
    with pytest.raises(IndexError, match="feature that its basis does not have"):
        new(features=Cell(shift=48)).q_values(0)


@part
class Counting(NamedTuple):
    """It moves no weight."""

    stride: int = setting(1, low=1, constant=True)
    amount: float = 1.0
    optimizer: parts.Optimizer = parts.SGD()
    total: np.ndarray = per_run("stride", first=5.0)
    last: np.ndarray = per_run(below="n_actions")

    def begin(self, stream):
        pass

    def update(self, stream, q, w, t):
        self.total[self.stride - 1] += self.amount
        self.last[0] = t.action
        return 0.0

    def check(self, context):
        context.require(context.is_control, self, "counts actions.")


def total(model):
    return model.get_parameters()["policy"]["rule.Counting.total"].tolist()


def test_a_part_that_stays_keeps_its_state_and_another_starts_afresh(tmp_path):
    model = new(rule=Counting(stride=2)).learn(3)
    model.rule = Counting(stride=2, amount=10)
    assert total(model.learn(2, reset_num_timesteps=False)) == [5, 28]
    model.save(tmp_path / "model")
    assert list(SARSA.load(tmp_path / "model", rule=None).get_parameters()["policy"]) == ["weights"]
    with pytest.raises(ValueError, match="past its limit"):
        model.set_parameters({"policy": {"rule.Counting.last": [4]}}, exact_match=False)
    model.rule = None
    model.learn(1).rule = Counting(stride=2)
    assert total(model) == [5, 5]


def test_a_sweep_reaches_a_part_within_a_part():
    seen = []
    sweep(
        "sarsa",
        full("CliffWalking"),
        {"rule.optimizer.beta": [0.5]},
        {"rule": {"kind": "NStep", "optimizer": "rmsprop"}},
        1,
        1,
        score=lambda model, _: seen.append(model.rule) or 0,
        higher_is_better=True,
    )
    assert seen == [parts.NStep(optimizer=parts.RMSProp(beta=0.5))]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"rule": Counting(stride=0)}, "stride must be a whole number, at least 1"),
        ({"rule": {"kind": "counting", "amout": 2}}, "Did you mean 'amount'"),
        ({"rule": Counting(), "kind": TD}, "Counting counts actions"),
        ({"rule": Counting(), "trace_decay": 0.5}, "trace_decay would have no effect"),
        ({"rule": Counting(optimizer="adam"), "optimizer": "rmsprop"}, "optimizer is given twice"),
        ({"optimizer": Highest()}, r"Highest \(test_parts.py, line \d+\) is no optimizer"),
        ({"optimizer": "adma"}, "Did you mean 'adam'"),
        ({"optimizer": parts.Adam(beta1=1)}, "beta1 must be"),
        ({"optimizer": NamedTuple("Bare", [])()}, "marked @part"),
        ({"trace": "true online"}, 'also trace="true_online"'),
    ],
)
def test_settings_that_cannot_take_effect_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        new(**settings)


def misspelt(self, stream, q, w, t):
    return t.rewrd


def allocating(self, stream, q, w, t):
    return np.zeros(3)[0]


def past_its_array(self, stream, q, w, t):
    return self.own[stream.age]


def past_the_weights(self, stream, q, w, t):
    return q.value(w, t.x, 4000)


def too_short(self, stream, q, w, t):
    parts.add(self.own, 1.0, q.gradient(w, t.x, t.action))
    return 0.0


def returns_nothing(self, stream, q, w, t):
    w[0] = 1.0


def lacks_an_argument(self, stream, w, t):
    return 0.0


def rule_with(own_update):
    @part
    class Mistaken(NamedTuple):
        own: np.ndarray = per_run(3)

        def begin(self, stream):
            pass

        update = own_update

    return Mistaken()


@pytest.mark.parametrize(
    ("update", "lines_down", "cause"),
    [
        (misspelt, 1, "Unknown attribute 'rewrd' of type Transition$"),
        (allocating, 1, "makes an array"),
        (past_its_array, 1, "index is out of bounds"),
        (past_the_weights, 1, "too large an index"),
        (too_short, 1, "too short an array"),
        (returns_nothing, 0, "update returns nothing"),
        (lacks_an_argument, 0, r"needs the method update\(self, stream, approximator, w, t\)"),
    ],
)
def test_a_mistake_gets_a_short_message_with_the_users_line(update, lines_down, cause):
    with pytest.raises((ValueError, IndexError), match=cause) as error:
        new(rule=rule_with(update)).learn(10)
    assert f"(test_parts.py, line {inspect.getsourcelines(update)[1] + lines_down})" in str(error.value)
    assert len(str(error.value)) < 150


def test_a_mistake_in_a_declaration_is_refused_at_once():
    for fields, message in (
        ({"rate": (float, setting(2.0, high=1))}, "rate must be a finite number"),
        ({"table": (np.ndarray, np.ones(3))}, "Declare an array with per_weight"),
        ({"kind": (np.ndarray, per_weight())}, "a name other than kind"),
    ):
        ((name, (annotation, default)),) = fields.items()
        kind = NamedTuple("Odd", [(name, annotation)])
        kind._field_defaults[name] = default
        with pytest.raises(ValueError, match=message):
            part(kind)
    with pytest.raises(ValueError, match="name of one of the suite's own"):
        part(type("Adam", (NamedTuple("Adam", []),), {"apply": parts.SGD.apply, "__module__": __name__}))


def test_a_part_may_print_and_draw(capfd):
    def chatty(self, stream, q, w, t):
        print("drew", parts.uniform(stream))
        return 0.0

    new(rule=rule_with(chatty)).learn(200)
    draws = [float(line.removeprefix("drew ")) for line in capfd.readouterr().out.splitlines()]
    assert (len(set(draws)), np.mean(draws)) == (200, pytest.approx(0.5, abs=0.07))
