"""Finite MDPs as other libraries and their users write them."""

import numpy as np
import pytest
from helpers import make
from pytest import approx  # noqa: PT013
from scipy import sparse

from sarsa_agent import SARSA, TD, ExpectedSARSA, QLearning
from sarsa_envs import analysis

FOREST = np.array([[[0.1, 0.9, 0], [0.1, 0, 0.9], [0.1, 0, 0.9]], [[1, 0, 0]] * 3])
TIMBER = np.array([[0, 0], [0, 1], [4, 2]])
BY_OUTCOME = np.broadcast_to(TIMBER.T[:, :, None], FOREST.shape)


def forbidding():
    """Puterman's two-state example, in which the second state has one action."""
    transitions = [[[0.5, 0.5], [0, 1]], [[0, 0], [0, 1]]]
    return make(
        "FiniteMDP",
        transitions=transitions,
        rewards=[[5, 10], [-np.inf, -1]],
        gamma=0.95,
        max_episode_steps=5,
    )


@pytest.mark.parametrize("nowhere", [-1, 1, None])
def test_a_terminal_outcome_needs_no_next_state(nowhere):
    env = make("FiniteMDP", P=[[[(0.75, nowhere, 1, True), (0.25, nowhere, -1, True)]]])
    assert analysis.solve(env).start_value == 0.5
    env.reset(seed=0)
    assert env.step(0)[0] == 0


@pytest.mark.parametrize("rest", [1 - 0.8 - 0.2, 1 - 0.7 - 0.3])
def test_what_rounding_leaves_of_a_probability_is_zero(rest):
    env = make("FiniteMDP", transitions=[[[1, rest]], [[0, 1]]], rewards=[1, 0], start=[1, rest])
    assert analysis.evaluate(env).distribution.tolist() == [1, 0]
    assert analysis.policy_value(make("RandomWalk"), [rest, 1]) == 1


@pytest.mark.parametrize(
    "arguments",
    [
        {"transitions": [sparse.csr_matrix(each) for each in FOREST], "rewards": TIMBER},
        {
            "transitions": [sparse.csr_array(each) for each in FOREST],
            "rewards": [sparse.csr_array(each) for each in BY_OUTCOME],
        },
        {"transitions": FOREST, "rewards": TIMBER, "order": "action_first"},
        {"transitions": FOREST, "rewards": BY_OUTCOME, "order": "action_first"},
        {"transitions": FOREST[[0, 1, 1]], "rewards": TIMBER[:, [0, 1, 1]], "order": "action_first"},
    ],
)
def test_the_toolboxes_forest(arguments):
    assert analysis.solve(make("FiniteMDP", gamma=0.9, **arguments)).values == approx(
        [26.244, 29.484, 33.484]
    )


def test_a_forbidden_action_is_never_the_best():
    env = forbidding()
    best = analysis.solve(env)
    assert best.values == approx([-60 / 7, -20])
    assert (best.policy.tolist(), best.q_values[1, 0]) == ([0, 1], -np.inf)
    assert analysis.policy_value(env, np.array([0, 0])) == -np.inf
    assert analysis.evaluate(env, action_values=True).distribution == approx([0, 0, 0, 1])
    with pytest.raises(ValueError, match="forbidden"):
        analysis.evaluate(env, target_policy=[0.5, 0.5])
    env.reset(seed=0)
    assert env.step(1)[4]["action_mask"].tolist() == [0, 1]
    with pytest.raises(ValueError, match="forbidden in state 1"):
        env.step(0)


@pytest.mark.parametrize("engine", ["python", "compiled"])
def test_learners_mask_a_forbidden_action(engine):
    settings = {"engine": engine, "seed": 0, "learning_rate": 0.5}
    for kind in (QLearning, ExpectedSARSA):
        model = kind("LinearPolicy", forbidding(), **settings).learn(2000)
        assert model.q_values(1) == approx([0, -20])
        assert model.predict(1, deterministic=True)[0] == 1
    assert TD("LinearPolicy", forbidding(), **settings).learn(2000).values(1) == approx(-20)
    with pytest.raises(ValueError, match="forbid"):
        SARSA("LinearPolicy", forbidding(), action_masks=False, **settings)
    with pytest.raises(ValueError, match="forbidden"):
        TD("LinearPolicy", forbidding(), behaviour_policy=[0.5, 0.5], **settings)


def test_a_network_masks_a_forbidden_action():
    model = SARSA("MlpPolicy", forbidding(), seed=0).learn(100)
    assert model.predict(np.ones(50, int))[0].tolist() == [1] * 50
