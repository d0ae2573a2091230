"""The manual's examples run, its links lead somewhere, and its generated pages are current."""

import os
import re
import runpy
import shlex

import pytest
from helpers import ROOT, python
from matplotlib import pyplot

from sarsa_agent.cli import main

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(
        r"^```(python|sh)\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL
    )


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for language, code in blocks(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
            continue
        for line in code.splitlines():
            with pytest.raises(SystemExit) as stop:
                main(shlex.split(line)[1:])
            assert stop.value.code == 0, line
    pyplot.close("all")


def test_links_lead_somewhere():
    for page in [*PAGES, *(ROOT / "docs" / "envs").glob("*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_the_env_pages_are_current():
    for path, text in runpy.run_path(str(ROOT / "docs" / "make_pages.py"))["pages"]().items():
        assert path.read_text(encoding="utf-8") == text, "Run: python docs/make_pages.py"


def test_the_step_in_the_architecture_page_is_the_one_that_runs():
    """In plain Python, the functions that its table names are first entered in its order."""
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    named = [f"{file}:{name}" for file, name in re.findall(r"^\| \d \| `(.+?)`, `(.+?)` \|", page, re.M)]
    code = """
import sys
from sarsa_agent import SARSA
seen = {}
sys.setprofile(lambda frame, *_: seen.setdefault(f"{frame.f_code.co_filename}:{frame.f_code.co_qualname}"))
SARSA("LinearPolicy", "SarsaEnvs/MountainCar-v0", trace_decay=0.9).learn(2)
sys.setprofile(None)
print(*(name.replace(chr(92), "/").rpartition("sarsa_agent/")[2] for name in seen))
"""
    entered = python(code, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}).split()
    assert len(named) == 9
    assert [name for name in entered if name in named] == named
