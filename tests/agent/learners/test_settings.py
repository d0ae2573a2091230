"""A setting takes effect, or is refused."""

import gymnasium as gym
import numpy as np
import pytest
from helpers import Choice, chain, full, make
from pytest import approx  # noqa: PT013
from stable_baselines3.common.callbacks import EvalCallback
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor

from sarsa_agent import LSTD, SARSA, TD, TDC, DifferentialSARSA, IndependentLearners, MonteCarlo, QLearning
from sarsa_envs.features import FeatureFunction, Fourier, TileCoding

SGD = {"policy_kwargs": {"optimizer_class": "SGD"}, "seed": 0}


def new(kind, env, **settings):
    return kind("LinearPolicy", make(env) if isinstance(env, str) else env, **{"seed": 0} | settings)


@pytest.mark.parametrize("is_saved", [False, True])
def test_a_step_size_that_fell_to_zero_learns_again(is_saved, tmp_path):
    model = new(SARSA, chain(1), learning_rate={"kind": "linear", "start": 0.1}).learn(10)
    if is_saved:
        model.save(tmp_path / "model")
        model = SARSA.load(tmp_path / "model", chain(1))
    sizes = 0.1 * (1 - np.array([*np.arange(10) / 10, *np.arange(10, 40) / 40]))
    assert model.learn(30, reset_num_timesteps=False).weights == approx([1 - np.prod(1 - sizes)])


def test_networks_and_players_learn_again_too():
    network = SARSA("MlpPolicy", chain(1), seed=0).learn(256)
    assert network.q_values(0) != network.learn(1024, reset_num_timesteps=False).q_values(0)
    team = IndependentLearners(
        "LinearPolicy", full("Climbing"), learning_rate={"kind": "linear", "start": 0.1}, seed=0
    )
    before = team.learn(50).learners["player_0"].weights.copy()
    assert not np.array_equal(team.learn(50, reset_num_timesteps=False).learners["player_0"].weights, before)
    with pytest.raises(ValueError, match=r"learners\[player\]\.epsilon"):
        team.epsilon = 0.5


def test_lambda_counts_under_sgd():
    def first_value(**settings):
        return SARSA("MlpPolicy", chain(0, 0, 0, 5), **SGD, **settings).learn(32).q_values(0)[0]

    assert first_value(trace_decay=0.9) > first_value(trace_decay=1e-9) + 0.5
    with pytest.raises(ValueError, match="Raise rollout_steps"):
        first_value(trace_decay=0.9, rollout_steps=1)


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        (TDC, "trace_decay"),
        (TD, "epsilon"),
        (LSTD, "learning_rate"),
        (MonteCarlo, "n_steps"),
        (SARSA, "target_epsilon"),
        (SARSA, "lr_schedule"),
        (DifferentialSARSA, "gamma"),
    ],
)
def test_a_setting_that_the_learner_lacks_cannot_be_set(kind, name):
    with pytest.raises(ValueError, match=f"has no {name}"):
        setattr(new(kind, "RandomWalk"), name, 0.9)


@pytest.mark.parametrize("other", [{"exploration": "softmax"}, {"behaviour_policy": [0.5, 0.5]}])
def test_an_epsilon_that_nothing_uses_is_refused(other, tmp_path):
    with pytest.raises(ValueError, match="epsilon has no effect"):
        new(SARSA, "RandomWalk", epsilon=0.3, **other)
    new(SARSA, "RandomWalk", epsilon=0.3).save(tmp_path / "model")
    assert SARSA.load(tmp_path / "model", make("RandomWalk"), **other).learn(5).num_timesteps == 5


@pytest.mark.parametrize(
    ("name", "value"), [("gamma", 0.5), ("trace_decay", 0.5), ("target_policy", [0.2, 0.8])]
)
def test_what_lstd_has_summed_cannot_be_asked_another_question(name, value, tmp_path):
    model = new(LSTD, "RandomWalk").learn(500)
    weights = model.weights.copy()
    model.save(tmp_path / "model")
    setattr(model, name, value)
    with pytest.raises(ValueError, match="put back"):
        model.learn(1)
    assert np.array_equal(model.weights, weights)
    with pytest.raises(ValueError, match=f"rests on its {name}"):
        LSTD.load(tmp_path / "model", **{name: value})


def test_lstd_solves_again_when_it_should_and_only_then(tmp_path):
    new(LSTD, "RandomWalk").learn(500).save(tmp_path / "model")
    ridged = new(LSTD, "RandomWalk", regularisation=9).learn(500)
    assert LSTD.load(tmp_path / "model", regularisation=9).weights == approx(ridged.weights)
    ridged.learn(5).weights = np.ones(5)
    assert ridged.weights.tolist() == [1] * 5


