import re

import pytest

from ascend_sim.errors import SimError
from ascend_sim.hardware.catalog import CONFIGS, load_chip, soc_names
from ascend_sim.hardware.dtypes import FLOAT16, dtype_named


def test_every_soc_is_reachable_by_its_long_and_short_name():
    names = soc_names()
    assert len(set(names)) == 58
    for name in names:
        assert load_chip(name).soc == load_chip(name.removeprefix("Ascend").lower()).soc == name


@pytest.mark.parametrize(
    ("name", "soc", "tflops"),
    [
        ("A2", "Ascend910B1", 363.7),
        ("a3", "Ascend910_9382", 353.9),
        (350, "Ascend950PR_957b", 378.5),
        ("950", "Ascend950PR_9589", 432.5),
        ("310P", "Ascend310P3", 69.5),
        ("310b", "Ascend310B1", 10.0),
        ({"extends": "910B4", "clock_mhz": 1500}, "Ascend910B4", 245.8),  # at its listed clock
        (9109362, "Ascend910_9362", 245.8),  # YAML reads 910_9362 as a number
    ],
)
def test_a_name_gives_the_published_peak(name, soc, tflops):
    chip = load_chip(name)
    assert (chip.soc, round(chip.peak_tflops(FLOAT16), 1)) == (soc, tflops)


def test_a_file_changes_only_what_it_states(tmp_path):
    (tmp_path / "base.yaml").write_text("extends: 910B3\nClockMHz: 1650\n")
    (tmp_path / "mine.yaml").write_text("extends: base.yaml\npaths: {gm_to_l1: {bytes_per_cycle: 99}}\n")
    chip, original = load_chip(tmp_path / "mine.yaml"), load_chip("910B3")
    assert (chip.clock_mhz, chip.cube_cores, chip.paths["gm_to_l1"].bytes_per_cycle) == (1650, 20, 99)
    assert chip.paths["gm_to_l1"].latency_cycles == original.paths["gm_to_l1"].latency_cycles


@pytest.mark.parametrize("file", sorted(CONFIGS.glob("*.yaml")), ids=lambda file: file.stem)
def test_a_copy_of_a_built_in_file_is_the_same_chip(file, tmp_path):
    (tmp_path / "copy.yaml").write_text(file.read_text())
    assert load_chip(tmp_path / "copy.yaml") == load_chip(file.stem)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("910B9", "did you mean 910B"),
        ({"extends": "A2", "clock": 1}, "did you mean clock_mhz"),
        ({"extends": "A2", "cube_cores": 0}, "chip.cube_cores: 0 is not allowed"),
        ({"extends": "A2", "dram_gbps": float("nan")}, "chip.dram_gbps"),
        ({"clock_mhz": 1}, "extends"),
    ],
)
def test_a_wrong_chip_is_refused_with_a_way_out(spec, message):
    with pytest.raises(SimError, match=message):
        load_chip(spec)


def test_a_file_that_extends_itself_is_refused(tmp_path):
    (tmp_path / "loop.yaml").write_text("extends: loop.yaml")
    with pytest.raises(SimError, match="extend itself"):
        load_chip(tmp_path / "loop.yaml")


@pytest.mark.parametrize("path", sorted(CONFIGS.glob("*.yaml")), ids=lambda path: path.name)
def test_every_number_states_its_origin(path):
    for line in path.read_text().splitlines():
        if re.search(r": [\d.]+([,} ]|$)", line.partition("#")[0]) and not line.startswith("format"):
            assert re.search("# (documented|fitted|guessed|measured)", line), line


@pytest.mark.parametrize("spelling", ["half", "FP16", "DT_FLOAT16", "float16_t", "torch.float16"])
def test_spellings_of_a_dtype_mean_the_same(spelling):
    assert dtype_named(spelling) is FLOAT16


def test_only_separate_cores_need_the_costs_between_cores():
    with pytest.raises(SimError, match="cross_core_cycles is missing"):
        load_chip({"extends": "310B", "coupled": False, "scalar_cycles": {"message": 300}})


@pytest.mark.parametrize("soc", soc_names())
def test_a_built_in_chip_passes_every_check_of_a_users_file(soc):
    assert load_chip({"extends": soc}) == load_chip(soc)
