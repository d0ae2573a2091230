import numpy as np
import pytest
from helpers import make
from matplotlib.figure import Figure

from sarsa_envs import analysis, plots


@pytest.fixture
def ax():
    axes = Figure().subplots()
    yield axes
    axes.figure.canvas.draw()


def test_values_beside_the_truth(ax):
    exact = analysis.evaluate(make("RandomWalk"))
    assert plots.values_against_truth(exact, {"_$a": np.ones(5)}, ax) is ax
    assert [line.get_ydata().tolist() for line in ax.lines] == [exact.values.tolist(), [1] * 5]
    assert ax.get_legend().get_texts()[1].get_text() == "_$a"
    assert "ignoring the time limit" in ax.get_ylabel()


def test_a_grids_values_and_arrows(ax):
    env = make("CliffWalking")
    best = analysis.solve(env)
    plots.policy_arrows(env, best, plots.value_map(env, best, ax))
    assert ax.images[0].get_array()[3, 0] == -13
    arrows = ax.collections[0]
    assert arrows.U[arrows.Y == 2].tolist() == [1] * 11 + [0]


def test_a_cost_surface_needs_three_dimensions(ax):
    env = make("MountainCar")
    surface = plots.cost_to_go(
        env, lambda points: -100 * abs(points[:, 0]), Figure().add_subplot(projection="3d")
    )
    assert surface.get_zlim()[1] > 110
    with pytest.raises(ValueError, match="projection"):
        plots.cost_to_go(env, lambda points: points[:, 0], ax)


def test_tiles_overlap_most_at_the_point_itself(ax):
    image = plots.feature_activations(make("PuddleWorld"), ax=ax).images[0].get_array()
    assert (image[80, 80], image[0, 0]) == (8, 0)


def test_weight_paths(ax):
    exact = analysis.evaluate(make("BoyanChain"))
    mean, runs = analysis.mean_path(exact, 20, 0.1), analysis.sampled_paths(exact, 20, 0.1, runs=3, seed=0)
    assert len(plots.weight_paths(mean, runs, ax).lines) == 4 * (3 + 1)
    assert np.array_equal(plots.weight_plane(mean, runs, ax).lines[-1].get_xydata(), mean[:, :2])