def test_weights_are_never_read_with_other_features(tmp_path):
    new(SARSA, "PuddleWorld", features=Fourier(3)).save(tmp_path / "model")
    assert SARSA.load(tmp_path / "model", features=Fourier(3)).features == Fourier(3)
    for other in (Fourier(3, bounds=(0, 2)), TileCoding(1, 3)):
        with pytest.raises(ValueError, match="rests on its features"):
            SARSA.load(tmp_path / "model", features=other)
    network = SARSA("MlpPolicy", chain(1))
    network.policy_kwargs = {"net_arch": [3]}
    with pytest.raises(ValueError, match="put back"):
        network.learn(1)


def test_a_policy_edited_in_place_is_followed():
    policy = np.array([1.0, 0.0])
    model = new(SARSA, "RandomWalk", behaviour_policy=policy).learn(30)
    policy[:] = 0, 1
    assert model.learn(30).ep_info_buffer[-1]["r"] == 1

    def turn_left(*_):
        model.behaviour_policy[:] = 1, 0
        return True

    assert model.learn(30, turn_left).ep_info_buffer[-1]["r"] == 0


def test_a_target_that_goes_on_learning_is_followed():
    player = new(QLearning, "RandomWalk", initial_weights=0.0, gamma=0.9)
    judge = new(TD, "RandomWalk", target_policy=player, learning_rate=0.5).learn(300)
    assert judge.values(2) == approx(0, abs=1e-6)
    player.learn(3000)
    assert judge.exact.values[2] == 1
    assert judge.learn(300).values(2) == approx(1)
    judge.gamma = 0.5
    assert judge.exact.values[2] == 0.25


def test_code_that_is_tabulated_must_give_one_answer():
    rng = np.random.default_rng(0)
    with pytest.raises(ValueError, match="Return probabilities"):
        new(TD, "RandomWalk", target_policy=lambda _: rng.integers(2))
    with pytest.raises(ValueError, match="must be pure"):
        new(SARSA, "RandomWalk", features=FeatureFunction(lambda *_: rng.random(2), 2))


def test_options_of_reset():
    options = {"low": 0.3, "high": 0.3}
    assert make("MountainCar").reset(options=options)[0] == approx([0.3, 0])
    native, plain = (gym.make_vec(full("MountainCar"), 2, mode) for mode in (None, "sync"))
    assert np.array_equal(*(envs.reset(seed=1, options={"low": -1})[0] for envs in (native, plain)))
    assert np.array_equal(*(envs.step([0, 2])[0] for envs in (native, plain)))
    for env, given in (
        (make("MountainCar"), {"lo": 0}),
        (make("PuddleWorld"), options),
        (gym.make_vec(full("Baird"), 2), options),
    ):
        with pytest.raises(ValueError, match="option"):
            env.reset(options=given)


@pytest.mark.parametrize("policy", ["LinearPolicy", "MlpPolicy"])
def test_force_reset_false_goes_on_or_is_refused(policy, tmp_path):
    SARSA(policy, chain(1, 2, 4)).learn(2).save(tmp_path / "model")
    model = SARSA.load(tmp_path / "model", chain(1, 2, 4), force_reset=False)
    assert model.learn(1, reset_num_timesteps=False).ep_info_buffer[0]["r"] == 7
    model.set_env(model.get_env(), force_reset=False)
    for other in (chain(1, 2, 5), gym.wrappers.ClipReward(chain(1, 2, 4), 0, 1)):
        with pytest.raises(ValueError, match="force_reset=False"):
            SARSA.load(tmp_path / "model", other, force_reset=False)
        with pytest.raises(ValueError, match="force_reset=False"):
            model.set_env(other, force_reset=False)


def test_a_loaded_model_logs_where_it_did(tmp_path):
    new(SARSA, "RandomWalk", tensorboard_log=tmp_path / "logs", verbose=1).save(tmp_path / "model")
    model = SARSA.load(tmp_path / "model", make("RandomWalk")).learn(10)
    assert (model.verbose, [path.name for path in (tmp_path / "logs").iterdir()]) == (1, ["SARSA_1"])


@pytest.mark.parametrize(("kind", "policy"), [(QLearning, "LinearPolicy"), (SARSA, "MlpPolicy")])
def test_a_masked_model_is_never_scored_without_masks(kind, policy):
    model = kind(policy, Choice(), action_masks=True, seed=0).learn(300)
    assert model.predict(0, deterministic=True, action_masks=[0, 1, 1])[0] == 1
    with pytest.raises(ValueError, match="needs action_masks="):
        evaluate_policy(model, Monitor(Choice()))
    with pytest.raises(ValueError, match="needs action_masks="):
        model.learn(5, EvalCallback(Monitor(Choice()), eval_freq=1))


def test_taxis_own_masks_do_not_stand_in_for_a_wrappers():
    class NoSouth(gym.Wrapper):
        def reset(self, **arguments):
            return self.env.reset(**arguments)[0], {"action_mask": np.arange(6) > 0}

    with pytest.raises(ValueError, match="needs action_masks="):
        new(QLearning, NoSouth(gym.make("Taxi-v4")), action_masks=True).predict(0)
