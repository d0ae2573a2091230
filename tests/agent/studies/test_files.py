import pandas as pd
import pytest
from helpers import ROOT

from sarsa_agent.studies import load_results, run_study
from sarsa_agent.studies.files import read_study

STUDY = """
envs = ["SarsaEnvs/CliffWalking-v0"]
learners = ["sarsa", "qlearning"]
seeds = 2
steps = 1000
timed = false
"""
RESULTS = ROOT / "registry" / "results"


def run(text, folder):
    (path := folder / "study.toml").write_bytes(text.encode())
    return run_study(path)


@pytest.mark.parametrize(
    "text",
    [
        STUDY.replace("\n", "\r\n"),
        "\ufeff" + STUDY,
        STUDY.replace("sarsa", "SARSA").replace("qlearning", "Q-Learning").replace("seeds", "Seeds"),
        STUDY.replace("1000", "1e3"),
        STUDY.replace("2", '"2"').replace("1000", '"1e3"').replace("false", '"False"'),
    ],
)
def test_a_file_as_people_save_it(text, tmp_path):
    pd.testing.assert_frame_equal(run(text, tmp_path).curves, run(STUDY, tmp_path).curves)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seeds", "sedes", "Did you mean 'seeds'"),
        ("1000", '"many"', "steps: Input should be a valid integer"),
        ('"qlearning"', '"dqm"', "Did you mean 'dqn'"),
        ('"qlearning"', '{ algorithm = "dqn", settings.gama = 1 }', "Did you mean 'gamma'"),
        ('"qlearning"', '"os:system"', "imports nothing"),
        ("Cliff", "Clif", "CliffWalking"),
    ],
)
def test_mistakes_are_named(old, new, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        run(STUDY.replace(old, new), tmp_path)


@pytest.mark.parametrize(
    "path", [*RESULTS.rglob("*.toml"), *(ROOT / "examples").glob("*.toml")], ids=lambda path: path.stem
)
def test_the_published_study_files_are_valid(path):
    assert read_study(path)[1]["steps"] > 0


@pytest.mark.parametrize("path", sorted(RESULTS.glob("*.toml")), ids=lambda path: path.stem)
def test_the_published_results_are_what_the_code_gives(path):
    stored, arguments = load_results(path.with_suffix("")), read_study(path)[1]
    assert stored.runs["status"].tolist() == ["finished"] * 12
    again = run_study(
        path,
        learners=arguments["learners"][:1],
        checkpoints=[arguments["learners"][0].steps],
        measurements=1,
        timed=False,
    )
    assert again.arms[0]["run"]["settings"] == stored.arms[0]["run"]["settings"]
    assert again.summary["final_return"][0] == pytest.approx(stored.summary["final_return"][0], rel=0.05)
