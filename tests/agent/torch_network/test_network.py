import gymnasium as gym
import numpy as np
import pytest
import torch
from helpers import SPACES, Guess, chain, make
from stable_baselines3.common.callbacks import CheckpointCallback, StopTrainingOnMaxEpisodes
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

from sarsa_agent import SARSA, DivergenceError
from sarsa_agent.studies import Learner, compare
from sarsa_agent.torch_network.rollout import Step, samples_of
from sarsa_envs.features import Fourier
from sarsa_envs.wrappers import StateFeatures

BARE = {"net_arch": [], "bias": False, "optimizer_class": torch.optim.SGD}


def flat(model):
    return np.concatenate([array.ravel() for array in model.get_parameters()["policy"].values()])


@pytest.mark.parametrize(
    "env",
    [lambda: make("RandomWalk", max_episode_steps=6), lambda: make("PuddleWorld", max_episode_steps=20)],
)
def test_no_hidden_layer_under_sgd_is_the_linear_agent(env):
    common = {"learning_rate": 0.02, "epsilon": 0.3, "gamma": 0.9, "seed": 0}
    network = SARSA("MlpPolicy", StateFeatures(env(), Fourier(2)), policy_kwargs=BARE, **common)
    first = network.policy.head.weight.detach().numpy().T.flatten()
    linear = SARSA(
        "LinearPolicy", env(), features=Fourier(2), initial_weights=first, engine="python", **common
    )
    learned = network.learn(400).policy.head.weight.detach().numpy().T.ravel()
    assert learned == pytest.approx(linear.learn(400).weights, abs=1e-4)
    assert abs(learned - first).max() > 0.1


def test_lambda_returns_stop_at_the_ends_of_episodes_and_rollouts():
    rows = [(1, 10, False), (2, 20, True), (3, 30, False), (4, 40, False)]
    steps = [Step({"": np.zeros((1, 1))}, np.zeros(1), *np.array([[r], [v], [e]])) for r, v, e in rows]
    assert samples_of([steps], 0.5, 0.5).returns.tolist() == [1 + (10 + 12) / 4, 12, 3 + (30 + 24) / 4, 24]


def test_a_time_limit_bootstraps_with_several_envs():
    env = make_vec_env(lambda: make("FiniteMDP", P=[[[(1, 0, 1, False)]]], max_episode_steps=5), 4)
    assert SARSA("MlpPolicy", env, gamma=0.9, rollout_steps=32, seed=0).learn(4000).q_values(
        0
    ) == pytest.approx([10], abs=0.1)


@pytest.mark.parametrize("kind", SPACES)
def test_learns_saves_and_loads_on_any_space(kind, tmp_path):
    env = Guess(SPACES[kind], first_action=5)
    SARSA("MultiInputPolicy", env, rollout_steps=30, gamma=0, seed=0).learn(450).save(tmp_path / "model")
    model = SARSA.load(tmp_path / "model")
    assert isinstance(model, SARSA)
    assert [model.predict(choice, deterministic=True)[0] for choice in env.choices] == [5, 6]


def test_a_loaded_network_goes_on_as_the_saved_one(tmp_path):
    options = {"net_arch": [8], "activation_fn": torch.nn.Tanh, "optimizer_class": torch.optim.RMSprop}
    model = SARSA("MlpPolicy", make("PuddleWorld"), policy_kwargs=options, rollout_steps=16, device="cpu")
    model.learn(100).save(tmp_path / "model")
    loaded = SARSA.load(tmp_path / "model", make("PuddleWorld"))
    for each in (model, loaded):
        each.learning_rate = 1e-3
    before = flat(model)
    assert np.array_equal(*(flat(each.learn(100, reset_num_timesteps=False)) for each in (model, loaded)))
    assert not np.array_equal(flat(model), before)


def test_a_users_extractor_is_asked_for_again(tmp_path):
    class Doubler(BaseFeaturesExtractor):
        def __init__(self, space):
            super().__init__(space, 2)

        def forward(self, observations):
            return 2 * observations

    options = {"features_extractor_class": Doubler}
    model = SARSA("MlpPolicy", make("PuddleWorld"), policy_kwargs=options).learn(300)
    model.save(tmp_path / "model")
    with pytest.raises(ValueError, match="policy_kwargs="):
        SARSA.load(tmp_path / "model")
    assert np.array_equal(
        SARSA.load(tmp_path / "model", policy_kwargs=options).q_values([0, 1]), model.q_values([0, 1])
    )


def test_a_seed_fixes_the_run_and_leaves_global_generators_alone():
    state = torch.get_rng_state()
    assert np.array_equal(
        *(flat(SARSA("MlpPolicy", make("PuddleWorld"), seed=1).learn(300)) for _ in range(2))
    )
    assert torch.equal(state, torch.get_rng_state())


def test_callbacks_and_masks(tmp_path):
    watchers = [StopTrainingOnMaxEpisodes(5), CheckpointCallback(10, str(tmp_path))]
    assert SARSA("MlpPolicy", chain(0, 0, 1)).learn(999, watchers).num_timesteps == 15
    assert SARSA.load(next(tmp_path.iterdir())).num_timesteps == 10
    rewards = []
    SARSA("MlpPolicy", gym.make("Taxi-v4"), action_masks=True).learn(
        300, lambda local, _: not rewards.extend(local["rewards"])
    )
    assert min(rewards) == -1  # an illegal pick-up or drop-off costs 10


def test_a_study_runs_it_through_learn():
    entrant = Learner("sarsa", {"policy": "MlpPolicy"})
    assert compare("CartPole-v1", entrant, 1, 50, checkpoints=1).runs["engine"].tolist() == ["python"]


def test_a_blow_up_is_reported():
    with pytest.raises(DivergenceError, match="step"):
        SARSA("MlpPolicy", make("Baird"), policy_kwargs=BARE, learning_rate=1e3).learn(1000)


def test_the_defaults_balance_the_pole():
    model = SARSA("MlpPolicy", gym.make("CartPole-v1"), seed=0).learn(20_000)
    assert evaluate_policy(model, model.get_env(), 5)[0] > 300
