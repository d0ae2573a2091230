"""The linear learners as SB3 algorithms."""

import _thread
import threading

import gymnasium as gym
import numpy as np
import pytest
from helpers import SPACES, Guess, InPlace, chain, make
from stable_baselines3.common import callbacks
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.logger import KVWriter, Logger
from stable_baselines3.common.monitor import Monitor, load_results
from stable_baselines3.common.vec_env import VecNormalize
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from sarsa_agent import SARSA, TD, DifferentialSARSA, DivergenceError, QLearning
from sarsa_envs import analysis
from sarsa_envs.features import Fourier, OneHot, TileCoding
from sarsa_envs.wrappers import StateFeatures

both_engines = pytest.mark.parametrize("engine", ["python", "compiled"])


def sarsa(env, **settings):
    return SARSA("LinearPolicy", env, **{"seed": 0} | settings)


@pytest.mark.parametrize("kind", SPACES)
def test_learns_predicts_saves_and_loads_on_any_space(kind, tmp_path):
    env = Guess(SPACES[kind], first_action=5)
    sarsa(env).learn(600).save(tmp_path / "model")
    model = SARSA.load(tmp_path / "model")
    assert isinstance(model, BaseAlgorithm)
    assert [model.predict(choice, deterministic=True)[0] for choice in env.choices] == [5, 6]
    model.set_env(env)
    assert evaluate_policy(model.learn(30), model.get_env(), 3)[0] == 3


def test_shapes_of_predictions():
    model = sarsa(make("MountainCar"))
    assert (model.q_values([0, 0]).shape, model.q_values(np.zeros((5, 2))).shape) == ((3,), (5, 3))
    assert (model.predict(np.zeros(2))[0].shape, model.predict(np.zeros((5, 2)))[0].shape) == ((), (5,))
    with pytest.raises(ValueError, match="returns the pair"):
        model.predict(make("MountainCar").reset())


def test_softmax_explores_by_its_odds():
    model = sarsa(make("RandomWalk"), exploration="softmax", temperature=0.5, initial_weights=[0, 0.5] * 5)
    assert model.predict(np.zeros(10_000, int))[0].mean() == pytest.approx(1 / (1 + np.exp(-1)), abs=0.015)


def test_masked_actions_are_no_target():
    class Masked(gym.Wrapper):
        def reset(self, **arguments):
            return self.env.reset(**arguments)[0], {"action_mask": [1, 0]}

        def step(self, action):
            return *self.env.step(action)[:4], {"action_mask": [1, 0]}

    env = Masked(make("FiniteMDP", P=[[[(1, 0, 1, False)]] * 2], gamma=0.5))
    model = QLearning(
        "LinearPolicy", env, action_masks=True, initial_weights=[0, 100], learning_rate=0.5
    ).learn(200)
    assert model.weights == pytest.approx([2, 100])


def test_continuous_actions_need_gymnasiums_wrapper():
    with pytest.raises(ValueError, match="DiscretizeAction"):
        sarsa("Pendulum-v1")
    env = Monitor(gym.wrappers.DiscretizeAction(gym.make("Pendulum-v1"), bins=3))
    features = TileCoding(8, 6, angles=[(0, 1)])
    model = sarsa(env, features=features, trace_decay=0.8, learning_rate=0.04, epsilon=0.02).learn(30_000)
    assert evaluate_policy(model, env, 10)[0] > -900  # doing nothing earns about -1200


def test_normalised_observations_are_refused():
    with pytest.raises(ValueError, match="norm_obs=False"):
        sarsa(VecNormalize(make_vec_env("MountainCar-v0")))


def test_an_env_that_reuses_its_array_teaches_the_same():

    envs = InPlace(make("MountainCar", max_episode_steps=9)), make("MountainCar", max_episode_steps=9)
    assert np.array_equal(*(sarsa(env).learn(200).weights for env in envs))


@pytest.mark.parametrize("policy", ["LinearPolicy", "MlpPolicy"])
@pytest.mark.parametrize("cause", ["observation", "reward"])
def test_a_nan_from_the_env_names_the_step_and_the_cause(policy, cause):
    class Spoiled(gym.Wrapper):
        steps = 0

        def step(self, action):
            outcome, self.steps = list(self.env.step(action)), self.steps + 1
            outcome[cause == "reward"] *= np.nan if self.steps == 12 else 1
            return tuple(outcome)

    with pytest.raises(DivergenceError, match=f"step 12: the {cause}"):
        SARSA(policy, Spoiled(make("MountainCar"))).learn(50)


def test_a_blow_up_stops_both_engines_at_one_step_and_spares_the_last_save(tmp_path):
    messages = set()
    for engine in ("python", "compiled"):
        model = sarsa(make("MountainCar"), learning_rate=50, engine=engine)
        model.save(tmp_path / "model")
        with pytest.raises(DivergenceError, match=r"step [\d,]+: the weights diverged") as error:
            model.learn(10**6)
        messages.add(str(error.value))
        with pytest.raises(DivergenceError):
            model.save(tmp_path / "model")
        assert not SARSA.load(tmp_path / "model").weights.any()
    assert len(messages) == 1


@both_engines
def test_a_seed_fixes_the_weights_whatever_else_draws(engine):
    plain = sarsa(make("PuddleWorld"), engine=engine).learn(900).weights
    np.random.seed(1)  # noqa: NPY002
    watch = callbacks.EvalCallback(
        Monitor(make("PuddleWorld", max_episode_steps=5)), eval_freq=200, deterministic=False, verbose=0
    )
    assert np.array_equal(sarsa(make("PuddleWorld"), engine=engine).learn(900, watch).weights, plain)
    assert not np.array_equal(sarsa(make("PuddleWorld"), engine=engine, seed=1).learn(900).weights, plain)


