from pathlib import Path

import pytest
from support import ADD

from xopt.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run the command line in an empty folder that holds `add.ir`."""
    monkeypatch.chdir(tmp_path)
    Path("add.ir").write_text(ADD)

    def run(*words):
        try:
            code = main([str(word) for word in words])
        except SystemExit as usage:
            code = usage.code
        return code, *capsys.readouterr()

    return run
