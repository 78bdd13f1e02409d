from msgspec.structs import replace

import ascend_sim as sim
from ascend_sim.hardware.catalog import load_chip
from ascend_sim.hardware.chip import Accuracy, ErrorFigures
from ascend_sim.runner import accuracy
from ascend_sim.runner.run import launch

SMALL = {"m": 16, "n": 16, "k": 16, "schedule": {"template": "mdl"}}
NORM = {"op": "rms_norm", "rows": 8, "columns": 256}


def test_an_error_figure_says_when_it_was_measured_on_something_else(monkeypatch):
    built_in = replace(load_chip("A2"), accuracy={"known_tilings": Accuracy(10, 3.0, 9.0)})
    monkeypatch.setattr(accuracy, "load_chip", lambda soc: built_in)
    what_if = replace(built_in, dram_gbps=100.0)
    refitted = replace(what_if, accuracy={"known_tilings": Accuracy(50, 2.0, 5.0)})
    runs = [sim.run(SMALL, chip=chip) for chip in (built_in, what_if, refitted)]
    assert ["were changed" in each.accuracy for each in runs] == [False, True, False]


def test_a_result_quotes_the_error_of_its_own_kind_and_length():
    figures = {
        "known_tilings": Accuracy(11, 1, 1, short=ErrorFigures(12, 1, 1), long=ErrorFigures(13, 1, 1)),
        "row_operators": Accuracy(21, 1, 1, long=ErrorFigures(22, 1, 1)),
        "kernels": Accuracy(31, 1, 1),
    }
    chip = replace(load_chip("A2"), accuracy=figures)
    small, large = sim.run(SMALL, chip=chip), sim.run(SMALL | {"m": 2048, "n": 2048, "k": 2048}, chip=chip)
    assert small.accuracy.endswith("12 silicon runs of known tilings under 30 us (A2)")
    assert large.accuracy.endswith("13 silicon runs of known tilings over 30 us (A2)")
    assert sim.run(NORM, chip=chip).accuracy.endswith("21 silicon runs of row operators (A2)")
    assert "31 silicon runs of hand-written kernels" in launch(small.program, chip, "kernel").accuracy
    assert sim.run({"m": 4096, "n": 4096, "k": 4096}, chip=chip).accuracy.startswith("uncalibrated: no error")
    chain = {"op": "chain", "steps": [SMALL, NORM | {"rows": 16384, "columns": 4096}]}
    assert "22 silicon runs of row operators over 30 us" in sim.run(chain, chip=chip).accuracy
