"""Workers that die, lack code or are interrupted never hang a study."""

import _thread
import os
import sys
import threading
import time

import dask
import gymnasium as gym
import pytest
from distributed import LocalCluster
from gymnasium.envs.registration import EnvSpec
from helpers import full

from sarsa_agent.studies import cluster, sweep


def fatal(seed_to_die_on, die=os._exit):
    """Its reward is the id of the process that runs it."""

    class Fatal(gym.Env):
        observation_space, action_space = gym.spaces.Discrete(1), gym.spaces.Discrete(1)

        def reset(self, *, seed=None, options=None):
            if seed == seed_to_die_on:
                die(1)
            return 0, {}

        def step(self, action):
            return 0, float(os.getpid()), True, False, {}

    return EnvSpec("Fatal-v0", Fatal)


def run(spec, seeds=3, **arguments):
    return sweep("sarsa", spec, seeds=seeds, steps=2, score="reward_rate", **arguments).runs


def test_a_run_that_kills_its_process_is_tried_again_and_then_failed():
    runs = run(fatal(1), n_jobs=2)
    assert runs["status"].tolist() == ["finished", "failed", "finished"]
    assert "terminated" in runs["error"][1]


def test_an_env_that_exits_fails_only_its_run():
    assert run(fatal(1, sys.exit))["status"].tolist() == ["finished", "failed", "finished"]


def test_a_cluster_of_one_thread_runs_the_study_and_reports_what_fails(tmp_path, monkeypatch):
    options = {"n_workers": 1, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with dask.config.set({"distributed.scheduler.allowed-failures": 0}), LocalCluster(**options) as workers:
        address = workers.scheduler_address
        (pid,) = set(run(fatal(-1), scheduler=address)["final_reward_rate"])
        assert 0 < pid != os.getpid()

        (tmp_path / "only_here.py").write_text(
            "from gymnasium.envs.toy_text import TaxiEnv\nclass Cab(TaxiEnv): pass"
        )
        monkeypatch.syspath_prepend(tmp_path)
        assert (
            "No module named 'only_here'"
            in run(EnvSpec("Cab-v0", "only_here:Cab"), 1, scheduler=address)["error"][0]
        )
        assert "KilledWorker" in run(fatal(0), 1, scheduler=address)["error"][0]
    monkeypatch.setattr(cluster, "PATIENCE", 1)
    with LocalCluster(**options | {"n_workers": 0}) as nobody:
        assert (
            run(fatal(-1), 100, scheduler=nobody.scheduler_address)["error"].str.contains("no worker").all()
        )


@pytest.mark.parametrize(
    "long",
    [
        {"steps": 10, "eval_limit": 10**12},
        {"steps": 10**12, "n_jobs": 2},
        {"steps": 10**12, "n_jobs": 2, "backend": "threads", "fixed": {"engine": "python"}},
    ],
)
def test_ctrl_c_stops_everything(long):
    sweep("sarsa", full("MountainCar"), seeds=4, **long | {"steps": 10, "eval_limit": 5})
    threading.Timer(0.5, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        sweep("sarsa", full("MountainCar"), seeds=4, **long)
    deadline = time.monotonic() + 30
    while any(thread.name.startswith("study") for thread in threading.enumerate()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
