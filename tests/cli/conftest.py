import csv
import io
import json
from dataclasses import dataclass

import pytest

from parsimon.cli.running import run


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out, parse_constant=pytest.fail)

    @property
    def rows(self):
        assert self.code == 0, self.err
        return list(csv.DictReader(io.StringIO(self.out, newline="")))

    def fails(self, code, *words):
        """One line on standard error, and nothing else."""
        assert (self.code, self.out, self.err.count("\n")) == (code, "", 1), self.err
        assert self.err.startswith("Error: ")
        for word in words:
            assert word in self.err


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PARSIMON_DEBUG", "1")
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setattr("parsimon.cli.inputs.on_first_compile", lambda callback: None)

    def invoke(*arguments):
        code = run(list(map(str, arguments)))
        return Result(code, *capsys.readouterr())

    return invoke
