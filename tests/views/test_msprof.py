import csv

import pytest

import ascend_sim as sim
from ascend_sim.importers.card import read_card
from ascend_sim.views.msprof import write_profile

SHAPE = {"m": 512, "n": 512, "k": 256}


def rows(path):
    assert all(line.endswith(",") for line in path.read_text().splitlines())
    return list(csv.DictReader(path.read_text().splitlines()))


@pytest.mark.parametrize("more", [{}, {"chip": "310P"}, {"a": "int8", "c": "float16", "epilogue": ["dequant"]}])
def test_a_profile_reads_back_as_its_result(tmp_path, more):
    result = sim.run(SHAPE | more)
    write_profile([result], tmp_path)
    card = read_card(tmp_path)
    assert {"cube_us", "mte2_us", "core_time_us"} <= card.keys()
    assert card == pytest.approx({key: getattr(result, key) for key in card}, abs=1e-5)
    assert ("block_id" in rows(tmp_path / "L2Cache.csv")[0]) != result.hardware.coupled


def test_memory_counts_each_byte_of_c_once(tmp_path):
    write_profile([sim.run(SHAPE)], tmp_path)
    assert sum(float(row["L0C_to_GM_datas(KB)"]) for row in rows(tmp_path / "Memory.csv")) == 512 * 512 * 4 / 1024


def test_names_stay_text_and_inside_the_folder(tmp_path):
    write_profile([sim.run(SHAPE | {"name": name}) for name in ('=1+1,"=2\n', "../up")], tmp_path / "out")
    found = [rows(path)[0] for path in sorted(tmp_path.glob("out/*/*/OpBasicInfo.csv"))]
    assert [(row["Op Name"], row["Op Type"]) for row in found] == [("'=1+1  =2", "cube"), ("../up", "cube")]
