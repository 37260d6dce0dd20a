"""What the account of a model says can be acted on."""

import re

import numpy as np
from sklearn.datasets import load_linnerud

import parsimon
from parsimon.report.text import number
from tests.support import table


def test_each_penalty_of_a_joint_ridge_gives_that_responses_fit(tmp_path):
    frame = load_linnerud(as_frame=True).frame
    joint = parsimon.Ridge("Weight + Waist + Pulse ~ .").fit(frame)
    joint.save(tmp_path / "model.json")
    text = " ".join(str(parsimon.load(tmp_path / "model.json").summary()).split())
    for name, coefficients in zip(["Weight", "Waist", "Pulse"], joint.coef_, strict=True):
        lam = float(re.search(rf"([\d.]+) for {name}", text)[1])
        alone = parsimon.Ridge(f"{name} ~ Chins + Situps + Jumps", lam=lam).fit(frame)
        np.testing.assert_allclose(alone.coef_, coefficients, rtol=1e-3)  # Four digits are shown.


def test_rounding_up_to_a_power_of_ten_adds_no_digit():
    assert [number(0.99996), number(1.0001), number(9.97, 2)] == ["1.000", "1.000", "10"]


def test_the_reference_levels_of_the_factors_in_the_model_are_named():
    credit = table("credit.csv")
    text = str(parsimon.OLS("Balance ~ Income:Student + Income + Region").fit(credit).summary())
    assert "Student = No" in text
    assert "Region = East" in text
    assert "Reference" not in str(parsimon.OLS("Balance ~ Income").fit(credit).summary())
