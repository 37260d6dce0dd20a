"""The examples in the manual, the docstrings and the gallery run as written."""

import doctest
import re
import runpy
import shlex
from importlib import import_module

import matplotlib.pyplot as plt
import pytest

from parsimon.cli.running import run
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SCRIPTS = [s for s in sorted((ROOT / "examples" / "gallery").glob("*.py")) if s.stem != "draw"]


@pytest.fixture(autouse=True)
def scratch_checkout(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    yield
    plt.close("all")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page):
    text, names = page.read_text(), {"__name__": "example"}
    for language, code in re.findall(r"^```(\w*)\n(.*?)^```", text, re.S | re.M):
        if language == "python":
            exec(code, names)
        for line in re.findall(r"^parsimon (.*)", code, re.M) if language == "sh" else ():
            assert run(shlex.split(line, comments=True)) == 0, line
    for target in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / target).exists(), target


@pytest.mark.parametrize(
    "name", ["plain", "glm", "stepwise", "best_subset", "penalized", "components"]
)
def test_docstrings(name):
    result = doctest.testmod(import_module(f"parsimon.estimators.{name}"))
    assert result.attempted > 0
    assert result.failed == 0


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)
def test_gallery(script):
    runpy.run_path(str(script))
    assert all(ax.has_data() for ax in plt.gcf().axes)
    assert f"gallery_{script.stem}.png" in (ROOT / "docs" / "gallery.md").read_text()
