import copy
import io
import json
import pickle
import zipfile

import numpy as np
import pytest
from helpers import ROOT, make, python
from stable_baselines3 import DQN
from stable_baselines3.common.utils import LinearSchedule

from sarsa_agent import SARSA, TD, IndependentLearners
from sarsa_agent.storage import archive
from sarsa_agent.studies import load_results
from sarsa_envs.features import FeatureFunction, TileCoding

STORED = ROOT / "tests" / "stored"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.zip"


def test_another_process_gets_the_same_values_from_hashed_tiles(path):
    model = SARSA(
        "LinearPolicy", make("MountainCar"), features=TileCoding(hash_size=500), engine="python"
    ).learn(500)
    model.save(path)
    printed = python(
        f"from sarsa_agent import SARSA; print(SARSA.load({str(path)!r}).q_values([-0.5, 0]).tolist())"
    )
    assert json.loads(printed) == model.q_values([-0.5, 0]).tolist()


@pytest.mark.parametrize("engine", ["python", "compiled"])
def test_a_loaded_model_goes_on_as_the_saved_one(path, engine):
    model = SARSA("LinearPolicy", make("PuddleWorld"), epsilon=LinearSchedule(1.0, 0.05, 0.9), engine=engine)
    model.learn(777).save(path)
    loaded = SARSA.load(path, make("PuddleWorld"))
    assert loaded.exploration_rate == 0.05
    assert np.array_equal(*(each.learn(2000, reset_num_timesteps=False).weights for each in (model, loaded)))
    rates = []
    SARSA.load(path, make("PuddleWorld"), engine="auto").learn(
        2000, lambda local, _: not rates.append(local["self"].exploration_rate), reset_num_timesteps=False
    )
    assert [rates[0], rates[-1]] == pytest.approx([1 - 0.95 * 778 / 2777 / 0.9, 0.05])


@pytest.mark.parametrize(
    ("name", "value"),
    [("features", FeatureFunction(lambda x, a: x * a, 2)), ("learning_rate", lambda left: left / 99)],
)
def test_code_is_asked_for_again_by_name(path, name, value):
    model = SARSA("LinearPolicy", make("PuddleWorld"), engine="python", **{name: value}).learn(20)
    model.save(path)
    with pytest.raises(ValueError, match=rf"load\(path, {name}=...\)"):
        SARSA.load(path)
    assert np.array_equal(SARSA.load(path, **{name: value}).weights, model.weights)


def test_files_that_are_not_this_model(path):
    SARSA("LinearPolicy", make("RandomWalk")).save(path)
    with pytest.raises(ValueError, match="does not fit"):
        SARSA.load(path, make("CliffWalking"))
    with pytest.raises(ValueError, match=r"SARSA\.load"):
        TD.load(path)
    with pytest.raises(ValueError, match="Did you mean 'epsilon'"):
        SARSA.load(path, epsilom=0)
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(ValueError, match="cut off"):
        SARSA.load(path)
    DQN("MlpPolicy", make("RandomWalk")).save(path)
    with pytest.raises(ValueError, match=r"DQN\.load"):
        SARSA.load(path)


def test_loading_unpickles_nothing(path, tmp_path):
    class Planted:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    SARSA("LinearPolicy", make("RandomWalk")).save(path)
    with zipfile.ZipFile(path, "a") as file, file.open("values/extra.npy", "w") as member:
        np.save(member, np.array([Planted()]))
    with pytest.raises(ValueError, match="damaged"):
        SARSA.load(path)
    assert not (tmp_path / "ran").exists()
    pickle.loads(pickle.dumps(Planted())).close()
    assert (tmp_path / "ran").exists()


