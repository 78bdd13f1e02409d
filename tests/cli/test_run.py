"""`matmul`, `run`, `compare` and `chips`, through the real entry point."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import ascend_sim as sim
from ascend_sim.hardware.catalog import load_chip

EXAMPLES = Path(__file__).parents[2] / "examples"
SMALL = {"name": "small", "m": 128, "n": 128, "k": 512}


def objects(out):
    return [json.loads(line) for line in out.splitlines()]


def test_the_answer_comes_first(cli):
    status, out, _ = cli("matmul 128 128 512 --check")
    assert status == 0
    assert all(word in out.splitlines()[0] for word in (" us on ", "limited by"))
    assert "TFLOPS" in "".join(out.splitlines()[:2])
    assert all(f"  {heading} " in out for heading in ("MTE2", "Cube", "tiling", "cores", "accuracy", "check"))


def test_options_mean_what_the_scenario_keys_do(cli):
    _, out, _ = cli("matmul 96 160 512 --dtype bf16 --c-dtype bf16 --transpose-b --nz b --bias --cache warm --json")
    b = {"dtype": "bf16", "transposed": True, "format": "NZ"}
    scenario = {"m": 96, "n": 160, "k": 512, "a": "bf16", "b": b, "c": "bf16", "bias": "float32", "cache": "warm"}
    assert objects(out) == [sim.run(scenario).as_dict()]


def test_set_reaches_chips_operands_and_schedules(cli):
    written = SMALL | {"chip": "910B3", "a": "int8", "schedule": {"baseK": 32, "template": "mdl"}}
    _, out, _ = cli("run in.json --json --set chip.dram_gbps=8 --set a.format=NZ --set schedule.base_k=64", written)
    chip, a = {"extends": "910B3", "dram_gbps": 8}, {"dtype": "int8", "format": "NZ"}
    meant = SMALL | {"chip": chip, "a": a, "schedule": {"base_k": 64, "template": "mdl"}}
    assert objects(out) == [sim.run(meant).as_dict()]


def test_set_starts_from_the_librarys_schedule(cli):
    _, out, _ = cli("compare in.json --json --set schedule.preload=true", SMALL)
    assert objects(out)[1]["versus"]["changes"] == {"schedule.preload": [False, True]}


def test_set_takes_a_share_of_each_chips_own_value(cli):
    _, out, _ = cli("run in.json --json --chip 310P3 --chip 910B4 --set chip.dram_gbps=5%", SMALL)
    chips = [{"extends": soc, "dram_gbps": load_chip(soc).dram_gbps * 5 / 100} for soc in ("310P3", "910B4")]
    assert objects(out) == [sim.run(SMALL | {"chip": chip}).as_dict() for chip in chips]


def test_a_twin_is_told_apart_by_name_and_by_its_buffers(cli):
    written = SMALL | {"schedule": {"base_k": 64, "db_l0a": 2, "db_l0b": 2, "db_l0c": 1}}
    assert "small -> small, changed: " in cli("compare in.json --set schedule.db_l0a=1", written)[1]
    assert "L0 buffers 1/2/1" in cli("run in.json --set schedule.db_l0a=1")[1]


def test_compare_shows_the_waiting_that_single_buffers_add(cli):
    written = SMALL | {"k": 4096, "schedule": {"template": "mdl", "base_k": 64, "db_l0a": 2, "db_l0b": 2}}
    _, out, _ = cli("compare in.json --json --set schedule.db_l0a=1 --set schedule.db_l0b=1", written)
    before, after = objects(out)
    old, new = ({pipe["pipe"]: pipe["stalled_us"] for pipe in each["breakdown"]["pipes"]} for each in (before, after))
    assert after["versus"]["stalled_us"]["cube"] == pytest.approx(new["cube"] - old["cube"], abs=1e-5)
    assert new["cube"] > old["cube"]


def test_a_note_under_a_table_names_its_chip(cli):
    notes = cli("matmul 16 16 32 --set b.pitch=65536 --chip 350 --chip 910B4")[1].splitlines()
    assert [line.partition(":")[0] for line in notes if "long_pitch" in line] == ["16x16x32 float16 on 910B4"]


def test_a_grid_is_sent_to_sweep(cli):
    status, _, err = cli("run in.json", SMALL | {"grid": {"m": [1, 2]}})
    assert status == 2 and "ascend-sim sweep" in err


def test_a_table_counts_integer_work_in_tops_and_keeps_small_shares(cli):
    _, header, row, *_ = cli("matmul 1 512 512 --dtype int8 --chip A2 --chip A3")[1].splitlines()
    assert "TOPS" in header and "TFLOPS" not in header
    assert 0 < float(row.partition("%")[0].split()[-1]) < 0.5


def test_a_measurement_stays_with_its_own_chip_and_scenario(cli):
    written = SMALL | {"chip": "910B1", "measured": {"time_us": 7}}
    _, out, _ = cli("run in.json --json --chip 910B1 --chip 350", written)
    assert ["measured" in each for each in objects(out)] == [True, False]
    assert "silicon" in cli("run in.json")[1]
    assert "silicon  " not in cli("run in.json --set k=64")[1]


def test_a_refused_scenario_does_not_stop_the_others(cli):
    status, out, err = cli("run in.json --json", SMALL | {"k": 0}, SMALL)
    assert (status, ["error" in each for each in objects(out)]) == (2, [True, False])
    assert "scenario.k" in err


def test_names_cannot_steer_the_terminal(cli):
    _, out, _ = cli("run in.json", SMALL | {"name": "[red]\x1b]0;x\x07\n:smile:"}, SMALL)
    assert "[red] ]0;x  :smile:" in out


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--trace in.json", "also an input"),
        ("--timeline x.txt", ".png"),
        ("--report no/x.html", "does not exist"),
        ("--trace x.json --cores 99", "choose from 0"),
        ("--trace x.json --window 9999:", "has ended"),
        ("--set base_k", "key=value"),
        ("--set schedule.bse_k=64", "did you mean base_k"),
        ("--set chip.dram_gbs=1", "did you mean dram_gbps"),
        ("--set chip.soc=50%", "a percentage needs a number"),
        ("--set chip=[1]", "--set chip"),
        ("--cores 4", "used_core_num"),
        ("--chip 910B9", "unknown chip"),
    ],
)
def test_bad_options_write_nothing(cli, options, said):
    status, _, err = cli(f"run in.json {options}", SMALL)
    assert status == 2 and said in err
    assert [path.name for path in Path().iterdir()] == ["in.json"]
    assert json.loads(Path("in.json").read_text()) == [SMALL]


def test_files_for_several_results_leave_json_clean(cli):
    status, out, _ = cli("run in.json --json --explain --text-timeline --trace t.json --profile p", SMALL, SMALL)
    assert status == 0 and all(each["doubling"] for each in objects(out))
    assert {path.name for path in Path().iterdir()} == {"in.json", "t-1.json", "t-2.json", "p"}


def test_a_baseline_fails_a_slower_run(cli):
    assert cli("run in.json --save-baseline base.json", SMALL)[0] == 0
    assert cli("run in.json --baseline base.json")[0] == 0
    assert cli("run in.json --baseline base.json --set chip.dram_gbps=8")[0] == 1


def test_the_ladder_is_within_a_tenth_of_silicon(cli):
    status, out, _ = cli(["compare", str(EXAMPLES / "ladder.yaml"), "--json"])
    assert status == 0 and len(objects(out)) == 9
    for each in objects(out):
        assert each["time_us"] == pytest.approx(each["measured"]["time_us"], rel=0.1)


def test_a_copied_chip_is_the_same_chip_and_is_never_overwritten(cli):
    assert cli("chips 910B3 --copy mine.yaml")[0] == 0
    assert cli("chips 310P --copy mine.yaml")[0] == 2
    assert load_chip("mine.yaml") == load_chip("910B3")
    assert "Error against silicon" in cli("chips")[1]


def test_one_estimate_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "ascend_sim", "matmul", "64", "64", "64"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "simpy" in loaded
    assert not loaded & {"numpy", "matplotlib", "jinja2", "rich"}
