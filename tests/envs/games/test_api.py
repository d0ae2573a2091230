"""What every game must do, in both of PettingZoo's forms."""

import copy
import pickle
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from game_helpers import long_run
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test, seed_test

from sarsa_envs.games.ids import GAMES, is_game, make_game

every_game = pytest.mark.parametrize("game_id", [game.id for game in GAMES])


@every_game
@pytest.mark.filterwarnings("error")
def test_passes_pettingzoos_checks(game_id):
    parallel_api_test(pettingzoo.make("parallel", game_id, max_cycles=40), num_cycles=100)
    game = pettingzoo.make("aec", game_id, max_cycles=40)
    for seed, player in enumerate(game.possible_agents):  # or play may reach an all-zero corner
        game.action_space(player).seed(seed)
    api_test(game, num_cycles=100)
    parallel_seed_test(lambda: pettingzoo.make("parallel", game_id))
    seed_test(lambda: pettingzoo.make("aec", game_id))


@every_game
def test_long_seeded_runs_repeat_and_agree_between_the_forms(game_id):
    first = long_run(pettingzoo.make("parallel", game_id), seed=1, moves=5000)
    assert first == long_run(pettingzoo.make("parallel", game_id), seed=1, moves=5000)
    in_turns = long_run(pettingzoo.make("aec", game_id), seed=1, moves=5100)
    assert first == {player: own[: len(first[player])] for player, own in in_turns.items()}
    has_chance = "Soccer" in game_id or "Rendezvous" in game_id
    assert (first != long_run(pettingzoo.make("parallel", game_id), seed=2, moves=5000)) == has_chance


@every_game
def test_truncates_itself_and_stays_in_its_spaces(game_id):
    game = make_game(game_id, max_cycles=7)
    game.reset(seed=0)
    for step in range(7):
        observations, _, terminations, truncations, _ = game.step(dict.fromkeys(game.agents, 0))
        assert game.state() in game.state_space
        assert all(observations[player] in game.observation_space(player) for player in observations)
        assert set(terminations.values()) == {False}
        assert set(truncations.values()) == {step == 6}
    assert game.agents == []
    with pytest.raises(gym.error.ResetNeeded):
        game.step({})


@every_game
@pytest.mark.parametrize("action", [-1, 5, 0.5, None, "up", [0, 1]])
def test_a_bad_action_is_refused_and_changes_nothing(game_id, action):
    game, turn_based = make_game(game_id), pettingzoo.make("aec", game_id)
    game.reset(seed=0)
    turn_based.reset(seed=0)
    with pytest.raises(ValueError, match="player_1: Invalid action"):
        game.step({"player_0": 0, "player_1": action})
    with pytest.raises(ValueError, match="player_0: Invalid action"):
        turn_based.step(action)
    assert game.cycles == 0
    assert turn_based.agent_selection == "player_0"
    np.testing.assert_array_equal(game.state(), turn_based.state())


@pytest.mark.parametrize("actions", [{"player_0": 0}, {"player_0": 0, "player_1": 0, "x": 0}, [0, 0], 0])
def test_needs_one_action_for_each_player(actions):
    game = make_game("SarsaEnvs/Soccer-v0")
    game.reset()
    with pytest.raises(ValueError, match="one action for each"):
        game.step(actions)


@every_game
def test_copies_go_on_alike_with_any_type_of_action(game_id):
    game = make_game(game_id, render_mode="rgb_array")
    game.reset(seed=3)
    game.render()
    twins = copy.deepcopy(game), pickle.loads(pickle.dumps(game))
    for each, action in zip((game, *twins), (1, np.int64(1), np.array(1)), strict=True):
        each.step(dict.fromkeys(each.agents, action))
    assert all(np.array_equal(game.state(), twin.state()) for twin in twins)


@every_game
@pytest.mark.parametrize("mode", ["rgb_array", "ansi"])
def test_rendering_shows_the_moves(game_id, mode):
    game = make_game(game_id, render_mode=mode)
    game.reset(seed=0)
    before = game.render()
    game.step(dict.fromkeys(game.agents, 0))
    assert np.shape(before) == np.shape(game.render())
    assert not np.array_equal(before, game.render())


def test_ids_of_both_libraries_are_known():
    assert is_game("classic/tictactoe_v3")
    assert not is_game("CartPole-v1")
    assert not is_game("no such id!")
    with pytest.raises(ValueError, match="Did you mean 'SarsaEnvs/Soccer-v0'"):
        make_game("SarsaEnvs/Socer-v0")


def test_importing_registers_the_games_and_loads_none():
    code = (
        "import sys, sarsa_envs, pettingzoo; pettingzoo.spec('aec', 'SarsaEnvs/Soccer-v0');"
        "print(sorted(name for name in sys.modules if name.startswith('sarsa_envs.games.')))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "['sarsa_envs.games.ids']\n"
