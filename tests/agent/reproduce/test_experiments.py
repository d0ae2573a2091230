"""Each experiment's main finding, on fewer runs."""

import io

import pytest

from sarsa_agent.reproduce import experiment_names, reproduce
from sarsa_agent.reproduce.catalogue import full_name


def best(found, line):
    return found[f"{line}, best α"]


def late(found, line):
    return found[f"{line}, episodes 451-500"]


FINDINGS = {
    "example-6.2": (30, lambda f: f["TD, α = 0.05, episode 100"] < 0.6 * f.filter(like="Monte").min()),
    "figure-6.3": (
        2,
        lambda f: f["Expected SARSA, asymptotic, largest α"] > -22 > -50 > f["SARSA, asymptotic, largest α"],
    ),
    "example-6.5": (1, lambda f: 140 < f["episodes in 8,000 steps"] < 200),
    "figure-6.5": (1000, lambda f: f["Q-learning, episode 20"] > 90 > 15 > f["Q-learning, episode 300"]),
    "example-6.6": (50, lambda f: f.tolist() == pytest.approx([-25, -50], abs=3)),
    "figure-7.2": (60, lambda f: f.idxmin() == "n = 4, best α" and f.min() == pytest.approx(0.27, abs=0.015)),
    "figure-9.1": (1, lambda f: f["RMSVE"] < 1.1 * f["RMSVE of the best fit"]),
    "figure-9.2": (
        5,
        lambda f: (
            f["RMSVE"] == pytest.approx(0.117, abs=0.015)
            and best(f, "n = 4") < min(best(f, "n = 1"), best(f, "n = 64"))
        ),
    ),
    "figure-9.5": (3, lambda f: f.filter(like="Fourier").max() < f.filter(like="Polynomial").min()),
    "figure-9.10": (3, lambda f: f["50 tilings, episode 5000"] < 0.8 * f["1 tiling, episode 5000"]),
    "figure-10.1": (1, lambda f: f.iloc[:3].is_monotonic_increasing and 105 < f.iloc[-1] < 135),
    "figure-10.2": (10, lambda f: late(f, "α = 0.5/8") < late(f, "α = 0.2/8") < late(f, "α = 0.1/8")),
    "figure-10.3": (10, lambda f: f["n = 8, episodes 1-50"] < 0.9 * f["n = 1, episodes 1-50"]),
    "figure-10.4": (20, lambda f: best(f, "n = 4") < min(best(f, "n = 1"), best(f, "n = 16"))),
    "figure-10.5": (1, lambda f: f["reward per step earned"] == pytest.approx(2.64, abs=0.03)),
    "figure-11.2": (
        1,
        lambda f: f["sampled, w8"] > 100 and f["expected, w8"] == pytest.approx(335, abs=0.01),
    ),
    "figure-11.5": (
        1,
        lambda f: f["expected, RMSPBE"] < 0.01 and f.filter(like="RMSVE").between(1.9, 2).all(),
    ),
    "figure-12.6": (10, lambda f: best(f, "λ = 0.8") < 0.8 * min(best(f, "λ = 0"), best(f, "λ = 1"))),
    "figure-12.8": (10, lambda f: best(f, "λ = 0.9") < 0.8 * min(best(f, "λ = 0"), best(f, "λ = 1"))),
    "figure-12.10": (4, lambda f: best(f, "λ = 0.92") < 0.85 * best(f, "λ = 0")),
    "figure-12.11": (10, lambda f: best(f, "True online") > best(f, "Accumulating") + 50),
    "mean-path": (30, lambda f: f.iloc[1:].max() < 0.1 * f["length of the fixed point"]),
}


@pytest.mark.parametrize("name", experiment_names())
def test_the_main_finding(name):
    runs, holds = FINDINGS[name]
    result = reproduce(name, runs)
    result.figure.savefig(io.BytesIO(), dpi=30)
    assert holds(result.findings["ours"]), result.findings


def test_names_as_people_type_them():
    assert {full_name(name) for name in ("7.2", "Fig. 7.2", "figure_7_2", "FIGURE 7.2")} == {"figure-7.2"}
    with pytest.raises(ValueError, match="Name one in full"):
        full_name("6.5")
