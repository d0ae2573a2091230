import signal
import subprocess
import sys
import time
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster
from helpers import full, make
from stable_baselines3 import A2C

from sarsa_agent import SARSA
from sarsa_agent.studies import Learner, compare, load_results, run_study, sweep
from sarsa_agent.studies.scores import Evaluator
from sarsa_agent.studies.setups import Recipe

CLIFF, CAR = full("CliffWalking"), full("MountainCar")
STUDY = """
envs = "CartPole-v1"
learners = [{ algorithm = "sarsa", tuned = false }, { algorithm = "a2c", tuned = false }]
seeds = 4
steps = 400
checkpoints = 2
eval_episodes = 2
"""


def untimed(table):
    return table[[name for name in table if "seconds" not in name]]


def test_one_table_however_a_study_is_run(tmp_path):
    (study := tmp_path / "study.toml").write_text(STUDY)
    alone = untimed(run_study(study).curves)
    assert alone["return"].nunique() > 4
    pd.testing.assert_frame_equal(untimed(run_study(study, n_jobs=2).curves), alone)
    pd.testing.assert_frame_equal(run_study(study, timed=False).curves, alone)
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        pd.testing.assert_frame_equal(
            untimed(run_study(study, scheduler=cluster.scheduler_address).curves), alone
        )

    out, journal = tmp_path / "out", tmp_path / "out" / "journal.jsonl"
    with subprocess.Popen(
        [sys.executable, "-m", "sarsa_agent", "compare", study, "--out", out, "-j", "1"]
    ) as child:
        while child.poll() is None and not (journal.exists() and journal.read_text().count("\n") >= 5):
            time.sleep(0.01)
        child.kill()
    assert child.returncode == -signal.SIGKILL
    saved = journal.read_text()
    assert "not run" in set(load_results(out).runs["status"])
    pd.testing.assert_frame_equal(untimed(run_study(study, out=out).curves), alone)
    assert journal.read_text().startswith(saved)
    assert journal.read_text().count("\n") == 8


@pytest.mark.parametrize("steps", [100, 200_000])
def test_a_run_is_the_model_trained_alone(steps):
    result = compare(
        CAR,
        Learner("sarsa", tuned=False),
        [7],
        steps,
        checkpoints=3,
        eval_episodes=3,
        eval_limit=300,
        threshold=-1,
    )
    model = SARSA("LinearPolicy", make("MountainCar"), seed=7).learn(steps)
    assert result.runs["final_return"][0] == Evaluator(
        Recipe(make("MountainCar").spec, SARSA), 3, 300
    ).mean_return(model, 7)


def test_a_sweep_finds_the_better_setting_and_scores_it_on_fresh_seeds():
    grid = {"learning_rate": [0.0, 0.05], "features.tiles": [4, 8], "env.noise": [0.0]}
    result = sweep(SARSA, full("PuddleWorld"), grid, {"epsilon": 0.1}, seeds=3, steps=100_000, n_jobs=2)
    assert result.best["learning_rate"] == 0.05
    assert result.runs["seed"].tolist() == [0, 1, 2] * 4
    assert not set(result.confirmation.seeds) & set(result.seeds)
    assert "3 seeds" in repr(result)
    assert "3 seeds" in result.plot().get_suptitle()


def test_random_search_in_episodes():
    grid = {"epsilon": {"low": 0.001, "high": 0.5, "log": True}}
    result = sweep("sarsa", CLIFF, grid, samples=12, seeds=2, episodes=300, score="online_return")
    assert result.summary["epsilon"].between(0.001, 0.5).all()
    assert result.best["epsilon"] < 0.05


