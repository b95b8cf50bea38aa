"""Fixtures shared by the API tests."""

import pytest

from cli_support import runner


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run the command line in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return runner(capsys)
