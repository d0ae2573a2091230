import numpy as np
import pettingzoo
import pytest
from game_helpers import Leavers, Relay, Solo
from helpers import full, make
from pettingzoo.utils import parallel_to_aec
from stable_baselines3 import DQN
from stable_baselines3.common.callbacks import CheckpointCallback

from sarsa_agent import SARSA, IndependentLearners, QLearning
from sarsa_agent.studies import compare
from sarsa_envs.games.ids import GAMES, make_game
from sarsa_envs.games.single import OnePlayer
from sarsa_envs.games.wrappers import StateActionFeatures
from sarsa_envs.schedules import Linear

RANDOM = {"player_1": "random"}


def learners(env, **settings):
    return IndependentLearners("LinearPolicy", env, **{"seed": 0} | settings)


def weights(model):
    return np.concatenate([learner.weights for learner in model.learners.values()])


@pytest.mark.parametrize("name", ["PuddleWorld", "CliffWalking"])
def test_one_player_learns_as_sarsa_does(name):
    settings = {"gamma": 0.95, "epsilon": Linear(0.5), "seed": 4}
    alone = SARSA("LinearPolicy", make(name, max_episode_steps=50), **settings).learn(1500)
    assert np.array_equal(
        weights(learners(Solo(make(name, max_episode_steps=50)), **settings).learn(1500)), alone.weights
    )


@pytest.mark.parametrize(
    ("game", "settings"),
    [(game.id, {}) for game in GAMES]
    + [(full("Soccer"), {"frozen": RANDOM}), (full("GridGame"), {"shared": True})],
)
@pytest.mark.parametrize("epsilon", [0.3, Linear(1.0)])
def test_the_engines_agree(game, settings, epsilon):
    fast, slow = (
        learners(game, engine=engine, epsilon=epsilon, **settings).learn(1500)
        for engine in ("auto", "python")
    )
    assert (fast.engine_used, slow.engine_used) == ("compiled", "python")
    assert np.array_equal(weights(fast), weights(slow))
    assert fast.history.frame().equals(slow.history.frame())


@pytest.mark.parametrize("form", [lambda env: env, parallel_to_aec])
def test_players_that_leave_learn_from_each_of_their_steps_once(form):
    model = learners(form(game := Leavers()), gamma=0, learning_rate=0.5).learn(99, games=1)
    assert model.learners["early"].weights.tolist() == [0.5] * 2 + [0] * 4
    assert model.learners["late"].weights.tolist() == [0.5] * 5 + [0]
    assert game.resets[-1] == 5


def test_a_turn_based_transition_runs_to_the_players_next_move():
    model = learners(Relay(), gamma=0, learning_rate=0.5).learn(4)
    assert (2 * model.learners["a"].weights).tolist() == [11, 0, 1100, 0, 0]
    assert (2 * model.learners["b"].weights).tolist() == [0, 220, 0, 2000, 0]


@pytest.mark.parametrize("form", ["parallel", "aec"])
def test_truncation_bootstraps_in_repeated_games(form):
    game = pettingzoo.make(form, full("MatrixGame"), payoffs=[[1]], max_cycles=5)
    assert weights(learners(game, gamma=0.9, learning_rate=0.5).learn(2000)) == pytest.approx([10, 10])


def test_learning_in_pieces_and_changed_settings():
    whole, pieces = learners(full("Soccer")).learn(300), learners(full("Soccer"))
    for _ in range(3):
        pieces.learn(100, reset_num_timesteps=False)
    assert np.array_equal(weights(pieces), weights(whole))
    for learner in pieces.learners.values():
        learner.learning_rate = 0
    assert np.array_equal(weights(pieces.learn(3000, reset_num_timesteps=False)), weights(whole))


