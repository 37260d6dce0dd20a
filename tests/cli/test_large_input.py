"""A folder of files gives what the one file gives."""

import numpy as np
import pytest

from tests.support import table


@pytest.fixture
def folder(tmp_path):
    credit = table("credit.csv").assign(fold=np.arange(400) % 5)
    credit.to_csv(tmp_path / "whole.csv", index=False)
    (tmp_path / "parts").mkdir()
    for number in range(4):
        credit[100 * number :][:100].to_csv(tmp_path / "parts" / f"{number}.csv", index=False)
    return "parts"


@pytest.mark.parametrize(
    "options",
    [
        ["Balance"],
        ["Balance", "--folds", "fold", "--text", "Cards", "--method", "ridge", "--weights", "Age"],
        ["Balance", "--method", "stepwise", "--save", "model.json", "--report", "page.html"],
        ["Student", "--family", "binomial", "--select", "bic"],
        ["Balance ~ bs(Income, df=4) + Limit", "--infer"],
    ],
)
def test_fit(cli, folder, options):
    whole, parts = (cli("fit", file, *options, "--json").json for file in ("whole.csv", folder))
    assert parts["coefficients"] == pytest.approx(whole["coefficients"], rel=1e-8, abs=1e-9)


def test_compare(cli, folder):
    options = "Balance", "--methods", "lasso,pls", "--json"
    whole, parts = (cli("compare", file, *options).json for file in ("whole.csv", "parts/*.csv"))
    assert parts["verdict"] == whole["verdict"]


def test_a_file_of_the_folder_is_never_overwritten(cli, folder):
    cli("fit", folder, "Balance", "--save", "parts/2.csv").fails(2, "overwrite")


def test_a_corrupt_file_is_named(cli, folder, tmp_path):
    (tmp_path / "parts" / "2.csv").write_text("a,b\n1,2\n")
    cli("fit", folder, "Balance").fails(1, "2.csv")


def test_a_scheduler(cli, folder):
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        remote = cli("fit", folder, "Balance", "--scheduler", cluster.scheduler_address, "--json")
    whole = cli("fit", "whole.csv", "Balance", "--json")
    assert remote.json["coefficients"] == pytest.approx(whole.json["coefficients"], rel=1e-8)


def test_spellings_are_merged_across_files(cli, folder, tmp_path):
    part = tmp_path / "parts" / "1.csv"
    part.write_text(part.read_text().replace("South", "south"))
    whole, parts = (cli("fit", file, "Balance", "--json").json for file in ("whole.csv", folder))
    assert parts["coefficients"] == pytest.approx(whole["coefficients"], rel=1e-8, abs=1e-9)
