"""Scores are what they say, and checkpoints change only the picture."""

import gc
import json
import time

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from helpers import Choice, chain, full, make
from pytest import approx  # noqa: PT013
from sb3_contrib import MaskablePPO
from stable_baselines3.common.monitor import Monitor

from sarsa_agent import SARSA, TD
from sarsa_agent.studies import Learner, compare, load_results, sweep
from sarsa_envs import analysis

CLIFF, BOYAN = full("CliffWalking"), full("BoyanChain")
RANDOM = {"epsilon": 1.0, "learning_rate": 0.0}
both_engines = pytest.mark.parametrize("engine", ["python", "auto"])


class Jittery(gym.RewardWrapper):
    """It draws from the global generator, as many users' envs do."""

    def reward(self, reward):
        return reward + np.random.rand()  # noqa: NPY002


gym.register("Jittery-v0", lambda: Jittery(make("RandomWalk", max_episode_steps=9)))
gym.register("Choice-v0", Choice)


@both_engines
@pytest.mark.parametrize(
    ("score", "right"), [("online_return", -200), ("episode_length", 200), ("reward_rate", -1)]
)
def test_only_whole_episodes_count(engine, score, right):
    walker = Learner("sarsa", RANDOM | {"engine": engine}, tuned=False)
    result = compare("MountainCar-v0", walker, 1, 2100, checkpoints=20, score=score, threshold=right)
    assert result.curves[score].tolist() == [right] * 20
    assert result.runs.loc[0, [f"final_{score}", "area"]].tolist() == approx([right] * 2)


@both_engines
def test_nothing_is_solved_or_scored_before_an_episode_ends(engine):
    def run(steps):
        fixed = RANDOM | {"engine": engine}
        return sweep(
            "sarsa", "MountainCar-v0", None, fixed, 1, steps, score="online_return", threshold=-200
        ).runs

    assert run(500)["steps_to_threshold"][0] == 200
    assert "No episode ended" in run(199)["error"][0]


@both_engines
def test_online_scores_are_those_of_the_episodes(engine):
    settings = {"learning_rate": 0.5, "engine": engine}
    SARSA("LinearPolicy", env := Monitor(make("CliffWalking")), seed=4, **settings).learn(4000)
    returns = np.array(env.get_episode_rewards()[:50])
    result = sweep(
        "sarsa", CLIFF, None, settings, [4], episodes=50, checkpoints=2, score="online_return", threshold=-60
    )
    assert result.curves["online_return"].tolist() == approx(returns.reshape(2, 25).mean(axis=1))
    assert result.runs.loc[0, ["final_online_return", "area"]].tolist() == approx(
        [returns[45:].mean(), returns.mean()]
    )
    solved_after = 5 * (1 + (returns.reshape(10, 5).mean(axis=1) >= -60).argmax())
    assert result.runs["steps_to_threshold"][0] == sum(env.get_episode_lengths()[:solved_after])
    assert "last 5 episodes" in " ".join(repr(result).split())


def comparable(table):
    """Without times, and without messages, which name the step at which divergence was noticed."""
    return table[[name for name in table if "seconds" not in name and name != "error"]]


@pytest.mark.parametrize("seed", range(12))
def test_results_do_not_depend_on_the_checkpoints(seed):
    rng = np.random.default_rng(seed)
    score = ["return", "online_return", "episode_length", "reward_rate", "rmsve", "rmspbe"][seed % 6]
    env, algorithm, threshold = (
        (BOYAN, "td", 3) if "rms" in score else (CLIFF, "qlearning", -39 if "return" in score else 20)
    )
    arguments = (
        {"steps": int(rng.integers(3000, 6000))} if seed < 6 else {"episodes": int(rng.integers(60, 150))}
    )
    arguments |= {"seeds": 3, "score": score, "threshold": threshold, "stop_when_solved": seed % 4 == 1}
    arguments |= {
        "eval_episodes": 2,
        "eval_limit": 40,
        "select": ["final", "area", "steps_to_threshold"][rng.integers(3)],
    }
    grid = {"learning_rate": [*rng.uniform(0.05, 0.9, 3), 30.0]}  # the last diverges
    first, *others = (
        sweep(algorithm, env, grid, checkpoints=n, **arguments) for n in (1, int(rng.integers(2, 30)), 200)
    )
    assert first.runs["area"].nunique() > 2
    for other in others:
        assert other.best == first.best
        for name in ("runs", "summary", "confirmation"):
            pd.testing.assert_frame_equal(*(comparable(each.tables()[name]) for each in (other, first)))


