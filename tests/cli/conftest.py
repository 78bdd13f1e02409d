import json
import sys
from pathlib import Path

import pytest

from ascend_sim.cli import main


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def call(line, *scenarios):
        if scenarios:
            Path("in.json").write_text(json.dumps(scenarios))
        monkeypatch.setattr(sys, "argv", ["ascend-sim", *(line.split() if isinstance(line, str) else line)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    return call
