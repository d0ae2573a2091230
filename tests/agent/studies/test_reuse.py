"""A saved run is reused only when nothing that it ran has changed, and then always."""

import importlib
import json
import sys
import threading

import gymnasium as gym
import numpy as np
import pytest
from helpers import ROOT, full, make, python
from stable_baselines3.common.monitor import Monitor

from sarsa_agent.studies import Learner, compare, load_results, sweep

pytestmark = pytest.mark.filterwarnings("ignore:.*held a study")
ENV = """
import os
import gymnasium as gym
import numpy as np
import own_config
from own_config import Scale

class Paid(gym.Env):
    observation_space, action_space = gym.spaces.Discrete(1), gym.spaces.Discrete(1)

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        with open("steps.log", "a") as log:
            log.write("step")
        return 0, float(self.pay()), True, False, {}

    def pay(self):
        %s
"""
CONFIG = "REWARD = %s\ndef reward(): return %s\nclass Scale: size = %s\n"


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield tmp_path
    forget_modules()


def forget_modules():
    for name in [name for name in sys.modules if name.startswith("own_")]:
        del sys.modules[name]
    importlib.invalidate_caches()


def paid(**arguments):
    spec = gym.envs.registration.EnvSpec("Paid-v0", "own_env:Paid")
    return sweep("sarsa", spec, seeds=1, steps=2, score="reward_rate", out="out", **arguments).scores.item()


@pytest.mark.parametrize(
    "pay",
    [
        "return own_config.reward()",
        "return own_config.REWARD",
        "return getattr(own_config, 'rew' + 'ard')()",
        "return Scale.size",
        "from own_late import REWARD; return REWARD",
        "return __import__('own_late').REWARD",
        "return np.loadtxt('pay' + str(1) + '.txt')",
        "return len(os.listdir('coins'))",
        "return os.environ['OWN_PAY']",
    ],
)
def test_an_edit_to_anything_that_the_env_reads_is_seen(pay, home, monkeypatch):
    (home / "own_env.py").write_text(ENV % pay)
    (home / "coins").mkdir()
    for reward in (1, 50):
        (home / "own_config.py").write_text(
            CONFIG % ((reward if "onfig" in pay or "Scale" in pay else 0,) * 3)
        )
        (home / "own_late.py").write_text(f"REWARD = {reward}")
        (home / "pay1.txt").write_text(str(reward))
        monkeypatch.setenv("OWN_PAY", str(reward))
        for coin in range(reward):
            (home / "coins" / str(coin)).touch()
        forget_modules()
        assert paid() == reward
        steps = (home / "steps.log").read_text()
        forget_modules()
        assert paid() == reward
        assert (home / "steps.log").read_text() == steps
    assert load_results("out/earlier/1").scores.item() == 1
    assert load_results("out").scores.item() == 50


def test_a_global_set_in_this_process_counts_for_workers_too(home):
    (home / "own_env.py").write_text(ENV % "return own_config.REWARD")
    (home / "own_config.py").write_text(CONFIG % (1, 1, 1))
    assert paid(n_jobs=2) == 1
    sys.modules["own_config"].REWARD = 50
    with pytest.warns(UserWarning, match="made in this process"):
        assert paid(n_jobs=2) == 50


@pytest.mark.parametrize("out", [None, "out"])
def test_an_edited_map_is_read_again(out, home):
    for row in ("S.G", "S...G"):
        (home / "m.txt").write_text(row)
        result = sweep("sarsa", full("GridWorld"), None, {"env.layout": "~/m.txt"}, 1, 3000, out=out)
        assert result.scores.item() == 1 - len(row)


FEATURES = """
import dataclasses, typing
from sarsa_envs.features import Basis, FeatureMap
from sarsa_envs.portable import portable

@portable
class Encoder(typing.NamedTuple):
    size: int

    def fill(self, observation, indices, values):
        indices[0] = %s

@dataclasses.dataclass(frozen=True, eq=False)
class Mine(FeatureMap):
    def bind(self, coordinates, n_actions):
        return Basis(self, coordinates, n_actions, Encoder(12), 12, 1, 1.0, is_binary=True)
"""


def test_an_edited_encoder_is_compiled_again_and_checked(home):
    def error(index):
        (home / "own_features.py").write_text(FEATURES % index)
        forget_modules()
        fixed = {"features": importlib.import_module("own_features").Mine()}
        return sweep("td", full("BoyanChain"), None, fixed, 1, 5000, out="out").runs.iloc[0]

    assert error("0").final_rmsve > 5 > 1 > error("observation[0]").final_rmsve
    assert "IndexError" in error("observation[0] * 10**6").error


def test_the_manuals_own_task_resumes_in_a_new_process(home):
    parking = (
        (ROOT / "docs" / "environments.md").read_text("utf-8").split("```python")[-1].split("model = ")[0]
    )
    code = f"""import gymnasium as gym, warnings{parking}
from sarsa_agent.studies import sweep
warnings.simplefilter("error")
used = gym.make("Parking-v0")
used.unwrapped.dynamics = Puck(0.03)
used.reset()
for env, out in (("Parking-v0", "id"), (used, "used")):
    for _ in range(2):
        sweep("sarsa", env, None, dict(engine="python"), 2, 50, score="reward_rate", out=out, n_jobs=JOBS)
"""
    (home / "study.py").write_text(code)
    for jobs in (2, 1):
        python(f"JOBS = {jobs}; exec(compile(open('study.py').read(), 'study.py', 'exec'))")
        assert [(home / out / "journal.jsonl").read_text().count("\n") for out in ("id", "used")] == [2, 2]


