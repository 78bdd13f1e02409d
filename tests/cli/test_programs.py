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
    ],
)
def test_a_key_that_could_change_nothing_is_refused(cli, line, message):
    status, _, err = cli(line)
    assert status == 2 and message in err
