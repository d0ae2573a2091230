"""Every linear rule against its dense version, on both engines, and the reductions between rules."""

import dense
import numpy as np
import pytest
from helpers import chain, make
from stable_baselines3.common.vec_env import DummyVecEnv

from sarsa_agent import (
    GTD2,
    LSTD,
    SARSA,
    TD,
    TDC,
    TDRC,
    DifferentialSARSA,
    EmphaticTD,
    ExpectedSARSA,
    MonteCarlo,
    QLearning,
    RobbinsMonro,
)
from sarsa_envs.features import FeatureTable, Fourier, OneHot

RNG = np.random.default_rng(0)
TASK = {"transitions": RNG.dirichlet(np.ones(6), (6, 3)), "rewards": RNG.standard_normal((6, 3))}
REAL, BINARY = 0.5 * RNG.standard_normal((6, 4)), 1.0 * (RNG.random((6, 4)).argsort() < 2)
OFF_POLICY = {"target_policy": np.array([0.5, 0.4, 0.1]), "behaviour_policy": np.array([0.3, 0.3, 0.4])}
BETA = {"secondary_learning_rate": 0.1}

RULES = {
    "sarsa": (SARSA, {"epsilon": 0.5}, dense.Dense, {}),
    "n-step": (SARSA, {"n_steps": 3}, dense.NStep, {"n": 3}),
    "accumulating": (SARSA, {"trace_decay": 0.8}, dense.Traces, {"lam": 0.8}),
    "replacing": (
        SARSA,
        {"trace_decay": 0.8, "trace": "replacing"},
        dense.Traces,
        {"lam": 0.8, "replaces": True},
    ),
    "true online": (SARSA, {"trace_decay": 0.8, "trace": "true_online"}, dense.TrueOnline, {"lam": 0.8}),
    "expected": (
        ExpectedSARSA,
        {"epsilon": 0.3, "trace_decay": 0.5},
        dense.Expected,
        {"epsilon": 0.3, "lam": 0.5},
    ),
    "softmax": (
        ExpectedSARSA,
        {"exploration": "softmax", "temperature": 0.5},
        dense.ExpectedSoftmax,
        {"temperature": 0.5},
    ),
    "watkins": (QLearning, {"epsilon": 0.5, "trace_decay": 0.8}, dense.Watkins, {"lam": 0.8}),
    "differential": (DifferentialSARSA, BETA, dense.Differential, {"beta": 0.1}),
    "differential n-step": (
        DifferentialSARSA,
        BETA | {"n_steps": 3},
        dense.Differential,
        {"beta": 0.1, "n": 3},
    ),
    "td": (TD, {}, dense.Dense, {}),
    "td n-step": (TD, {"n_steps": 3}, dense.NStep, {"n": 3}),
    "td traces": (TD, {"trace_decay": 0.8}, dense.Traces, {"lam": 0.8}),
    "monte carlo": (MonteCarlo, {}, dense.NStep, {"n": np.inf}),
    "gtd2": (GTD2, BETA, dense.Gradient, {"beta": 0.1, "is_gtd2": True}),
    "tdc": (TDC, BETA, dense.Gradient, {"beta": 0.1}),
    "the book's tdc": (
        TDC,
        BETA | {"weighted_estimate": True},
        dense.Gradient,
        {"beta": 0.1, "is_weighted": True},
    ),
    "tdrc": (TDRC, {}, dense.Gradient, {"beta": 0.05, "shrink": 1.0}),
    "tdrc, shrinking fast": (TDRC, {"regularisation": 15.0}, dense.Gradient, {"beta": 0.05, "shrink": 15.0}),
    "emphatic": (EmphaticTD, {"trace_decay": 0.5}, dense.Emphatic, {"lam": 0.5}),
    "lstd": (
        LSTD,
        {"trace_decay": 0.5, "regularisation": 5.0},
        dense.LeastSquares,
        {"lam": 0.5, "ridge": 5.0},
    ),
}


def new_model(kind, table=REAL, n_envs=3, **settings):
    ends = {} if kind is DifferentialSARSA else {"terminal": [5]}
    env = DummyVecEnv([lambda: make("FiniteMDP", max_episode_steps=6, gamma=0.9, **TASK, **ends)] * n_envs)
    usual = ({} if kind is LSTD else {"learning_rate": 0.05}) | ({} if kind.is_control else OFF_POLICY)
    return kind("LinearPolicy", env, **{"features": FeatureTable(table), "seed": 0} | usual | settings)