@pytest.mark.parametrize(
    ("env", "learners", "arguments"),
    [
        (
            CLIFF,
            [Learner(name, {"learning_rate": 0.5}, tuned=False) for name in ("sarsa", "qlearning")],
            {"episodes": 500, "score": "online_return", "seeds": 10},
        ),
        ("Jittery-v0", ["sarsa", "a2c"], {"steps": 100, "seeds": 2, "eval_episodes": 2, "measurements": 2}),
    ],
)
def test_a_verdict_does_not_depend_on_the_checkpoints(env, learners, arguments):
    few, many = (
        compare(env, learners, checkpoints=n, **arguments) for n in (3, arguments.get("episodes", 7))
    )
    for name in ("runs", "summary", "pairs"):
        pd.testing.assert_frame_equal(*(comparable(each.tables()[name]) for each in (few, many)))
    assert env != CLIFF or few.pairs["probability"][0] > 0.8


def test_the_area_is_the_mean_over_every_step():
    result = sweep(
        "td",
        BOYAN,
        {"learning_rate": [1 / 16, 1 / 8]},
        steps=3000,
        score="rmspbe",
        select="area",
        checkpoints=3000,
    )
    assert result.summary["area"].tolist() == approx(result.scores.mean(axis=(1, 2)), rel=0.02)
    assert result.best == {"learning_rate": 1 / 8}


def test_the_area_joins_measurements_by_lines():
    def area(**spacing):
        steps_taken = {"score": lambda model, _: model.num_timesteps, "higher_is_better": True}
        return sweep("td", BOYAN, seeds=1, steps=100, **steps_taken, **spacing).runs["area"][0]

    assert area(measurements=[1, 7, 60]) == approx(50.5)
    assert area(measurements=[10]) == approx(50.5 + 45 / 100)  # the first one stands for the steps before it
    assert np.isnan(area())


def test_a_smaller_budget_keeps_its_last_score():
    steps_taken = {"score": lambda model, _: model.num_timesteps, "higher_is_better": True}
    result = compare(BOYAN, [Learner("td", steps=10), "lstd"], 1, 20, checkpoints=2, **steps_taken)
    assert result.runs[["final_score", "area"]].to_numpy() == approx(np.array([[10, 7.75], [20, 10.5]]))
    assert result.scores.tolist() == [[[10, 10]], [[10, 20]]]


@both_engines
def test_stopping_and_selecting_by_the_threshold(engine):
    exact, grid = analysis.evaluate(make("BoyanChain")), {"learning_rate": [0.02, 0.0, 0.3, 0.1]}
    result = sweep(
        "td", BOYAN, grid, {"engine": engine}, [0], 1000, score="rmsve", threshold=4, stop_when_solved=True,
        select="steps_to_threshold", checkpoints=4, measurements=100, fresh_seeds=0,
    )  # fmt: skip
    model, steps = TD("LinearPolicy", make("BoyanChain"), learning_rate=0.3, seed=0), 0
    while exact.rmsve(model.weights) > 4:
        steps = model.learn(10, reset_num_timesteps=False).num_timesteps
    assert result.ranking.tolist() == [2, 3, 0, 1]
    assert result.runs.loc[2, ["steps", "steps_to_threshold", "final_rmsve"]].tolist() == [
        steps,
        steps,
        exact.rmsve(model.weights),
    ]
    assert result.scores[2, 0].tolist() == [exact.rmsve(model.weights)] * 4
    assert result.runs.loc[1, ["steps", "steps_to_threshold"]].tolist() == [1000, np.inf]
    assert result.summary["solved"].tolist() == [1, 0, 1, 1]


