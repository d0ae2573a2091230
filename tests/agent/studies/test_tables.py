"""Every column of the tables, from runs whose scores are scripted."""

import numpy as np
import pytest
from helpers import chain, full

from sarsa_agent.studies import Learner, compare, load_results, sweep
from sarsa_envs import analysis
from sarsa_envs.features import Fourier

WALK, BOYAN = full("RandomWalk"), full("BoyanChain")


def script(model, _):
    """Learner 0.2 starts ahead and ends behind. Its seed 1 fails on the walk, which pays 1,000 more."""
    step, is_walk = model.num_timesteps, model.env_id == WALK
    if (is_walk, model.learning_rate, model.seed) == (True, 0.2, 1) and step > 2:
        return np.nan
    return 1000 * is_walk + model.seed + (10 * step if model.learning_rate == 0.1 else 25 + step)


@pytest.fixture(scope="module")
def scripted():
    entrants = [Learner("td", {"learning_rate": rate}, label=str(rate)) for rate in (0.1, 0.2)]
    thresholds = {WALK: 1027, BOYAN: 30}
    return compare(
        [WALK, BOYAN],
        entrants,
        2,
        4,
        checkpoints=[1, 3],
        score=script,
        higher_is_better=True,
        threshold=thresholds,
    )


def test_the_runs(scripted):
    runs = scripted.runs
    assert " ".join(runs) == (
        "env learner tuning seed final_score area steps steps_to_threshold seconds_to_threshold seconds "
        "compile_seconds engine status error"
    )
    assert runs["final_score"].tolist() == pytest.approx(
        [1040, 1041, 1029, np.nan, 40, 41, 29, 30], nan_ok=True
    )
    assert runs["area"].tolist() == pytest.approx(
        [1025, 1026, 1027.5, np.nan, 25, 26, 27.5, 28.5], nan_ok=True
    )
    assert runs["steps"].tolist() == pytest.approx([4, 4, 4, np.nan, 4, 4, 4, 4], nan_ok=True)
    assert runs["steps_to_threshold"].tolist() == [3, 3, 2, 1, 3, 3, np.inf, 4]
    assert (
        runs["seconds"][0]
        == scripted.seconds[0, 0, 2]
        > runs["seconds_to_threshold"][0]
        == scripted.seconds[0, 0, 1]
        > 0
    )


def test_the_curves(scripted):
    curves = scripted.curves
    assert curves["steps"].tolist() == [1, 3, 4] * 3 + [1] + [1, 3, 4] * 4
    assert curves["score"][6:13].tolist() == [1026, 1028, 1029, 1027, 10, 30, 40]
    assert curves["seconds"][:3].tolist() == scripted.seconds[0, 0].tolist()


def test_the_summary_and_the_pairs(scripted):
    summary = scripted.summary
    assert summary["final_score"].tolist() == [1040.5, (1029 + 1010) / 2, 40.5, 29.5]
    assert summary["seconds"][0] == pytest.approx(scripted.seconds[0, :, 2].mean())
    assert summary["compile_seconds"][0] == scripted.runs["compile_seconds"][:2].max() > 0
    assert summary[["failed", "solved"]].to_numpy().T.tolist() == [[0, 1, 0, 0], [2, 2, 2, 1]]
    assert summary["steps_to_threshold"].tolist() == [3, 1.5, 3, np.inf]
    assert scripted.pairs["probability"].tolist() == [1, 0, 1, 0]
    assert scripted.pairs["env"].tolist() == [WALK, WALK, BOYAN, BOYAN]


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("select", "threshold", "best"),
    [("final", 0, 0.1), ("area", 0, 0.2), ("steps_to_threshold", 26, 0.2), ("steps_to_threshold", 99, 0.1)],
)
def test_the_winner_is_the_one_that_is_confirmed(sign, select, threshold, best):
    scoring = {
        "score": lambda *run: sign * script(*run),
        "higher_is_better": sign > 0,
        "threshold": sign * threshold,
    }
    result = sweep("td", BOYAN, {"learning_rate": [0.2, 0.1]}, None, 2, 4, select=select, **scoring)
    assert result.best == {"learning_rate": best}
    assert result.confirmation.runs[["learning_rate", "seed"]].to_numpy().tolist() == [
        [best, seed] for seed in range(2, 12)
    ]


def test_pairs_go_by_the_last_measurement():
    entrants = [Learner("td", {"learning_rate": rate}, label=str(rate)) for rate in (0.1, 0.2)]
    result = compare(BOYAN, entrants, 1, 3, score=script, higher_is_better=True)  # the lead changes at step 3
    assert result.pairs["probability"].tolist() == [1, 0]


