import gymnasium as gym
import numpy as np
import pytest
from helpers import make
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from sarsa_envs import analysis
from sarsa_envs.maps import known as maps
from sarsa_envs.maps.layout import Layout, read_layout
from sarsa_envs.maps.walled_square import arena_of

MAP = "S.#\n..#\n#.G\n"


@pytest.mark.parametrize("name", ["GridWorld", "ContinuousGridWorld"])
@pytest.mark.parametrize(
    "text",
    [
        MAP.replace("\n", "\r\n"),
        MAP.replace("\n", "\r"),
        "\ufeff" + MAP,
        MAP.lower(),
        MAP.replace("\n", "  \n\n"),
        "S,.,#\n.,.,#\n#,.,G",
    ],
)
def test_a_map_as_people_save_it(name, text, tmp_path):
    (path := tmp_path / "map.txt").write_bytes(text.encode())
    for layout in (path, str(path), text):
        assert str(make(name, layout=layout).unwrapped.layout) == MAP.strip()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("S..\n.G\n", "line 2: this row has 2 cells"),
        ("...\n..G\n", "has no start"),
        ("S#.\n##G\n", "line 2, cell 3: this goal cannot be reached"),
        ("S.?\n..G\n", "line 1, character 3"),
        ("S" + "." * 2000 + "G", "limit"),
    ],
)
def test_a_bad_map_is_pointed_at(text, message):
    with pytest.raises(ValueError, match=message):
        make("GridWorld", layout=text)


@pytest.mark.parametrize("name", [name for name in vars(maps) if name.isupper()])
def test_the_suites_maps_pass_the_checks_of_a_users(name):
    assert read_layout(getattr(maps, name).split(), {"C": "cliff"}).goals.sum() == 1


@given(st.integers(0, 10**6), st.sampled_from([0.01, 0.1, 0.5, 5.0]))
def test_no_move_crosses_a_wall_or_a_corner(seed, length):
    rng = np.random.default_rng(seed)
    cells = np.where(rng.random(rng.integers(2, 9, 2)) < 0.35, "#", "S")
    cells[0, 0] = "S"
    arena = arena_of(Layout(cells))
    here, sides = arena.draw_start(rng), np.array(arena.walls_xy.shape)
    for _ in range(60):
        there = arena.move(*here, *(length * rng.standard_normal(2) * (rng.random(2) < 0.8)).tolist())
        assert min(there) >= 0
        assert max(there) <= 1
        # The whole rectangle between the points is free, so no line through it touches a wall.
        (i, j), (k, m) = np.minimum(np.sort([here, there], axis=0) * sides, sides - 1).astype(int)
        assert not arena.walls_xy[i : k + 1, j : m + 1].any()
        here = there


def test_a_free_move_has_its_full_length():
    env = make("ContinuousGridWorld").unwrapped
    env.reset(seed=0)
    for action, reached in enumerate([(0.5, 0.55), (0.55, 0.5), (0.5, 0.45), (0.45, 0.5)]):
        env.state = (0.5, 0.5)
        assert env.step(action)[0] == pytest.approx(reached)


def test_the_deeper_puddle_counts():
    env = make("PuddleWorld", noise=0).unwrapped
    env.reset(seed=0)
    env.state = (0.35, 0.73)
    assert env.step(1)[1] == pytest.approx(-1 - 400 * 0.08, abs=1e-4)


def test_arrays_sparse_matrices_and_tables_give_one_task():
    lake = gym.make("FrozenLake-v1").unwrapped
    transitions, rewards = np.zeros((16, 4, 16)), np.zeros((16, 4, 16))
    for state, action in np.ndindex(16, 4):
        for chance, reached, reward, _ in lake.P[state][action]:
            transitions[state, action, reached] += chance
            rewards[state, action, reached] = reward
    rest = {"rewards": rewards, "terminal": [5, 7, 11, 12, 15]}
    forms = [
        {"P": lake.P},
        {"transitions": transitions} | rest,
        {"transitions": sparse.csr_array(transitions.reshape(64, 16))} | rest,
    ]
    for form in forms:
        assert analysis.solve(make("FiniteMDP", **form)).values == pytest.approx(analysis.solve(lake).values)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"P": [[[(1, 0, 0, 0)], [(0.9, 0, 0, 0)]]]}, "State 0, action 1: the probabilities sum to 0.9"),
        ({"P": [[[(1, 3, 0, 0)]]]}, "next state is 3"),
        ({"P": [[[(1, 0, np.nan, 0)]]]}, "reward"),
        ({"transitions": np.ones((2, 3, 3)) / 3, "rewards": np.zeros((3, 2))}, "action_first"),
    ],
)
def test_a_bad_table_is_pointed_at(arguments, message):
    with pytest.raises(ValueError, match=message):
        make("FiniteMDP", **arguments)
