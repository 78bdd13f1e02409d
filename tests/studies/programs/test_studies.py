"""Programs through `sim.compare`, `sim.sweep` and `sim.tune`."""

from pathlib import Path

import pytest

import ascend_sim as sim
from ascend_sim.studies.programs.call import with_programs

HERE = Path(__file__).parent
RUN = f"{HERE / 'scale.py'}:run"


def test_the_three_studies_agree():
    swept = sim.sweep(RUN, tile=[256, 1024]).rows
    compared = sim.compare(*(sim.program(RUN, keywords={"tile": tile}) for tile in (256, 1024))).rows
    tuned = sim.tune(RUN, allow={"tile": [256, 1024]})
    times = [[row["time_us"] for row in rows] for rows in (swept, compared, tuned.rows[::-1])]
    assert times[0] == times[1] == times[2]
    assert (tuned.winner, compared[1]["changes"]) == ({"tile": 1024}, "tile 256 -> 1024")


def test_a_winner_that_gains_nothing_says_so():
    assert "a tie with the program as is" in " ".join(repr(sim.tune(RUN, allow={"tile": [64, 128]})).split())


def test_an_argument_may_have_the_name_of_a_column(tmp_path):
    text = "import asc\ndef run(blocks, cores): asc.jit(lambda: asc.pipe_barrier(asc.PipeID.PIPE_ALL))[blocks]()"
    (tmp_path / "idle.py").write_text(text)
    swept = sim.sweep(f"{tmp_path}/idle.py:run", blocks=[3, 4], cores=[2])
    assert [(row["blocks"], row["cores"], row["busy_cores"]) for row in swept.rows] == [(3, 2, 3), (4, 2, 4)]
    assert "3/2" not in repr(swept)


def test_workers_give_the_same_rows(monkeypatch):
    monkeypatch.setattr("ascend_sim.studies.pool.SECONDS_BEFORE_POOL", 0)
    assert sim.sweep(RUN, tile=[256, 512], jobs=2).rows == sim.sweep(RUN, tile=[256, 512]).rows


def test_within_a_budget_the_search_climbs_out_of_failures_to_the_best():
    allow = {"tile": "32..1024:x2", "launches": [1, 2, 3], "ordered": [True, False]}  # the middle races
    tuned = sim.tune(RUN, allow=allow, budget=18)
    assert tuned.winner == {"tile": 1024, "launches": 1, "ordered": True}
    assert (len(tuned.rows), tuned.untried) == (18, 18)


def test_a_checked_search_passes_over_a_faster_variant_with_another_output():
    unchecked, allow = sim.program(RUN, keywords={"checked": False}), {"count": [512, 1024]}
    assert sim.tune(unchecked, allow=allow).winner == {"count": 512}
    tuned = sim.tune(unchecked, allow=allow, check=True)
    assert tuned.winner == {"count": 1024} and "no kernel stores to 512" in tuned.rows[1]["error"]


def test_sources_with_no_main_are_built_into_each_program(tmp_path):
    texts = {"old.asc": "int main() {}", "kernel.cpp": "// called by main()", "new.cpp": "int32_t\nmain (int, char**)"}
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    calls = with_programs([tmp_path / name for name in texts])
    assert [[Path(each).stem for each in call.files] for call in calls] == [["old", "kernel"], ["new", "kernel"]]
    with pytest.raises(sim.SimError, match="one main"):
        sim.sweep([tmp_path / name for name in texts], args=[1])
