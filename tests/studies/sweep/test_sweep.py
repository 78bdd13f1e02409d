import csv
import json

import pytest

import ascend_sim as sim
from ascend_sim.errors import SimError
from ascend_sim.hardware.catalog import load_chip
from ascend_sim.studies.pool import workers
from ascend_sim.studies.sweep.grid import Sweep, expand
from ascend_sim.studies.sweep.outcome import run_sweep

SMALL = {"m": 16, "n": 64, "k": 64}
WAVES = {"n": 512, "k": 2048, "chip": {"extends": "A2", "cube_cores": 4}, "cache": "warm"}
WAVES |= {"schedule": {"template": "block", "base_m": 16, "base_n": 256}, "grid": {"m": [0, 31, 32, 33, 34]}}


def rows_of(record, out=None):
    with workers(1) as pool:
        return list(run_sweep(Sweep(record), pool, out))


def test_ranges():
    assert expand("1..4", "m") == [1, 2, 3, 4]
    assert expand(["16..64:x2", "10..40:15", 16], "m") == [10, 16, 25, 32, 40, 64]
    assert expand([64, 16], "m") == [64, 16]


def test_each_point_is_the_scenario_it_names():
    grid = {"chip.DramGbps": ["50%"], "chip": ["910B4", 350], "b.format": ["NZ"], "size": {"wide": {"n": 128}}}
    rows = rows_of(SMALL | {"a": "int8", "b": "int8", "grid": grid})
    for row, soc in zip(rows, ("910B4", "350"), strict=True):
        chip = {"extends": soc, "dram_gbps": load_chip(soc).dram_gbps / 2}
        alone = sim.run(SMALL | {"chip": chip, "n": 128, "a": "int8", "b": {"format": "NZ"}})
        assert (row["cycles"], row["size"], row["chip.dram_gbps"]) == (alone.cycles, "wide", "50%")


def test_a_new_wave_is_a_cliff_and_a_bad_point_is_a_row():
    rows = rows_of(WAVES)
    assert ["error" in row for row in rows] == [True, False, False, False, False]
    (cliff,) = [row for row in rows if "cliff" in row]
    assert cliff["m"] == 33
    assert "waves 1 -> 2 (4 -> 6 blocks on 4 cores)" in cliff["cliff"]


def test_cliffs_follow_the_numeric_axis_wherever_it_stands():
    rows = rows_of(WAVES | {"grid": {"m": [32, 33], "a": ["float16", "bfloat16"]}})
    assert ["cliff" in row for row in rows] == [False, False, True, True]


@pytest.mark.parametrize("name", ["rows.csv", "rows.jsonl"])
def test_a_sweep_cut_anywhere_resumes_to_the_same_bytes(name, tmp_path):
    record, path = WAVES | {"k": 512, "grid": {"m": [0, 32, 33]}}, tmp_path / name
    rows = rows_of(record, path)
    whole = path.read_bytes()
    ends = [index + 1 for index, byte in enumerate(whole) if byte == ord("\n")]
    assert "cliff" in rows[-1]
    for cut in (0, 3, *ends, *(end - 1 for end in ends), ends[-2] + 4):
        path.write_bytes(whole[:cut])
        assert rows_of(record, path) == rows
        assert path.read_bytes() == whole


def test_finished_points_are_not_run_again(tmp_path):
    class Counting:
        def map(self, function, items):
            self.items = list(items)
            return map(function, self.items)

    rows_of(SMALL | {"grid": {"m": "1..3"}}, tmp_path / "rows.csv")
    assert len(list(run_sweep(Sweep(SMALL | {"grid": {"m": "1..5"}}), pool := Counting(), tmp_path / "rows.csv"))) == 5
    assert [labels for labels, _ in pool.items] == [[4], [5]]


@pytest.mark.parametrize("name", ["rows.csv", "rows.jsonl"])
@pytest.mark.parametrize(
    "change", [{"k": 128}, {"chip": {"extends": "A2", "flag_cycles": 99}}, {"grid": {"m": [1]}}, "notes", "notes\n"]
)
def test_another_file_is_left_alone(name, change, tmp_path):
    record, path = SMALL | {"grid": {"m": [1, 2]}}, tmp_path / name
    rows_of(record, path)
    if isinstance(change, str):
        path.write_text(change)
    before = path.read_bytes()
    with pytest.raises(SimError, match="left as it is"):
        rows_of(record if isinstance(change, str) else record | change, path)
    assert path.read_bytes() == before


def test_labels_stay_text(tmp_path):
    record = SMALL | {"grid": {"=case": {'=SUM(1,"2")\nx': {"m": 2}}}}
    rows_of(record, tmp_path / "rows.csv")
    with (tmp_path / "rows.csv").open() as file:
        assert next(csv.DictReader(file))["'=case"] == '\'=SUM(1,"2") x'
    rows_of(record, tmp_path / "rows.jsonl")
    assert json.loads((tmp_path / "rows.jsonl").read_text())["=case"] == '=SUM(1,"2")\nx'


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({}, "nothing to vary"),
        ({"mm": [1]}, "did you mean m"),
        ({"chip.l2_byte": [1]}, "did you mean l2_bytes"),
        ({"m": []}, "no values"),
        ({"m": "9..1"}, "does not count upwards"),
        ({"m": "1..9:x1"}, "does not count upwards"),
        ({"m": "1..999999999999"}, "past the limit"),
        ({"m": "1..2000", "n": "1..2000"}, "past the limit"),
        ({"m": {"from": 1, "to": 4}}, "write a list or 1..64"),
        ({"m": [1], "M": [2]}, "given twice"),
        ({"tile": {"a": {"m": 1}}}, "column of the results"),
    ],
)
def test_bad_grids_are_refused_at_once(grid, message):
    with pytest.raises(SimError, match=message):
        rows_of(SMALL | {"grid": grid})


def test_a_csv_shows_chinese_in_excel_and_resumes_with_its_line_ends(tmp_path):
    record, out = SMALL | {"grid": {"layer": {"查询": {"m": 16}, "输出": {"m": 32}}}}, tmp_path / "rows.csv"
    rows = rows_of(record, out)
    assert out.read_text().startswith("\ufeffid,layer,")
    out.write_bytes(b"".join(out.read_bytes().replace(b"\n", b"\r\n").splitlines(keepends=True)[:2]))
    assert rows_of(record, out) == rows == rows_of(record, out)
