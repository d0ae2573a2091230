"""A map's text gives the grid that was drawn, or a refusal."""

import gymnasium as gym
import numpy as np
import pytest
from helpers import make

from sarsa_envs import analysis

ROOM = "S.#\n..#\n#.G"


def drawn(layout, name="GridWorld", **arguments):
    return str(make(name, layout=layout, **arguments).unwrapped.layout)


def test_blanks_are_free_cells():
    env = make("GridWorld", layout="S   G")
    assert (env.observation_space.n, analysis.solve(env).start_value) == (5, -4)
    assert drawn("\n    #####\n    #S G#\n    #####\n    ") == "#####\n#S.G#\n#####"
    assert drawn("S G", legend={" ": "free"}) == "S.G"


@pytest.mark.parametrize(
    "text",
    ["S G", "S .   G", "S,,G", "S\t\tG", " S  G\n     ", "S.#\n.XG", "S.@\n#.G", "S.F\n..G", "S.T\n..G"],
)
def test_an_ambiguous_map_is_refused(text):
    with pytest.raises(ValueError, match=r"ambiguous.*legend="):
        drawn(text)


@pytest.mark.parametrize("name", ["GridWorld", "ContinuousGridWorld"])
@pytest.mark.parametrize(
    ("layout", "arguments"),
    [
        *((ROOM.replace("#", wall), {}) for wall in "%Xx@"),
        (ROOM.replace(".", "F"), {}),
        (ROOM.replace(".", " "), {}),
        ("P_W\n__W\nW_*", {"legend": {"P": "start", "_": "free", "W": "wall", "*": "goal"}}),
        ("2 0 -1\n0 0 -1\n-1 0 10", {"legend": {2: "start", -1: "wall", 10: "goal"}}),
        ('"S",".","#"\n".",".","#"\n"#",".","G"', {}),
        ("001\n001\n100", {"start": (0, 0), "goal": (2, 2)}),
        ("0,0,1\n0,0,1\n1,0,0", {"start": [(0, 0)], "goal": [2, 2]}),
        (np.array([[0, 0, 1], [0, 0, 1], [1, 0, 0]]), {"start": (0, 0), "goal": (2, 2)}),
        ("G.#\n..#\n#.S", {"start": (0, 0), "goal": (2, 2)}),
        (
            "type octile\r\nheight 3\r\nwidth 3\r\nmap\r\n.G@\r\nS.T\r\nW..\r\n",
            {"start": (0, 0), "goal": (2, 2)},
        ),
    ],
)
def test_maps_as_others_write_them(name, layout, arguments):
    assert drawn(layout, name, **arguments) == ROOM


@pytest.mark.parametrize(
    ("layout", "arguments", "message"),
    [
        ("001\n001\n100", {"goal": (2, 2)}, r"no start.*start=\(row, column\)"),
        (ROOM, {"start": (0, 2)}, "is a wall"),
        (ROOM, {"goal": (3, 0)}, "from 0 to 2"),
        (ROOM, {"legend": {"#": "wal"}}, "Did you mean 'wall'"),
        ("SHG", {}, "cannot be reached"),
        ("type octile\nheight 3\nwidth 2\nmap\n..\n..", {"start": (0, 0), "goal": (1, 1)}, "cut off"),
    ],
)
def test_what_a_map_lacks_is_named(layout, arguments, message):
    with pytest.raises(ValueError, match=message):
        drawn(layout, **arguments)


def test_holes_end_the_episode():
    lake = gym.make("FrozenLake-v1", map_name="8x8", is_slippery=False)
    ours = make("GridWorld", layout=lake.unwrapped.desc, step_reward=0, goal_reward=1)
    assert analysis.solve(ours, 0.9).values == pytest.approx(analysis.solve(lake, 0.9).values)
    pit = make("GridWorld", layout=["SH", "FG"], hole_reward=-7)
    pit.reset(seed=0)
    assert pit.step(1)[:3] == (1, -7, True)
    square = make("ContinuousGridWorld", layout=["SH", "FG"], step_size=0.5)
    square.reset(seed=0)
    assert square.step(1)[2]


def random_map(rng):
    """Some cells, and their text in one of many hands."""
    cells = np.zeros((1, 1))
    while cells.size < 2:
        cells = rng.choice(list(".#H"), rng.integers(1, 6, 2), p=[0.8, 0.15, 0.05])
    cells.flat[rng.choice(cells.size, 2, replace=False)] = "S", "G"
    hand = str.maketrans({".": str(rng.choice(list(".F0  "))), "#": str(rng.choice(list("#%X@1")))})
    between = rng.choice(["", "", "", " ", ",", ", ", ";", "\t"])
    if between == hand[ord(".")]:  # that would be the very text of another grid
        between = ""
    rows = [between.join(row).translate(hand) for row in cells]
    if hand[ord(".")] != " ":  # where blanks are no cells, more of them change nothing
        indent = " " * rng.integers(3)
        rows = [indent + row + " " * rng.integers(2) for row in rows]
    text = str(rng.choice(["\n", "\r\n"])).join(["", *rows, ""][rng.integers(2) :])
    return "\n".join(map("".join, cells)), text.lower() if rng.random() < 0.2 else text


def test_any_text_gives_the_grid_that_was_drawn_or_a_refusal():
    rng, loaded = np.random.default_rng(0), 0
    for _ in range(3000):
        cells, text = random_map(rng)
        try:
            found = drawn(text)
        except ValueError:
            continue
        loaded += 1
        assert found == cells, repr(text)
    assert loaded > 1500