def test_changed_settings_reuse_nothing_and_overwrite_nothing(tmp_path):
    def run(rate):
        return sweep(
            "sarsa",
            CLIFF,
            fixed={"learning_rate": rate},
            seeds=2,
            steps=3000,
            score="reward_rate",
            out=tmp_path,
        )

    first, table = run(0.5), (tmp_path / "runs.csv").read_text()
    with pytest.warns(UserWarning, match="other settings"):
        assert not np.array_equal(run(0.01).scores, first.scores)
    assert (tmp_path / "earlier" / "1" / "runs.csv").read_text() == table


def test_a_folder_of_the_users_is_left_alone(tmp_path):
    (tmp_path / "runs.csv").write_text("mine")
    with pytest.raises(ValueError, match="no study wrote"):
        sweep("sarsa", CLIFF, steps=10, out=tmp_path)
    assert (tmp_path / "runs.csv").read_text() == "mine"


def test_failed_runs_are_recorded_and_the_others_go_on():
    class Moody(A2C):
        def train(self):
            if self.seed == 1:
                raise RuntimeError("not today")

    wild = Learner("sarsa", {"learning_rate": 9.0}, label="wild", tuned=False)
    result = compare("CartPole-v1", [Moody, wild], 2, 3000, checkpoints=1, eval_episodes=1)
    assert result.runs["status"].tolist() == ["finished", "failed", "diverged", "diverged"]
    assert "RuntimeError: not today" in repr(result)


def test_a_diverged_seed_is_counted_in_the_band():
    result = sweep("td", full("Baird"), fixed={"learning_rate": 0.01}, seeds=8, steps=298_500, checkpoints=5)
    n_diverged = (result.runs["status"] == "diverged").sum()
    assert 0 < n_diverged < 8
    assert result.summary.loc[0, ["seeds", "failed"]].tolist() == [8, n_diverged]
    assert f"{n_diverged} of 8 failed" in result.plot().axes[0].get_legend().get_texts()[0].get_text()


def test_scores_near_the_largest_float_can_be_drawn(tmp_path):
    grid = {"learning_rate": [1e-5, 0.01]}
    result = sweep("td", full("Baird"), grid, seeds=8, steps=298_500, out=tmp_path)
    assert result.summary["final_rmsve"].max() > 1e300
    assert result.best == {"learning_rate": 1e-5}
    assert (tmp_path / "plot.png").exists()


def test_tuning_is_labelled_and_the_optimum_drawn():
    entrants = ["dqn", Learner("ppo", tuned=False), Learner("a2c", {"gamma": 0.5}, features="OneHot")]
    result = compare(CLIFF, entrants, 1, 16, checkpoints=1, eval_episodes=1, eval_limit=20)
    assert result.summary["tuning"].tolist() == ["tuned", "default", "tuned, edited"]
    assert "optimum (-13)" in [text.get_text() for text in result.plot().axes[0].get_legend().get_texts()]


def test_labels_stay_text(tmp_path):
    labels = ["=1+1", "_$a^$ [b]"]
    result = compare(
        CLIFF, [Learner("sarsa", label=label) for label in labels], 2, 100, eval_limit=20, out=tmp_path
    )
    assert pd.read_csv(tmp_path / "summary.csv")["learner"].tolist() == ["'=1+1", labels[1]]
    shown = result.plot().axes[0].get_legend().get_texts()[1]
    assert (shown.get_text(), shown.get_parse_math()) == ("_$a^$ [b] (tuned)", False)
    assert labels[1] in repr(result)


def test_a_large_sweep_keeps_only_its_scores():
    def peak(seeds):
        tracemalloc.start()
        sweep("sarsa", CAR, seeds=seeds, steps=10, score="reward_rate")
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(16)
    assert (peak(2000) - peak(200)) / 1800 < 2000  # bytes for each run, whose weights take 15,000


def test_too_many_runs_are_refused():
    with pytest.raises(ValueError, match="past the limit"):
        sweep(
            "sarsa",
            CLIFF,
            {name: np.linspace(0, 1, 500) for name in ("epsilon", "gamma", "learning_rate")},
            steps=1,
        )