@pytest.mark.parametrize("name", RULES)
def test_matches_its_dense_version_on_both_engines_and_resumes(name, tmp_path):
    kind, settings, reference, constants = RULES[name]
    table, recorder = BINARY if name == "replacing" else REAL, dense.Recorder()
    model = new_model(kind, table, **settings).learn(450, recorder)

    def rows_of(state):
        return np.kron(table[state], np.eye(3)) if kind.is_control else np.tile(table[state], (3, 1))

    ratios = None if kind.is_control else OFF_POLICY["target_policy"] / OFF_POLICY["behaviour_policy"]
    dense.replay(reference(0 * model.weights, 0.05, 0.9, **constants), recorder.steps, rows_of, ratios)
    endings = {
        info["TimeLimit.truncated"]
        for step in recorder.steps
        for info in step["infos"]
        if "terminal_observation" in info
    }
    assert endings == ({True} if kind is DifferentialSARSA else {True, False})

    compiled = new_model(kind, table, **settings).learn(228)
    compiled.save(tmp_path / "model")
    loaded = kind.load(tmp_path / "model", new_model(kind, table, **settings).env).learn(
        222, reset_num_timesteps=False
    )
    assert (model.engine_used, loaded.engine_used) == ("python", "compiled")
    assert np.array_equal(loaded.weights, model.weights)


def weights(kind, **settings):
    return new_model(kind, engine="python", **settings).learn(600).weights


def test_reductions():
    one_step = weights(SARSA)
    assert np.array_equal(weights(SARSA, n_steps=6), weights(SARSA, n_steps=50))  # both span any episode
    for trace in ("accumulating", "true_online"):  # a λ this small runs the code for traces
        assert weights(SARSA, trace_decay=1e-14, trace=trace) == pytest.approx(one_step, abs=1e-10)
    assert np.array_equal(weights(ExpectedSARSA, target_epsilon=0.0), weights(QLearning))
    assert np.array_equal(weights(ExpectedSARSA, epsilon=0.0), weights(QLearning, epsilon=0.0))
    assert np.array_equal(weights(TD, n_steps=6), weights(MonteCarlo))
    assert np.array_equal(weights(TDRC, regularisation=0.0), weights(TDC))


def recorded_run(model, steps):
    """(state, action, reward, next state, next action, done) of one env, and the weights after each."""
    model.learn(steps, recorder := dense.Recorder())
    for now, then in zip(recorder.steps, recorder.steps[1:], strict=False):
        parts = now["obs"], now["actions"], now["rewards"], now["new_obs"], then["actions"], now["dones"]
        yield *(part[0].item() for part in parts), now["weights"]


def test_one_hot_is_tabular():
    model = SARSA("LinearPolicy", make("CliffWalking"), features=OneHot(), learning_rate=0.5, seed=0)
    q = np.zeros((48, 4))
    for s, a, reward, next_s, next_a, done, learned in recorded_run(model, 1500):
        q[s, a] += 0.5 * (reward + (0 if done else q[next_s, next_a]) - q[s, a])
        assert np.array_equal(q.ravel(), learned)


@pytest.mark.parametrize("rate", [0.3, RobbinsMonro(3, 10)])
def test_true_online_is_the_online_lambda_return_algorithm(rate):
    env, lam = make("FiniteMDP", gamma=0.9, terminal=[5], **TASK), 0.7
    model = SARSA(
        "LinearPolicy",
        env,
        features=FeatureTable(REAL),
        learning_rate=rate,
        trace_decay=lam,
        trace="true_online",
        seed=0,
    )
    first = w = np.zeros(12)
    episode = []
    for k, (s, a, reward, next_s, next_a, done, learned) in enumerate(recorded_run(model, 80)):
        x, next_x = np.kron(REAL[s], np.eye(3)[a]), np.kron(REAL[next_s], np.eye(3)[next_a])
        episode.append((x, reward, 0 if done else w @ next_x, 0.3 if rate == 0.3 else 3 / (10 + k)))
        targets = [episode[-1][2]]
        for _, reward, value, _ in reversed(episode):
            targets.append(reward + 0.9 * ((1 - lam) * value + lam * targets[-1]))
        w = first
        for (x, _, _, alpha), target in zip(episode, reversed(targets), strict=False):
            w = w + alpha * (target - w @ x) * x
        assert learned == pytest.approx(w, abs=1e-8)
        first, episode = (w, []) if done else (first, episode)


@pytest.mark.parametrize("engine", ["python", "compiled"])
def test_updates_worked_by_hand(engine):
    common = {"engine": engine, "learning_rate": 0.5, "gamma": 0.9}
    assert SARSA("LinearPolicy", chain(3, 0), initial_weights=[1, 2], **common).learn(1).weights[
        0
    ] == pytest.approx(2.9)
    assert SARSA("LinearPolicy", chain(3), initial_weights=1, **common).learn(1).weights[0] == 2.0
    online = {"features": FeatureTable([[1], [1]]), "gamma": 1, "trace_decay": 1, "trace": "true_online"}
    assert SARSA("LinearPolicy", chain(1, 1), **common | online).learn(2).weights[0] == 1.0