def test_a_changed_env_instance_is_the_one_that_is_studied(home):
    def study(env):
        return compare(env, "sarsa", 1, 20_000, checkpoints=1, measurements=1, eval_episodes=2, out="out")

    env = Monitor(gym.make("CartPole-v1"), "log")
    env.reset()
    env.step(env.action_space.sample())
    assert study(env).summary.loc[0, ["final_return", "threshold", "tuning"]].tolist() == [500, 475, "tuned"]
    env.unwrapped.force_mag = 0
    limp = study(env)
    assert limp.summary["final_return"][0] < 100
    assert (limp.arms[0]["threshold"], limp.arms[0]["optimum"], limp.arms[0]["tuning"]) == (
        None,
        None,
        "tuned, edited",
    )
    assert env.get_total_steps() == 1


def test_envs_that_no_spec_can_make():
    def rate(env):
        return sweep("sarsa", env, seeds=1, steps=20, score="reward_rate").scores.item()

    class Doubled(gym.RewardWrapper):
        def reward(self, reward):
            return 2 * reward

    assert rate(Doubled(gym.make("MountainCar-v0").unwrapped)) == -2
    assert rate(type(make("MountainCar").unwrapped)()) == -1
    lander, floating = gym.make("LunarLander-v3"), gym.make("LunarLander-v3", gravity=-1.0)
    lander.reset()
    lander.unwrapped.gravity = -1.0
    assert rate(lander) == rate(floating) != rate("LunarLander-v3")

    env = gym.make("MountainCar-v0")
    env.unwrapped.lock = threading.Lock()
    with pytest.raises(ValueError, match="cannot be copied"):
        rate(env)
    env = gym.make("MountainCar-v0")
    step = env.unwrapped.step
    env.unwrapped.step = lambda action: step(0)
    with pytest.raises(ValueError, match="refers to the env itself"):
        rate(env)


@pytest.mark.parametrize(
    "arguments",
    [
        {"envs": gym.make("CartPole-v1", max_episode_steps=200)},
        {"envs": "CartPole-v1", "env_args": {"max_episode_steps": 200}},
    ],
)
def test_the_threshold_can_be_reached(arguments):
    arm = compare(learners="sarsa", seeds=1, steps=1, eval_episodes=1, **arguments).arms[0]
    assert (arm["optimum"], arm["threshold"]) == (200, 160)


def test_a_method_replaced_on_gymnasiums_class_is_seen(home, monkeypatch):
    def rate():
        return sweep("sarsa", "CartPole-v1", seeds=1, steps=20, score="reward_rate", out="out").scores.item()

    kind = type(gym.make("CartPole-v1").unwrapped)
    assert rate() == 1
    monkeypatch.setattr(kind, "step", lambda self, action: (np.zeros(4, np.float32), 7.0, False, False, {}))
    assert rate() == 7


def small(rate=0.5):
    entrant = Learner("td", {"learning_rate": rate})
    return compare(full("BoyanChain"), entrant, 2, 50, checkpoints=5, timed=False, out="out")


@pytest.mark.parametrize(
    "spoil", [lambda text: b"", lambda text: b"\xef\xbb\xbf" + text, lambda text: text[:99]]
)
def test_a_spoiled_manifest_loses_nothing(spoil, home):
    scores, manifest, journal = small().scores, home / "out" / "study.json", home / "out" / "journal.jsonl"
    lines = journal.read_text()
    manifest.write_bytes(spoil(manifest.read_bytes()))
    assert np.array_equal(load_results("out").scores, scores)
    (home / "out" / ".study.json").unlink()
    assert np.array_equal(small().scores, scores)
    assert journal.read_text() == lines
    assert not (home / "out" / "earlier").exists()


def test_a_study_of_format_1_that_was_set_aside_opens(tmp_path):
    stored, aside = ROOT / "tests" / "stored" / "study", tmp_path / "earlier" / "1"
    aside.mkdir(parents=True)
    (aside / "study.json").write_bytes((stored / "study.json").read_bytes())
    (tmp_path / "journal.jsonl").write_bytes((stored / "journal.jsonl").read_bytes())
    assert np.array_equal(load_results(aside).scores, load_results(stored).scores)


@pytest.mark.parametrize(
    "change",
    [
        {"scores": [1.0]},
        {"scores": [1.0], "steps": [10]},
        {"scores": [1.0] * 6, "steps": [1] * 6},
        {"scores": ["x"] * 5},
        {"status": "fine"},
    ],
)
def test_a_damaged_run_is_refused_and_then_redone(change, home):
    scores, journal = small().scores, home / "out" / "journal.jsonl"
    first, second = journal.read_text().splitlines()
    journal.write_text(f"{first}\n{json.dumps(json.loads(second) | change)}\n")
    with pytest.raises(ValueError, match=r"Line 2 .* is damaged"):
        load_results("out")
    assert np.array_equal(small().scores, scores)
    assert np.array_equal(load_results("out").scores, scores)
