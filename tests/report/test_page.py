import base64
import re
import subprocess
import sys
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

import parsimon
from parsimon.report.page import write_comparison_page, write_model_page
from parsimon.report.reproduce import comparison_code, model_code
from tests.support import EXAMPLES, simulate, table


class Page(HTMLParser):
    """The tags of a page, and the text of each section."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.sections, self.section = [], {}, None
        self.feed(path.read_text("utf-8"))
        self.images = [attributes for tag, attributes in self.tags if tag == "img"]

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        if tag == "section":
            self.section = dict(attributes)["id"]

    def handle_data(self, data):
        if self.section:
            self.sections[self.section] = self.sections.get(self.section, "") + data


def test_a_fit_has_its_parts_in_order_and_fetches_nothing(tmp_path):
    players = table("hitters.csv")
    parsimon.BestSubset("Salary ~ .").fit(players).report(tmp_path / "fit.html", data=players)
    page = Page(tmp_path / "fit.html")
    assert list(page.sections) == ["finding", "data", "model", "plots", "notes", "reproduce"]
    assert "6 of 19 columns" in page.sections["finding"]
    assert "263 rows" in page.sections["data"]
    assert "Hits7.604" in page.sections["model"]
    assert "Dropped 59 rows" in page.sections["notes"]
    assert "BestSubset('Salary ~ .').fit(data)" in page.sections["reproduce"]
    assert "Cp is best with 10 columns" in page.images[0]["alt"]
    assert any("Residuals against fitted" in image["alt"] for image in page.images)
    assert not {"script", "link", "iframe", "object"} & {tag for tag, _ in page.tags}
    links = [a[name] for _, a in page.tags for name in ("src", "href") if name in a]
    assert all(link.startswith(("data:image/svg+xml;base64,", "#")) for link in links)
    for image in page.images:
        drawing = base64.b64decode(image["src"].partition(",")[2]).decode()
        assert "<svg" in drawing
        assert not re.search(r'href="(?!#|data:)', drawing)


def test_names_and_commands_stay_text(tmp_path):
    X, y = simulate(30, 3)
    names = ["<b>bold</b>", '"><i>{{ 1 + 1 }}', "a &amp; b\x07"]
    ols = parsimon.OLS().fit(pd.DataFrame(X, columns=names), pd.Series(y, name="</title><u>"))
    write_model_page(ols.model_, tmp_path / "fit.html", command="parsimon fit - y < <s>.csv")
    page = Page(tmp_path / "fit.html")
    assert not {"b", "i", "u", "s"} & {tag for tag, _ in page.tags}
    for name in (*names[:2], "a &amp; b\\x07"):
        assert name in page.sections["model"]
        assert name in page.images[0]["alt"]
    assert "parsimon fit - y < <s>.csv" in page.sections["reproduce"]
    assert "import" not in page.sections["reproduce"]


def test_a_comparison_leads_with_its_verdict(tmp_path):
    births = table("birthwt.csv")
    result = parsimon.compare("low ~ . - bwt", births, ["forward"], cv=3, family="binomial")
    write_comparison_page(result, tmp_path / "compare.html")
    page = Page(tmp_path / "compare.html")
    assert page.sections["finding"].strip().startswith(result.verdict)
    assert all(method in page.sections["finding"] for method in result.table.index)
    assert "low = 1" in page.sections["data"]
    assert result.best_method in page.images[0]["alt"]
    assert comparison_code(result).endswith("compare('low ~ . - bwt', data, family='binomial')")


@pytest.mark.parametrize(
    ("name", "options", "at"),
    [
        ("OLS", {"fit_intercept": False}, {}),
        ("Lasso", {"cv": 5, "penalty_factor": {"wt": np.inf}}, {}),
        ("Lasso", {"lam": np.float64(0.5)}, {}),
        ("ElasticNet", {"l1_ratio": np.array([0.2, 1])}, {"select": "1se"}),
        ("Ridge", {"lam": [1, 0.1]}, {"lam": 0.1}),
        ("BestSubset", {"n_best": 2}, {"size": 4, "rank": 2}),
        ("Stepwise", {"keep": ["hp"]}, {"size": 1}),
        ("PLS", {"select": "aic"}, {"n_components": 5}),
    ],
)
def test_the_code_shown_gives_the_model_again(name, options, at):
    cars = table("mtcars.csv")
    estimator = getattr(parsimon, name)("mpg ~ .", **options).fit(cars)
    estimator = estimator.at(**at) if at else estimator
    exec(model_code(estimator.model_), scope := {"data": cars})
    assert (scope["model"].coef_ == estimator.coef_).all()


def test_a_page_needs_no_pyplot_and_changes_no_setting(tmp_path):
    script = """
import sys, matplotlib, parsimon
before = matplotlib.rcParams.copy()
parsimon.OLS("mpg ~ wt").fit(parsimon.read_table(sys.argv[1])).report(sys.argv[2])
assert "matplotlib.pyplot" not in sys.modules
assert dict.__eq__(before, matplotlib.rcParams)
"""
    files = EXAMPLES / "mtcars.csv", tmp_path / "fit.html"
    subprocess.run([sys.executable, "-c", script, *files], check=True)
    assert len(Page(files[1]).images) == 1
