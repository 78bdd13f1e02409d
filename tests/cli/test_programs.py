"""Commands that take a script or C++ sources."""

import json
import shutil
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parents[1] / "studies" / "programs"
CPP = PROGRAMS / "scale.asc"


@pytest.fixture(autouse=True)
def script(tmp_path):
    shutil.copy(PROGRAMS / "scale.py", tmp_path)


def objects(text):
    return [json.loads(line) for line in text.splitlines()]


def test_exec_runs_on_each_chip(cli):
    status, out, _ = cli("exec scale.py --chip 910B3 --chip 910B1 --json")
    assert (status, [each["chip"] for each in objects(out)]) == (0, ["Ascend910B3", "Ascend910B1"])


def test_a_change_to_the_chip_is_laid_over_the_one_that_the_script_asks_for(cli):
    Path("slow.yaml").write_text("extends: 910B4\nclock_mhz: 400")
    plain, changed, stated = (
        objects(cli(f"exec scale.py --json {options}")[1])[0]
        for options in ("", "--set chip.clock_mhz=400", "--chip slow.yaml")
    )
    assert changed["chip"] == "Ascend910B4"
    assert changed["time_us"] == stated["time_us"] > plain["time_us"]


@pytest.mark.parametrize(
    ("program", "slower", "cause"),
    [
        ("scale.py", "-- 32", "kernel changed: args unset -> 32"),
        ("scale.py:run", "--set tile=32", "kernel changed: tile unset -> 32"),
        ("scale.py", "--set chip.clock_mhz=50%", "chip changed: clock_mhz"),
        (f"{CPP} -DTILE=1024", "-DTILE=128", "kernel changed: defines.TILE 1024 -> 128"),
    ],
)
def test_exec_is_held_to_a_baseline(cli, program, slower, cause):
    assert cli(f"exec {program} --save-baseline b.json")[0] == cli(f"exec {program} --baseline b.json")[0] == 0
    status, _, err = cli(f"exec {program} --baseline b.json {slower}")
    assert status == 1 and cause in err


def test_a_program_that_fails_its_own_check_saves_no_baseline(cli):
    status, _, err = cli("exec scale.py --save-baseline b.json -- 128 512")
    assert status == 1 and "not saved" in err and not Path("b.json").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("exec scale.py --set tile=1", "name scale.py:FUNCTION"),
        ("exec scale.py:run --set tiel=1", "unexpected keyword argument 'tiel'"),
        (f"exec {CPP} --set TILE=1", "write defines.TILE"),
        (f"exec {CPP} --set defines.TILES=1", "did you mean TILE?"),
        (f"exec {CPP} --set defines.COUNT=1", "put #ifndef COUNT"),
        ("tune scale.py:run", "nothing to vary"),
        ("tune scale.py:run --allow count=0,128", "all 2 variants failed"),
        ("tune scale.py:run --allow tile=8 --target catlass", "--target: it is for a scenario"),
        ("sweep scale.py scale.py:run --grid args=1", "takes one file"),
        ("sweep --grid m=1 -DX", "are for a script or C++ sources"),
        ("compare scale.py absent.py", "no such file"),
    ],
)
def test_a_key_that_could_change_nothing_and_other_bad_input_are_refused(cli, line, message):
    status, _, err = cli(line)
    assert status == 2 and message in err


def test_compare_names_the_define_and_agrees_with_exec(cli):
    status, out, _ = cli(f"compare {CPP} -DTILE=128 --set defines.TILE=1024 --json")
    before, after = objects(out)
    assert (status, after["versus"]["verdict"]) == (0, "faster")
    assert after["versus"]["changes"] == {"defines.TILE": ["128", "1024"]}
    assert before["time_us"] == objects(cli(f"exec {CPP} -DTILE=128 --json")[1])[0]["time_us"]


@pytest.mark.parametrize(
    ("line", "status", "why"),
    [
        (f"{CPP} --set defines.TILE=1000", 1, "after printing: the tail is wrong"),
        (f"{CPP} --set defines.TILE=12", 2, "a tile is whole blocks"),
        ("scale.py:run --set ordered=false", 1, "race"),
        ("scale.py:run --set seed=1 --check", 1, "its output differs"),
        ("scale.py:run --set gives=x --check", 1, "no kernel stores to the output"),
    ],
)
def test_compare_does_not_rank_what_failed(cli, line, status, why):
    found, out, _ = cli(f"compare {line}")
    words = " ".join(out.split())  # where a line wraps depends on the path
    assert found == status and why in words
    assert ("not ranked" in words) == (status == 1)


def test_launches_add_up_and_can_be_explained(cli):
    status, out, _ = cli("compare scale.py:run --set launches=3 --json --explain")
    one, three = objects(out)
    assert (status, three["cycles"]) == (0, 3 * one["cycles"])
    assert [each["read_bytes"] for each in three["traffic"]] == [3 * each["read_bytes"] for each in one["traffic"]]
    assert [each["speedup"] for each in three["doubling"]] == [each["speedup"] for each in one["doubling"]]


def test_tune_passes_over_faster_variants_that_fail(cli):
    status, out, _ = cli(f"tune {CPP} --allow defines.TILE=12,128,1000 --json")
    (result,) = objects(out)
    first, *failed = result["search"]["variants"]
    assert (status, result["search"]["winner"], first["time_us"]) == (0, {"defines.TILE": 128}, result["time_us"])
    assert "does not compile" in failed[0]["error"] and "tail is wrong" in failed[1]["error"]
    _, out, _ = cli("tune scale.py:run --allow tile=128,1024 --allow count=1024,128 --allow ordered=true,false")
    assert "tile=1024 count=1024 ordered=true" in out.partition("\n\n")[0]
    assert "race at scale.py" in out and max(map(len, out.splitlines())) <= 80


def test_a_sweep_of_a_program_resumes_until_it_is_edited(cli):
    Path("main.py").write_text("from scale import run\n")
    line = "sweep main.py:run --grid tile=256,512 --grid ordered=true,false --out rows.csv --json"
    status, out, _ = cli(line)
    assert status == 0
    assert [(each["tile"], "error" in each) for each in objects(out)] == [(256, 0), (256, 1), (512, 0), (512, 1)]
    whole = Path("rows.csv").read_text()
    Path("rows.csv").write_text("".join(whole.splitlines(keepends=True)[:3]))
    assert objects(cli(line)[1]) == objects(out) and Path("rows.csv").read_text() == whole
    Path("scale.py").write_text(Path("scale.py").read_text().replace("COUNT = 1024", "COUNT = 2048"))
    assert cli(line)[0] == 2 and Path("rows.csv").read_text() == whole


@pytest.mark.parametrize("command", ["run", "compare --set m=2", "tune", "sweep --grid m=1,2"])
def test_a_scenario_file_runs_no_code(cli, command):
    Path("made.py").write_text("open('made', 'w')")
    assert cli(f"{command} in.json", {"kernel": "made.py", "m": 1, "n": 1, "k": 1})[0] == 2
    assert not Path("made").exists()
