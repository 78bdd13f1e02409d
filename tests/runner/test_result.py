from msgspec.structs import replace

import ascend_sim as sim
from ascend_sim.hardware.catalog import load_chip
from ascend_sim.hardware.chip import Accuracy
from ascend_sim.runner import result as results
from ascend_sim.runner.run import launch


def test_an_error_figure_says_when_it_was_measured_on_something_else(monkeypatch):
    built_in = replace(load_chip("A2"), accuracy={"known_tilings": Accuracy(10, 3.0, 9.0)})
    monkeypatch.setattr(results, "load_chip", lambda soc: built_in)
    what_if = replace(built_in, dram_gbps=100.0)
    refitted = replace(what_if, accuracy={"known_tilings": Accuracy(50, 2.0, 5.0)})
    scenario = {"m": 16, "n": 16, "k": 16, "schedule": {"template": "mdl"}}
    runs = [sim.run(scenario, chip=chip) for chip in (built_in, what_if, refitted)]
    assert ["were changed" in each.accuracy for each in runs] == [False, True, False]
    assert "hand-written" not in runs[0].accuracy
    assert "hand-written" in launch(runs[0].program, built_in, "kernel").accuracy
