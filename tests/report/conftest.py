import json
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from cfe_guard.cli import main


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setenv("COLUMNS", "200")
    monkeypatch.delenv("CONFIDENT_API_KEY", raising=False)


@pytest.fixture
def cli():
    def run(*arguments):
        return CliRunner().invoke(main, ["report", *map(str, arguments)], catch_exceptions=False)

    return run


@pytest.fixture
def report(cli):
    """The report as JSON. The terminal's tables and the page are made too."""

    def run(*arguments):
        done = cli(*arguments, "--json", "report.json", "--html", "report.html")
        assert done.exit_code == 0, done.output
        return json.loads(Path("report.json").read_text(), parse_constant=pytest.fail)

    return run