@both_engines
def test_stock_callbacks_keep_their_meaning(engine, tmp_path):
    assert (
        sarsa(chain(0, 0, 1), engine=engine).learn(999, callbacks.StopTrainingOnMaxEpisodes(5)).num_timesteps
        == 15
    )
    stop = callbacks.StopTrainingOnRewardThreshold(1)
    watch = callbacks.EvalCallback(Monitor(chain(0, 0, 1)), stop, eval_freq=250, verbose=0)
    keep = callbacks.CheckpointCallback(100, str(tmp_path))
    model = sarsa(make_vec_env(lambda: chain(0, 0, 1), 2), engine=engine).learn(
        10**6, [watch, keep], progress_bar=True
    )
    assert (model.num_timesteps, watch.n_calls, model.engine_used) == (500, 250, engine)
    assert [SARSA.load(path).num_timesteps for path in sorted(tmp_path.iterdir())] == [200, 400]


def test_a_users_callback_sees_every_step():
    seen = []

    def note(local, _):
        seen.append(
            (
                local["new_obs"][0],
                local["rewards"][0],
                local["dones"][0],
                local["actions"][0],
                len(local["infos"]),
            )
        )
        return len(seen) < 3

    sarsa(chain(5, 7)).learn(99, note)
    assert seen == [(1, 5, False, 0, 1), (0, 7, True, 0, 1), (1, 5, False, 0, 1)]


@both_engines
def test_the_users_monitor_gets_every_episode(engine, tmp_path):
    sarsa(env := Monitor(chain(1, 2, 4), str(tmp_path / "run")), engine=engine).learn(3001)
    assert env.get_episode_rewards() == [7] * 1000
    assert env.get_total_steps() == 3001
    assert load_results(tmp_path).l.tolist() == [3] * 1000


@both_engines
def test_the_monitor_that_we_add_lists_every_episode_or_refuses(engine):
    model = sarsa(chain(1, 2), engine=engine).learn(1001)
    assert model.env.env_method("get_episode_rewards") == [[3] * 500]
    assert model.env.env_method("get_episode_lengths") == [[2] * 500]
    model.engine = "compiled"
    with pytest.raises(ValueError, match="over 1,000,000 episodes"):
        model.learn(2_000_000).env.env_method("get_episode_rewards")
    assert len(model.ep_info_buffer) == 100
    assert not model.env.envs[0].episode_returns


def test_a_monitor_file_lists_the_episodes_of_several_envs_in_order(tmp_path):
    lengths = []
    for engine in ("python", "compiled"):
        env = make_vec_env(lambda: make("RandomWalk"), 4, monitor_dir=str(tmp_path / engine))
        sarsa(env, engine=engine).learn(4000).learn(4000, reset_num_timesteps=False)
        lengths.append(load_results(tmp_path / engine).l.tolist())
    assert lengths[0] == lengths[1]


def test_tensorboard(tmp_path):
    sarsa(make("RandomWalk"), tensorboard_log=tmp_path).learn(10_000)
    events = EventAccumulator(str(tmp_path / "SARSA_1")).Reload().Scalars("rollout/ep_rew_mean")
    assert [event.step for event in events] == list(range(100, 10_001, 100))


def test_prediction_errors_are_logged_on_the_compiled_engine():
    class Keeper(KVWriter):
        rows = ()

        def write(self, values, excluded, step=0):
            self.rows += (dict(values),)

    model = TD("LinearPolicy", env := make("RandomWalk1000"), seed=0)
    model.set_logger(Logger(None, [keeper := Keeper()]))
    assert model.learn(10_000).engine_used == "compiled"
    exact = analysis.evaluate(env)
    assert (
        keeper.rows[-1]["prediction/rmsve"] == exact.rmsve(model.weights) < keeper.rows[0]["prediction/rmsve"]
    )
    assert keeper.rows[-1]["prediction/rmspbe"] == exact.rmspbe(model.weights)


def test_ctrl_c_leaves_a_usable_model():
    model = sarsa(make("MountainCar")).learn(10)
    threading.Timer(0.3, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        model.learn(10**12)
    reached = model.num_timesteps
    assert model.learn(100, reset_num_timesteps=False).num_timesteps == reached + 100 > 1000


def test_defaults_that_do_not_suit_a_learner():
    assert TD("LinearPolicy", make("Chattering")).features == OneHot()  # its own are over pairs
    with pytest.raises(ValueError, match="step 2: the episode terminated"):
        DifferentialSARSA("LinearPolicy", chain(0, 1), engine="python").learn(5)


def test_parameters_move_between_models():
    trained, new = sarsa(make("CliffWalking")).learn(500), sarsa(make("CliffWalking"))
    new.set_parameters(trained.get_parameters())
    assert np.array_equal(new.weights, trained.weights)
    with pytest.raises(ValueError, match="shape"):
        sarsa(make("RandomWalk")).set_parameters(trained.get_parameters())


def test_an_env_with_other_features_of_the_same_shape_is_refused():
    model = sarsa(StateFeatures(make("PuddleWorld"), Fourier(3)))
    with pytest.raises(ValueError, match="other features"):
        model.set_env(StateFeatures(make("PuddleWorld"), Fourier(3, bounds=(0, 2))))