@both_engines
def test_a_users_score_sees_the_trained_run_and_says_which_way_is_better(engine):
    def error(model, weights):
        assert np.array_equal(model.weights, weights)
        return model.exact.rmsve(weights)

    def run(**scoring):
        return sweep(
            "td", BOYAN, {"learning_rate": [0.0, 0.1]}, {"engine": engine}, 2, 500, fresh_seeds=0, **scoring
        )

    own = run(score=error, higher_is_better=False)
    assert own.best == {"learning_rate": 0.1}
    assert own.scores == approx(run(score="rmsve").scores)
    assert run(score=error, higher_is_better=True).best == {"learning_rate": 0.0}
    for unclear in ({"score": error}, {"score": "rmsve", "higher_is_better": True}):
        with pytest.raises(ValueError, match="higher_is_better"):
            run(**unclear)


def test_a_budget_in_episodes_drops_only_schedules_that_the_user_did_not_set():
    result = compare(CLIFF, ["sarsa", "qlearning"], 2, episodes=500)
    assert result.runs["final_return"].tolist() == [-13] * 4
    assert result.summary["tuning"].tolist() == ["tuned, constant", "shared, constant"]
    others = compare(
        "Choice-v0",
        ["dqn", Learner("sarsa", {"policy": "MlpPolicy"})],
        1,
        episodes=3,
        measurements=1,
        checkpoints=1,
    )
    assert others.summary["tuning"].tolist() == ["default, constant", "default, constant, edited"]
    with pytest.raises(ValueError, match="share of steps"):
        compare(CLIFF, Learner("sarsa", {"epsilon": {"kind": "Linear", "start": 1}}), episodes=5)


def test_an_episode_that_never_ends_fails_its_run():
    endless = {"env.P": [[[(1, 0, 0, False)]]], "env.max_episode_steps": -1}
    result = sweep("sarsa", full("FiniteMDP"), None, endless, 2, episodes=3, score="reward_rate")
    assert result.runs["error"].str.contains("step 1,000,000: the episode may never end").all()


def test_our_learners_share_a_tasks_preset():
    class Mine(SARSA):
        pass

    entrants = ["sarsa", "qlearning", "expectedsarsa", Mine, Learner("sarsa", {"n_steps": 4}, label="n")]
    result = compare("CartPole-v1", entrants, 1, 10, checkpoints=1, measurements=1, eval_episodes=1)
    settings = [arm["run"]["settings"] for arm in result.arms]
    for name in ("features", "learning_rate", "epsilon", "gamma"):
        assert all(own[name] == settings[0][name] for own in settings)
    assert result.summary["tuning"].tolist() == ["tuned", "shared", "shared", "shared", "tuned, edited"]
    assert not result.failed.any()


def test_masked_learners_are_scored_with_their_masks():
    entrants = [Learner(MaskablePPO, {"n_steps": 64}), Learner("qlearning", {"action_masks": 1})]
    result = compare("Choice-v0", entrants, 1, 256, checkpoints=[0], measurements=1)
    assert result.scores.min() >= -2
    assert result.runs["final_return"].tolist() == [-1, -1]


