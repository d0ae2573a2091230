"""Each combination of stock parts matches its dense version, or is refused by name.

A seeded sample, in which each pair of choices meets, is run. ALL_COMBINATIONS=1 runs every one.
"""

import itertools
import os
import random
from typing import NamedTuple

import dense
import numpy as np
import pytest
from helpers import make
from stable_baselines3.common.vec_env import DummyVecEnv

from sarsa_agent import SARSA, TD, parts
from sarsa_envs.features import FeatureTable

RNG = np.random.default_rng(0)
TASK = {"transitions": RNG.dirichlet(np.ones(6), (6, 3)), "rewards": RNG.standard_normal((6, 3))}
REAL, BINARY = 0.5 * RNG.standard_normal((6, 4)), 1.0 * (RNG.random((6, 4)).argsort() < 2)
PI, B = np.array([0.5, 0.4, 0.1]), np.array([0.3, 0.3, 0.4])
LAMBDA = 0.8

ACTING = {
    "ε-greedy": (SARSA, {"epsilon": 0.4}),
    "softmax": (SARSA, {"exploration": "softmax", "temperature": 0.5}),
    "behaviour": (SARSA, {"behaviour_policy": B}),
    "on-policy": (TD, {"target_policy": B, "behaviour_policy": B}),
    "off-policy": (TD, {"target_policy": PI, "behaviour_policy": B}),
}
TARGETS = {
    "sampled": parts.Sampled(),
    "expected": parts.Expected(),
    "own ε": parts.Expected(0.2),
    "greedy": parts.Greedy(),
    "state": parts.StateValue(),
}
TRACES = {
    "none": parts.NoTrace(),
    "accumulating": parts.Accumulating(LAMBDA),
    "replacing": parts.Replacing(LAMBDA),
    "emphatic": parts.Emphatic(LAMBDA),
}
RETURNS = {"1 step": 1, "3 steps": 3, "all steps": parts.TO_THE_END}
OTHERS = {
    "true online": (parts.TrueOnline(LAMBDA), dense.TrueOnline, {}),
    "tdrc": (parts.GradientTD(False, 0.1, 1.0), dense.Gradient, {"beta": 0.1, "shrink": 1.0}),
    "gtd2": (parts.GradientTD(True, 0.1), dense.Gradient, {"beta": 0.1, "is_gtd2": True}),
    "least squares": (parts.LeastSquares(LAMBDA), None, {}),
}


class Choice(NamedTuple):
    acting: str
    target: str
    rule: str
    optimizer: str
    is_differential: bool

    def is_sound(self):
        """What the manual says goes together."""
        is_control, is_off_policy = ACTING[self.acting][0] is SARSA, self.acting == "off-policy"
        return not (
            (self.target == "state") == is_control
            or (self.target == "own ε" and (self.acting != "ε-greedy" or self.rule not in ("none", "1 step")))
            or (self.target == "greedy" and self.rule in ("3 steps", "all steps"))
            or (self.rule == "true online" and self.target not in ("sampled", "state"))
            or (self.rule in ("replacing", "true online") and is_off_policy)
            or (self.rule in ("emphatic", "tdrc", "gtd2") and is_control)
            or self.rule == "least squares"
            or (self.rule in OTHERS and self.optimizer != "sgd")
            or (self.is_differential and (is_off_policy or self.rule in ("emphatic", "all steps", *OTHERS)))
        )


OPTIMIZERS = ["sgd", "adagrad", "rmsprop", "adam"]
ALL = list(
    map(
        Choice._make,
        itertools.product(ACTING, TARGETS, [*TRACES, *RETURNS, *OTHERS], OPTIMIZERS, [False, True]),
    )
)


def covering(choices):
    """Greedily, from a seeded order: choices among which each pair of options meets, if any choice has it."""
    pairs = {
        choice: set(itertools.combinations(enumerate(choice), 2))
        for choice in random.Random(0).sample(choices, len(choices))
    }
    unmet, sample = set().union(*pairs.values()), []
    while unmet:
        sample.append(max(pairs, key=lambda choice: len(pairs[choice] & unmet)))
        unmet -= pairs[sample[-1]]
    return sample


SOUND = [choice for choice in ALL if choice.is_sound()]


def new_model(choice):
    kind, settings = ACTING[choice.acting]
    if choice.rule in OTHERS:
        rule = OTHERS[choice.rule][0]
    else:
        rule = (
            parts.NStep(RETURNS[choice.rule])
            if choice.rule in RETURNS
            else parts.SemiGradient(TRACES[choice.rule])
        )
    task = {"gamma": 1.0} if choice.is_differential else {"gamma": 0.9, "terminal": [5]}
    return kind(
        "LinearPolicy",
        DummyVecEnv([lambda: make("FiniteMDP", max_episode_steps=6, **TASK, **task)] * 2),
        features=FeatureTable(BINARY if choice.rule == "replacing" else REAL),
        target=TARGETS[choice.target],
        rule=parts.Differential(rule, 0.1) if choice.is_differential else rule,
        optimizer=choice.optimizer,
        learning_rate=0.05,
        initial_weights=np.sin(np.arange(12 if kind is SARSA else 4) + 1),
        seed=0,
        **settings,
    )


def probabilities(choice):
    if choice.acting == "behaviour":
        return lambda q: B
    if choice.acting == "softmax":
        return lambda q: np.exp(q / 0.5) / np.exp(q / 0.5).sum()
    epsilon = 0.2 if choice.target == "own ε" else 0.4
    return lambda q: epsilon / 3 + (1 - epsilon) * np.eye(3)[q.argmax()]


@pytest.mark.parametrize(
    "choice",
    SOUND if os.environ.get("ALL_COMBINATIONS") else covering(SOUND),
    ids=lambda choice: ", ".join(map(str, choice)),
)
def test_a_sound_combination_matches_its_dense_version(choice):
    model, recorder = new_model(choice), dense.Recorder()
    common, table = (model.weights.copy(), 0.05, model.gamma), model.features.table
    if choice.rule in OTHERS:
        reference = OTHERS[choice.rule][1](*common, lam=LAMBDA, **OTHERS[choice.rule][2])
    else:
        reference = dense.Composed(
            *common,
            lam=LAMBDA,
            target=probabilities(choice) if choice.target in ("expected", "own ε") else choice.target,
            trace=choice.rule,
            n=RETURNS.get(choice.rule),
            optimizer=choice.optimizer,
            beta=0.1 * choice.is_differential,
        )

    def rows_of(state):
        return np.kron(table[state], np.eye(3)) if model.is_control else np.tile(table[state], (3, 1))

    model.learn(200, recorder)
    assert abs(model.weights - common[0]).max() > 0.05
    dense.replay(reference, recorder.steps, rows_of, PI / B if choice.acting == "off-policy" else None)


def test_every_other_combination_is_refused_by_name():
    names = "Sampled|Expected|Greedy|StateValue|Replacing|Emphatic"
    names += "|NStep|TrueOnline|GradientTD|LeastSquares|Differential"
    for choice in set(ALL) - set(SOUND):
        with pytest.raises(ValueError, match=names):
            new_model(choice)