def test_independent_learners_mostly_miss_the_optimum_of_climbing():
    ends = [
        learners(full("Climbing"), seed=seed)
        .learn(3000)
        .predict({"player_0": 0, "player_1": 0}, deterministic=True)[0]
        for seed in range(20)
    ]
    assert sum(list(joint.values()) == [0, 0] for joint in ends) <= 4


def test_a_learner_beats_a_random_soccer_player():
    goals = learners(full("Soccer"), frozen=RANDOM).learn(500_000).evaluate(500)["player_0"]
    assert (goals > 0).sum() > 0.95 * (goals != 0).sum() > 400


@pytest.mark.parametrize("shared", [False, True])
def test_the_walkers_meet(shared):
    assert (
        learners(full("ContinuousRendezvous"), shared=shared).learn(1_000_000).evaluate(100).median().min()
        > -30
    )


def test_tic_tac_toe_is_played_legally():
    model = learners("classic/tictactoe-v3").learn(10**9, games=1500)
    assert model.history.sums.returns.sum() == 0  # an illegal move costs 1 and pays no one
    assert model.evaluate(200, frozen={"player_2": "random"})["player_1"].mean() > 0.5
    model.env.reset()
    seen = model.env.observe("player_1") | {"action_mask": np.eye(9, dtype=np.int8)[7]}
    assert model.predict(seen, player="player_1")[0] == 7


def test_pettingzoos_rock_paper_scissors():
    model = learners(pettingzoo.make("parallel", "classic/rps-v2"), frozen={"player_1": 0}, gamma=0).learn(
        1500
    )
    assert model.evaluate(2)["player_0"].tolist() == [15, 15]


def test_mixed_players_and_their_archive(tmp_path):
    game = make_game(full("MatrixGame"), payoffs=np.indices((2,) * 4).transpose(1, 2, 3, 4, 0))
    rival = DQN("MlpPolicy", OnePlayer(game, "player_3"), seed=0).learn(150)
    own = {
        "player_0": {"algorithm": QLearning, "epsilon": 0.5},
        "player_1": {"policy": "MlpPolicy", "rollout_steps": 25},
    }
    model = learners(game, players=own, frozen={"player_2": [1, 0], "player_3": rival})
    model.learn(500, CheckpointCallback(500, str(tmp_path)))
    (path,) = tmp_path.iterdir()
    with pytest.raises(ValueError, match=r"frozen=.'player_3'"):
        IndependentLearners.load(path)
    loaded = IndependentLearners.load(path, game, frozen={"player_3": rival})
    assert loaded.evaluate(1).iloc[0, :3].tolist() == [25, 25, 0]
    assert loaded.history.frame().equals(model.history.frame())
    assert loaded.learn(25, reset_num_timesteps=False).num_games == 21


def test_shared_weights_stay_shared_in_a_file(tmp_path):
    learners(full("GridGame"), shared=True).learn(100).save(tmp_path / "model")
    first, second = IndependentLearners.load(tmp_path / "model").learn(100).learners.values()
    assert first is second


def test_a_wrapped_game_teaches_the_same():
    wrapped = learners(StateActionFeatures(make_game(full("GridGame")))).learn(300)
    assert np.array_equal(weights(wrapped), weights(learners(full("GridGame")).learn(300)))


def test_compare_takes_a_game():
    result = compare(
        full("MatrixGame"), ["sarsa", "ppo"], 1, 2100, env_args={"others": 0}, checkpoints=1, eval_episodes=1
    )
    assert result.runs["final_return"].tolist() == [125, 125]


def test_a_game_whose_spaces_need_a_first_reset():
    class Late(pettingzoo.utils.BaseWrapper):
        def reset(self, seed=None, options=None):
            self.choices = self.env.action_space("player_0")
            super().reset(seed, options)

        def action_space(self, agent):
            return self.choices

    assert (
        IndependentLearners("LinearPolicy", Late(pettingzoo.make("aec", "SarsaEnvs/Climbing-v0")))
        .learn(60)
        .num_games
        == 1
    )