def test_runs_not_yet_made_are_left_out(tmp_path):
    entrants = [Learner("sarsa", {"epsilon": e}, label=str(e), tuned=False) for e in (0.0, 1.0, 0.9)]
    whole = compare(CLIFF, entrants, 4, 2000, score="reward_rate", threshold=-99, out=tmp_path)
    lines = (tmp_path / "journal.jsonl").read_text().splitlines(keepends=True)
    made = {(whole.arms[arm]["key"], seed) for arm, seed in [(0, 1), (0, 3), (1, 0), (1, 1), (1, 2)]}
    (tmp_path / "journal.jsonl").write_text(
        "".join(x for x in lines if (json.loads(x)["key"], json.loads(x)["seed"]) in made)
    )
    part, finals = load_results(tmp_path), whole.runs["final_reward_rate"]
    assert part.summary["final_reward_rate"].tolist() == approx(
        [finals[[1, 3]].mean(), finals[4:7].mean(), np.nan], nan_ok=True
    )
    assert part.summary[["seeds", "failed", "not_run", "solved"]].to_numpy().tolist() == [
        [2, 0, 2, 2],
        [3, 0, 1, 3],
        [0, 0, 4, 0],
    ]
    assert part.pairs["probability"].tolist() == [1, 0]
    assert part.runs["steps_to_threshold"].isna().sum() == 7
    assert "7 runs not run, and left out" in repr(part)
    assert "0 to 3 seeds" in part.plot().get_suptitle()


def test_a_failed_run_counts_as_the_worst_score_seen_and_beats_none():
    def spoiled(model, _):
        return (
            np.nan
            if (model.seed, model.learning_rate, model.num_timesteps) == (1, 0.1, 4)
            else -model.num_timesteps
        )

    entrants = [Learner("td", {"learning_rate": rate}, label=str(rate)) for rate in (0.1, 0.2)]
    result = compare(BOYAN, entrants, 2, 4, score=spoiled, higher_is_better=False)
    assert result.runs["status"].tolist() == ["finished", "diverged", "finished", "finished"]
    assert result.summary["final_score"].tolist() == [(-4 - 1) / 2, -4]
    assert result.summary["area"].tolist() == approx([(-2.5 - 1.75) / 2, -2.5])
    assert result.pairs["probability"].tolist() == [0.25, 0.75]


def test_too_few_seeds_get_their_range_and_no_interval():
    few, enough = (sweep("td", BOYAN, seeds=n, steps=50) for n in (5, 15))
    assert few.summary.loc[0, ["final_rmsve_low", "final_rmsve_high"]].tolist() == [
        few.scores.min(),
        few.scores.max(),
    ]
    assert "too few seeds" in few.summary["interval"][0]
    assert "too few seeds" in repr(few)
    assert "95%" not in few.plot().get_suptitle()
    assert enough.summary["interval"][0] == "95% interval"
    assert "too few" not in repr(enough)


def test_seconds_are_the_trainings_own(monkeypatch):
    class Littering(gym.Wrapper):
        def step(self, action):
            gc.collect()
            return self.env.step(action)

    def seconds(env, learner, steps):
        score = "rmsve" if learner == "lstd" else "reward_rate"
        return compare(env, learner, 1, steps, checkpoints=1, measurements=1, score=score).runs["seconds"][0]

    def cost(work):
        began = time.thread_time()
        work()
        return time.thread_time() - began

    gym.register("Littering-v0", lambda: Littering(chain(1)))
    assert seconds("Littering-v0", "sarsa", 3) < cost(gc.collect)

    def slow_solve(*given, solve=np.linalg.lstsq, **options):
        began = time.thread_time()
        while time.thread_time() < began + 0.2:
            pass
        return solve(*given, **options)

    monkeypatch.setattr(np.linalg, "lstsq", slow_solve)
    assert seconds(BOYAN, "lstd", 3) > 0.2

    fine = time.thread_time
    monkeypatch.setattr(time, "thread_time", lambda: fine() // 0.0156 * 0.0156)
    assert all(0 < seconds(CLIFF, "sarsa", 3) != approx(0.0156) for _ in range(3))


def test_compiled_evaluation_takes_each_states_own_mask():
    first = [[(1, 1, 1, False)], [(1, 1, -np.inf, False)], [(1, 1, 2, False)]]
    second = [[(1, 0, 10, True)], [(1, 0, 20, True)], [(1, 0, -np.inf, True)]]
    fixed = {"env.P": [first, second], "learning_rate": 0.0, "initial_weights": [0, 5, 1, 0, 1, 5]}
    assert sweep("sarsa", full("FiniteMDP"), None, fixed, 1, 1).scores.item() == 22