def test_a_failed_save_keeps_the_old_file(path, monkeypatch):
    model = SARSA("LinearPolicy", make("RandomWalk"))
    model.save(path)
    before = path.read_bytes()
    monkeypatch.setattr(np, "save", lambda *_, **__: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        model.save(path)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [before]


def test_a_newer_format_asks_for_an_upgrade(path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(archive, "VERSION", archive.VERSION + 1)
        SARSA("LinearPolicy", make("RandomWalk")).save(path)
    with pytest.raises(ValueError, match="Upgrade"):
        SARSA.load(path)


def test_files_of_format_1_still_open():
    """The files in tests/stored were written once, and are never made again."""
    expected, point = json.loads((STORED / "expected.json").read_text()), [0.4, 0.6]
    for name in ("linear", "neural"):
        model = SARSA.load(STORED / name, make("PuddleWorld"))
        assert model.q_values(point) == pytest.approx(expected[name], rel=1e-5)
        assert model.learn(5, reset_num_timesteps=False).num_timesteps == 1005
    players = IndependentLearners.load(STORED / "players")
    assert players.learners["player_0"].weights == pytest.approx(expected["players"])
    assert load_results(STORED / "study").runs["final_return"].tolist() == expected["study"]


def rewrite(path, change):
    with zipfile.ZipFile(path) as file:
        members = {name: file.read(name) for name in file.namelist()}
    content = json.loads(members["model.json"])
    change(content["data"], members)
    with zipfile.ZipFile(path, "w") as file:
        for name, data in (members | {"model.json": json.dumps(content)}).items():
            file.writestr(name, data)


def test_sizes_that_a_file_only_declares_are_refused(path):
    def vast_array(_, members):
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**12,)}
        np.lib.format.write_array_header_1_0(buffer := io.BytesIO(), header)
        members["arrays/weights.npy"] = buffer.getvalue()

    for change in (
        vast_array,
        lambda data, _: data["counters"].update(n_envs=10**10),
        lambda data, _: data.update(settings=3),
    ):
        SARSA("LinearPolicy", make("RandomWalk")).save(path)
        rewrite(path, change)
        with pytest.raises(ValueError, match="damaged"):
            SARSA.load(path)


@pytest.mark.parametrize(
    ("settings", "name"),
    [
        ({}, "action"),
        ({}, "turn"),
        ({}, "indices"),
        ({"trace_decay": 0.9}, "rule.trace.z.SparseVector.indices"),
        ({"trace_decay": 0.9}, "rule.trace.z.SparseVector.length"),
        ({"n_steps": 3}, "rule.NStep.actions"),
        ({"n_steps": 3}, "rule.NStep.indices"),
        ({}, "state"),
    ],
)
def test_a_stored_index_past_its_array_is_refused(path, settings, name):
    def spoil(data, members):
        episodes = data["state"]["training"]["episodes"]
        member = (episodes["streams"] | episodes["memory"]["arrays"] | episodes["envs"][0])[name]["$array"]
        np.save(buffer := io.BytesIO(), np.load(io.BytesIO(members[member])) + 200)
        members[member] = buffer.getvalue()

    SARSA("LinearPolicy", make("CliffWalking"), engine="python", seed=0, **settings).learn(5).save(path)
    rewrite(path, spoil)
    with pytest.raises(ValueError, match="damaged"):
        SARSA.load(path, make("CliffWalking")).learn(1, reset_num_timesteps=False)


@pytest.mark.parametrize("engine", ["compiled", "python"])
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
def test_a_copy_learns_and_predicts_by_its_own_weights(clone, engine):
    model = SARSA("LinearPolicy", "SarsaEnvs/MountainCar-v0", seed=0, engine=engine).learn(500)
    before = model.q_values([-0.5, 0])
    twin = clone(model).learn(3000, reset_num_timesteps=False)
    assert np.array_equal(model.q_values([-0.5, 0]), before)
    after = model.learn(3000, reset_num_timesteps=False).q_values([-0.5, 0])
    assert np.array_equal(twin.q_values([-0.5, 0]), after)
    assert not np.array_equal(after, before)
