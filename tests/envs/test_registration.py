import json

import pytest
import records
from helpers import make

PUBLISHED = json.loads(records.PATH.read_text())


def test_the_registry_lists_every_id():
    assert list(PUBLISHED) == records.IDS, "Run: python tests/records.py"


@pytest.mark.parametrize("id", records.IDS)
def test_an_id_keeps_its_behaviour(id):
    now, then = records.record(id), dict(PUBLISHED[id])
    assert now.pop("fingerprint") == pytest.approx(then.pop("fingerprint"), rel=1e-7), (
        "It needs a new version."
    )
    assert now == then


@pytest.mark.parametrize(
    ("name", "change"), [("PuddleWorld", {"noise": 0.0101}), ("ThetaTwoTheta", {"end_probability": 0.0101})]
)
def test_a_small_change_moves_the_fingerprint(name, change):
    changed = records.task_record(make(name, **change))["fingerprint"]
    assert changed != pytest.approx(PUBLISHED[f"SarsaEnvs/{name}-v0"]["fingerprint"], rel=1e-7)
