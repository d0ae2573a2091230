import os
import shutil

from helpers import ROOT, python

CODE = """
import gymnasium as gym, sarsa_envs
envs = gym.make_vec("SarsaEnvs/MountainCar-v0", 2)
envs.reset(seed=0)
print(envs.step([1, 1])[0][0, 1])
"""


def test_the_cache_sees_an_edit_to_a_function_in_another_file(tmp_path):
    shutil.copytree(
        ROOT / "sarsa_envs", tmp_path / "sarsa_envs", ignore=shutil.ignore_patterns("__pycache__")
    )
    before, helper = float(python(CODE, cwd=tmp_path)), tmp_path / "sarsa_envs" / "portable" / "cosine.py"
    helper.write_text(helper.read_text("utf-8").replace("return y * (", "return -y * ("), "utf-8")
    assert float(python(CODE, cwd=tmp_path)) == -before != 0


def test_a_damaged_or_unwritable_cache_compiles_again(tmp_path):
    def run():
        return python(CODE, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)})

    right = run()
    (code,), (digest,) = tmp_path.rglob("*.nbc"), tmp_path.rglob("*.nbi")
    whole = code.read_bytes()
    for path, damaged in (
        (digest, b""),
        (code, whole[:999]),
        (code, whole[:999] + bytes(2000) + whole[2999:]),
    ):
        path.write_bytes(damaged)
        assert run() == right
        assert path.read_bytes() != damaged
    code.unlink()
    code.mkdir()
    assert run() == right


def test_each_kind_of_processor_has_its_own_cache_entry(tmp_path):
    for processor in ({}, {"NUMBA_CPU_NAME": "generic"}):
        python(CODE, env=os.environ | processor | {"NUMBA_CACHE_DIR": str(tmp_path)})
    assert len(list(tmp_path.rglob("*.nbi"))) == 2