def test_fourier_steps_shrink_with_the_frequency():
    plain, scaled = (
        SARSA(
            "LinearPolicy",
            make("PuddleWorld"),
            features=Fourier(1),
            scale_steps=flag,
            engine="python",
            seed=0,
        ).learn(1)
        for flag in (False, True)
    )
    assert scaled.weights.reshape(4, 4).sum(1) / plain.weights.reshape(4, 4).sum(1) == pytest.approx(
        [1, 1, 1, 0.5**0.5]
    )


def test_dropping_small_traces_changes_the_weights_by_under_1e_8():
    env = make("PuddleWorld", max_episode_steps=10_000)
    model = SARSA("LinearPolicy", env, trace_decay=0.7, epsilon=1, engine="python", seed=0).learn(
        600, recorder := dense.Recorder()
    )
    assert (
        model._episodes.memory.arrays["rule.trace.z.SparseVector.length"][0, 0]
        < np.count_nonzero(model.weights) / 2
    )
    dense.replay(
        dense.Traces(0 * model.weights, model.learning_rate, 1.0, lam=0.7),
        recorder.steps,
        model.basis.state_action_features,
    )


@pytest.mark.parametrize(
    ("kind", "settings", "message"),
    [
        (SARSA, {"n_steps": 2, "trace_decay": 0.5}, "two ways"),
        (SARSA, {"trace": "replacing", "trace_decay": 0.5}, "binary"),
        (SARSA, {"temperature": 2}, "softmax"),
        (SARSA, {"scale_steps": True}, "Fourier"),
        (SARSA, {"epsilon": 2}, "epsilon"),
        (SARSA, {"learning_rat": 1}, "Did you mean 'learning_rate'"),
        (SARSA, {"initial_weights": [1, 2]}, "12 finite numbers"),
        (QLearning, {"n_steps": 2}, "exploring actions"),
        (ExpectedSARSA, {"trace": "true_online"}, "sampled target"),
        (DifferentialSARSA, {"gamma": 0.9}, "gamma"),
        (TD, {"behaviour_policy": [1, 0, 0]}, "never takes action 1"),
        (TD, {"trace": "true_online", "trace_decay": 0.5}, "importance sampling"),
    ],
)
def test_senseless_settings_are_refused(kind, settings, message):
    with pytest.raises(ValueError, match=message):
        new_model(kind, **settings)


@pytest.mark.parametrize("engine", ["python", "compiled"])
def test_each_state_has_its_own_row_of_a_policy(engine):
    model = TD(
        "LinearPolicy",
        make("RandomWalk"),
        behaviour_policy=np.eye(2)[[0, 1, 1, 0, 0]],
        target_policy=np.eye(2)[[0, 1, 1, 0, 0]],
        engine=engine,
        initial_weights=1,
        gamma=0.5,
    )
    assert (model.learn(20).weights != 1).tolist() == [False, False, True, True, False]


def test_an_episode_too_long_for_monte_carlo_is_refused():
    model = MonteCarlo("LinearPolicy", chain(0, 0, 0, 0, 0, 1, max_episode_steps=4)).learn(3)
    model.env.envs[0].env._max_episode_steps = 9
    with pytest.raises(ValueError, match="step 4: the episode is longer"):
        model.learn(3, reset_num_timesteps=False)


def masked_loop():
    """One state. Action 0 is forbidden, and the others pay 1 and 3."""
    return make("FiniteMDP", P=[[[(1, 0, reward, False)] for reward in (-np.inf, 1, 3)]], gamma=0.5)


@pytest.mark.parametrize("engine", ["python", "compiled"])
@pytest.mark.parametrize(
    ("kind", "settings", "next_value"),
    [
        (QLearning, {"epsilon": 1.0}, 4.0),
        (ExpectedSARSA, {"epsilon": 0.5}, 3.5),
        (
            ExpectedSARSA,
            {"exploration": "softmax", "temperature": 2.0},
            np.average([2, 4], weights=np.exp([1, 2])),
        ),
    ],
)
def test_a_masked_action_is_neither_chosen_nor_counted(engine, kind, settings, next_value):
    first = np.array([100.0, 2.0, 4.0])
    model = kind(
        "LinearPolicy",
        masked_loop(),
        initial_weights=first,
        learning_rate=1.0,
        engine=engine,
        seed=0,
        **settings,
    )
    assert set(model.predict(np.zeros(200, int))[0]) == {1, 2}
    (taken,) = np.flatnonzero(model.learn(1).weights != first)
    assert model.weights[taken] == pytest.approx({1: 1, 2: 3}[taken] + 0.5 * next_value)
    assert model.learn(200).weights[0] == 100
