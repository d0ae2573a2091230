import copy

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from helpers import NAMES, full

from sarsa_envs.vector import TaskVectorEnv
from sarsa_envs.wrappers import (
    StateActionFeatures,
    StateFeatures,
    VectorStateActionFeatures,
    VectorStateFeatures,
)

CAR = full("MountainCar")


def assert_same_play(ours, theirs, seed=5, resets_by_hand=False):
    assert data_equivalence(ours.reset(seed=seed), theirs.reset(seed=seed), exact=True)
    for actions in np.random.default_rng(0).integers(ours.single_action_space.n, size=(40, ours.num_envs)):
        (*got, infos), (*expected, their_infos) = ours.step(actions), theirs.step(actions)
        assert data_equivalence(got, expected, exact=True)
        assert infos.keys() == their_infos.keys()
        assert all(
            map(np.array_equal, infos.get("final_obs", ()), their_infos.get("final_obs", ()), strict=True)
        )
        if resets_by_hand and (ended := got[2] | got[3]).any():
            assert np.array_equal(*(envs.reset(options={"reset_mask": ended})[0] for envs in (ours, theirs)))


@pytest.mark.parametrize("mode", list(AutoresetMode))
@pytest.mark.parametrize("name", NAMES)
def test_gives_what_sync_vector_env_gives(name, mode):
    ours = gym.make_vec(full(name), 3, max_episode_steps=9, autoreset_mode=mode)
    theirs = gym.make_vec(full(name), 3, "sync", {"autoreset_mode": mode}, max_episode_steps=9)
    assert isinstance(ours, TaskVectorEnv)
    assert ours.metadata["autoreset_mode"] == mode
    for seed in (5, [7, 1, 7], None):
        assert_same_play(ours, theirs, seed, mode is AutoresetMode.DISABLED)


@pytest.mark.parametrize(
    ("batched", "single"),
    [(VectorStateFeatures, StateFeatures), (VectorStateActionFeatures, StateActionFeatures)],
)
def test_feature_wrappers_match_the_single_ones(batched, single):
    mode = {"autoreset_mode": AutoresetMode.SAME_STEP}
    ours = batched(gym.make_vec(CAR, 3, max_episode_steps=9, **mode))
    assert_same_play(ours, gym.make_vec(CAR, 3, "sync", mode, [single], max_episode_steps=9))


def test_a_copy_draws_from_its_own_generators():
    envs = gym.make_vec(full("PuddleWorld"), 2)
    envs.reset(seed=0)
    twin = copy.deepcopy(envs)
    assert np.array_equal(envs.step([0, 1])[0], twin.step([0, 1])[0])


@pytest.mark.parametrize("actions", [[0, 3], [0], [0.0, 1.0]])
def test_bad_actions(actions):
    envs = gym.make_vec(CAR, 2)
    envs.reset(seed=0)
    with pytest.raises(ValueError, match="action"):
        envs.step(actions)
