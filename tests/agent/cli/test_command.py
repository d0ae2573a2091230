import os
import subprocess
import sys

import gymnasium as gym
import pandas as pd
import pytest
from helpers import full, python
from PIL import Image

from sarsa_agent import SARSA
from sarsa_agent.cli import main
from sarsa_envs.games.ids import GAMES
from sarsa_envs.registration import TASKS


@pytest.fixture
def sarsa(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        with pytest.raises(SystemExit) as stop:
            main(line.split())
        printed = capsys.readouterr()
        assert stop.value.code == status, printed.err
        return " ".join((printed.err if status else printed.out).split())

    return run


def test_list_names_every_id_and_loads_no_torch():
    code = """
import atexit, sys
from sarsa_agent.cli import main
atexit.register(lambda: print("torch" in sys.modules))
main(["list"])
"""
    printed = python(code)
    assert all(entry.id in printed for entry in (*TASKS, *GAMES))
    assert printed.endswith("False")


def test_train_and_evaluate(sarsa):
    assert "compiled engine" in sarsa(
        f"train {full('WindyGridWorld')} --preset --env-arg king_moves=true --out windy"
    )
    assert "Return over 100 episodes: -7 " in sarsa("evaluate windy.zip --gif walk")
    assert Image.open("walk.gif").n_frames == 8
    assert "--force" in sarsa(f"train {full('CliffWalking')} --out windy", 1)


def test_settings_reach_the_model(sarsa):
    sarsa("train CartPole-v1 --steps 1e2 --set gamma=0.9 --set features.tiles=3 --out linear")
    assert (SARSA.load("linear").gamma, SARSA.load("linear").features.tiles) == (0.9, 3)
    sarsa("train CartPole-v1 --steps 300 --set policy=MlpPolicy --out network")
    assert "SARSA on CartPole-v1, after 300 steps" in sarsa("evaluate network.zip --episodes 2")


def test_a_model_is_scored_on_the_env_that_it_learned_on(sarsa):
    lake = gym.make("FrozenLake-v1", is_slippery=False, max_episode_steps=50)
    SARSA("LinearPolicy", lake, seed=0).learn(50_000).save("lake")
    assert "Return over 100 episodes: 1 " in sarsa("evaluate lake.zip")

    car, lander = gym.make("MountainCar-v0"), gym.make("LunarLander-v3")
    car.unwrapped.force = lander.unwrapped.gravity = -0.5
    for env, cause in (
        (car, "other dynamics"),
        (lander, "gravity = -0.5"),
        (gym.wrappers.ClipReward(lake, 0, 0.5), "ClipReward"),
    ):
        SARSA("LinearPolicy", env).learn(5).save("changed")
        assert cause in sarsa("evaluate changed.zip", 1)
    assert "Return over 1 episode" in sarsa("evaluate changed.zip --env FrozenLake-v1 --episodes 1")


def test_a_console_without_greek_letters():
    code = """
from sarsa_agent.cli import main
from sarsa_agent.studies import Learner, compare
print(compare("SarsaEnvs/BoyanChain-v0", Learner("td", label="TD on \\u03c6"), 2, 5))
main(["list"])
"""
    printed = python(code, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert r"TD on \u03c6" in printed
    assert "RandomWalk19" in printed


def test_a_prediction_learner_is_scored_exactly(sarsa):
    sarsa(f"train {full('BoyanChain')} --algo lstd --out boyan")
    assert "RMSVE 0.0" in sarsa("evaluate boyan.zip")


def test_games(sarsa, tmp_path):
    sarsa(f"train {full('Climbing')} --steps 5000 --freeze player_1=0 --out climb")
    assert "Return of player_0 over 2 episodes: 275" in sarsa("evaluate climb.zip --episodes 2 --gif rounds")
    assert {path.name for path in tmp_path.iterdir()} == {
        "climb.zip",
        "climb.png",
        "climb-returns.png",
        "rounds.gif",
    }


def test_compare_and_sweep(sarsa):
    printed = sarsa(
        f"compare {full('CliffWalking')} --algos sarsa dqn ppo --seeds 2 --steps 160 "
        "--checkpoints 2 --eval-limit 20 -j 1 --out c"
    )
    assert "2 seeds" in printed
    assert pd.read_csv("c/summary.csv")["learner"].tolist() == ["SARSA", "DQN", "PPO"]
    assert Image.open("c/plot.png").width > 1000
    assert "fresh seeds" in sarsa(f"sweep {full('CliffWalking')} --grid epsilon=0,0.1 --steps 1e4 --out s")
    assert len(pd.read_csv("s/runs.csv")) == 20


def test_diagnose_and_reproduce(sarsa):
    assert "it is divergent" in sarsa(f"diagnose {full('Baird')}")
    assert "it is stable" in sarsa(f"diagnose {full('Baird')} --behaviour-policy 0.01,0.99")
    assert "expected, w8 335 335" in sarsa("reproduce 11.2 --out book")
    assert len(pd.read_csv("book/figure-11.2.csv")) == 2


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train CartPol-v1", "CartPole"),
        ("train Pendulum-v1", "DiscretizeAction"),
        ("train CartPole-v1 --set gama=1", "Did you mean 'gamma'"),
        ("evaluate nothing.zip", "no saved model"),
        ("diagnose CartPole-v1", "finite tasks"),
    ],
)
def test_mistakes_get_one_line(sarsa, line, message):
    assert message in sarsa(line, 1)


def test_rl_zoo_trains_resumes_and_enjoys(tmp_path):
    def zoo(line):
        arguments = f"-m sarsa_agent.zoo {line} --algo sarsa --env MountainCar-v0 --seed 0".split()
        done = subprocess.run([sys.executable, *arguments], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert "Using the compiled engine" in zoo("train")
    assert "trace_decay:" in zoo("train -optimize --n-trials 2 -n 2000 --n-evaluations 1 --eval-episodes 1")
    zoo("train -n 1000 -i logs/sarsa/MountainCar-v0_1/MountainCar-v0.zip")
    played = zoo("enjoy -f logs --no-render -n 600")
    assert float(played.split("Mean reward: ")[1].split()[0]) > -130