@pytest.mark.parametrize("sign", [1, -1])
def test_a_run_stops_as_soon_as_it_meets_the_threshold(sign):
    scoring = {
        "score": lambda *run: sign * script(*run),
        "higher_is_better": sign > 0,
        "threshold": sign * 20,
    }
    result = sweep("td", BOYAN, None, {"learning_rate": 0.1}, 1, 4, stop_when_solved=True, **scoring)
    assert result.runs[["steps", "steps_to_threshold"]].to_numpy().tolist() == [[2, 2]]


def test_an_untimed_run_keeps_its_scores_from_before_it_failed():
    scoring = {"score": script, "higher_is_better": True}
    result = sweep("td", WALK, None, {"learning_rate": 0.2}, [1], 4, checkpoints=4, **scoring)
    assert result.curves["score"].tolist() == [1027, 1028]


def test_a_candidate_that_always_fails_has_no_score_and_cannot_win():
    result = sweep(
        "td", WALK, {"learning_rate": [0.2, 0.1]}, None, [1], 4, score=script, higher_is_better=False
    )
    assert result.summary["final_score"].tolist() == pytest.approx([np.nan, 1041], nan_ok=True)
    assert result.best == {"learning_rate": 0.1}


@pytest.mark.parametrize("score", ["episode_length", "rmsve", "rmse", "rmspbe"])
def test_errors_and_lengths_are_better_low(score):
    grid = {"learning_rate": [0.0, 0.3]}
    env, algorithm = (full("CliffWalking"), "sarsa") if score == "episode_length" else (BOYAN, "td")
    assert sweep(algorithm, env, grid, seeds=1, episodes=30, score=score, fresh_seeds=0).best == {
        "learning_rate": 0.3
    }


def test_exact_errors_of_a_control_learner_need_a_fixed_policy():
    fixed = {"behaviour_policy": [0.5, 0.5], "learning_rate": 0.0}
    error = sweep("sarsa", WALK, None, fixed, 1, 1, score="rmsve").scores.item()
    assert error == pytest.approx(analysis.evaluate(WALK, action_values=True).rmsve(0.5))
    assert "Pass behaviour_policy=" in sweep("sarsa", WALK, seeds=1, steps=1, score="rmsve").runs["error"][0]


def test_where_each_score_is_measured():
    def measured(score, steps, **arguments):
        result = sweep(
            "sarsa",
            WALK,
            None,
            {"behaviour_policy": [0.5, 0.5]},
            1,
            steps,
            score=score,
            checkpoints=[],
            **arguments,
        )
        return list(result.manifest["measured"][str(steps)])

    assert measured("return", 100, eval_limit=1) == list(range(5, 101, 5))
    assert measured("rmsve", 50) == list(range(1, 51))
    assert measured("rmsve", 10_000) == [k * k for k in range(1, 101)]
    assert measured("reward_rate", 100, measurements=[0, 7, 100, 500]) == [0, 7, 100]


def test_windows_without_an_episode(tmp_path):
    def run(steps, **arguments):
        return sweep(
            "sarsa",
            chain(-1, -1, -1, -1, -1),
            seeds=1,
            steps=steps,
            score="online_return",
            out=tmp_path / str(steps),
            **arguments,
        )

    stopped = run(40, checkpoints=[2, 4, 30], measurements=[7], threshold=-5, stop_when_solved=True)
    assert stopped.curves[["steps", "online_return"]].to_numpy().tolist() == [[2, -5], [4, -5], [7, -5]]
    assert run(14, checkpoints=7).curves[["steps", "online_return"]].to_numpy().tolist() == [
        [k, -5] for k in range(2, 15, 2)
    ]
    assert load_results(tmp_path / "14").runs["status"][0] == "finished"
    assert run(4, checkpoints=2).curves.empty
    assert load_results(tmp_path / "4").runs["status"][0] == "failed"
    assert load_results(tmp_path / "40").runs["steps_to_threshold"][0] == 7


def test_varied_settings_are_shown_as_text():
    grid = {"features": [Fourier(2)], "behaviour_policy": [[0.5, 0.5]], "gamma": [None]}
    row = sweep("td", WALK, grid, seeds=1, steps=1).summary.iloc[0]
    assert row["features"] == "Fourier, bounds=None, angles=[], order=2, coupling=None"
    assert (row["behaviour_policy"], row["gamma"]) == ("[0.5, 0.5]", "None")


@pytest.mark.parametrize("seeds", [[-1], [2**32], [3, 3]])
def test_seeds_that_would_clash_are_refused(seeds):
    with pytest.raises(ValueError, match="seed"):
        sweep("td", WALK, seeds=seeds, steps=1)
