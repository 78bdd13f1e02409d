"""Searching for the Matmul API or CATLASS, and what is written for them."""

import json
import re
import subprocess
import sys

import pytest
import yaml
from click.testing import CliRunner

import ascend_sim as sim
from ascend_sim.cli import command
from ascend_sim.errors import SimError

SMALL = {"name": "small", "chip": "910B3", "m": 100, "n": 300, "k": 256}
W8A8 = {"a": "int8", "b": {"format": "NZ"}, "c": "bfloat16", "epilogue": ["dequant", "per_token_scale"]}
EXPERTS = {"chip": "910B3", "op": "grouped_matmul", "groups": [0, 0, 0, 0, 0, 0, 37, 0, 3], "n": 544, "k": 512} | W8A8
ONE_TILE = {"allow": {"base_n": [64]}, "only": True, "jobs": 1}


def tune_file(tmp_path, scenario, *options):
    (path := tmp_path / "in.json").write_text(json.dumps(scenario))
    arguments = ["tune", path, "--budget", 6, "-j", 1, *options]
    return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)


def execute(program, chip):
    line = [sys.executable, "-m", "ascend_sim", "exec", program, "--chip", chip, "--json"]
    return subprocess.run(line, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    "scenario",
    [
        SMALL | {"m": 700, "n": 1000, "bias": "float32", "b": {"transposed": True}, "cache": "warm_a"},
        SMALL | {"chip": "950", "op": "batch_matmul", "batch": 3, "a": "int8", "c": "float16"},
        EXPERTS,
    ],
)
def test_the_program_passes_its_own_check_in_the_tuned_time(tmp_path, scenario):
    tuning = sim.tune(scenario, target="matmul-api", emit=tmp_path, budget=8, jobs=1)
    done = execute(tmp_path / "matmul.asc", scenario["chip"])
    assert done.returncode == 0 and "check passed" in done.stderr, done.stderr
    launch = json.loads(done.stdout.splitlines()[-1])
    assert launch["findings"] == []
    assert launch["time_us"] == pytest.approx(tuning.time_us, rel=0.05)
    assert f"dav-{tuning.result.hardware.arch}" in (tmp_path / "CMakeLists.txt").read_text()


def test_the_programs_check_finds_a_wrong_kernel(tmp_path):
    sim.tune(SMALL, target="matmul-api", emit=tmp_path, **ONE_TILE)
    program = tmp_path / "matmul.asc"
    program.write_text(program.read_text().replace("block.n, K);", "block.n, K - 1);"))
    done = execute(program, "910B3")
    assert done.returncode == 1 and "check failed" in done.stderr


def test_exported_tcube_fields_cover_c_and_run_in_the_headline_time(tmp_path):
    scenario = SMALL | {"m": 3, "n": 900}
    ran = tune_file(tmp_path, scenario, "--export", "tcube", "--json")
    fields = {name: int(value) for name, value in re.findall(r"set_(\w+)\((\d+)\)", ran.stderr)}
    winner = json.loads(ran.stdout)
    assert fields["singleCoreM"] == 3
    assert fields["usedCoreNum"] <= -(-900 // fields["singleCoreN"])
    rest = {key: winner["schedule"].get(key, False) for key in ("template", "unit_flag", "static_tiling")}
    pasted = sim.run(scenario | {"schedule": rest | fields})
    assert pasted.cycles == winner["cycles"] and f": {pasted.time_us:.2f} us" in ran.stderr


def test_exported_catlass_arguments_keep_its_int8_rules_and_the_headline_time(tmp_path):
    scenario = SMALL | {"m": 16, "a": "int8"}
    ran = tune_file(tmp_path, scenario, "--export", "catlass", "--json")
    shapes = re.findall(r"(L\d)TileShape = (.*)", ran.stderr)
    tiles = {f"{level}_tile": [int(size) for size in re.findall(r"<(\d+)>", text)] for level, text in shapes}
    assert len(tiles) == 2 and all(size % 32 == 0 for tile in tiles.values() for size in tile)
    assert "ENABLE_UNIT_FLAG = false" in ran.stderr and "BasicMatmulTla" in ran.stderr
    stages = {name: int(value) for name, value in re.findall(r"(\w+_STAGES) = (\d)", ran.stderr)}
    rest = {"unit_flag": False, "used_core_num": int(re.search(r"on (\d+) cube", ran.stderr)[1])}
    pasted = sim.run(scenario | {"schedule": tiles | stages | rest})
    assert pasted.cycles == json.loads(ran.stdout)["cycles"]


@pytest.mark.parametrize(("target", "templates"), [("Matmul_API", {"mdl", "norm"}), ("CATLASS", {"block"})])
def test_no_trial_has_what_its_target_lacks(target, templates):
    for trial in sim.tune(SMALL | {"m": 16, "k": 4096}, target=target, budget=16, jobs=1).trials:
        tiling = trial.tiling
        assert tiling.template in templates and tiling.split_k == 1 and not (tiling.preload or tiling.resident)


@pytest.mark.parametrize(
    ("scenario", "options", "message"),
    [
        (SMALL, {"target": "triton"}, "unknown target 'triton'; use matmul-api or catlass"),
        (SMALL, {"target": None}, "add the target"),
        (SMALL | {"schedule": {"template": "block"}}, {}, "cannot state template: block here; use mdl or norm"),
        (SMALL, {"allow": {"split_k": [1, 2]}}, "cannot state split_k: 2"),
        (SMALL | {"chip": "310P", "n": 320}, {"target": "catlass"}, "does not run on"),
        (
            SMALL | {"a": "int8", "schedule": {"base_m": 16}},
            {"target": "catlass"},
            "nearest legal choice is base_m = 32",
        ),
        (SMALL | {"epilogue": ["gelu"]}, {}, r"does not have\n  epilogue: \[gelu\]"),
        ({"op": "softmax", "rows": 8, "columns": 64}, {}, "is for the matmuls"),
    ],
)
def test_what_a_target_cannot_do_is_refused_and_nothing_is_written(tmp_path, scenario, options, message):
    with pytest.raises(SimError, match=message):
        sim.tune(scenario, **{"target": "matmul-api", "emit": tmp_path / "out", "jobs": 1} | options)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", ["matmul.asc", "CMakeLists.txt"])
def test_only_files_that_it_wrote_and_nobody_edited_are_replaced(tmp_path, name):
    sim.tune(SMALL, target="catlass", emit=tmp_path, **ONE_TILE)
    sim.tune(SMALL, target="matmul-api", emit=tmp_path, **ONE_TILE)
    assert "CATLASS" not in (tmp_path / name).read_text()
    (tmp_path / name).write_text(" " + (tmp_path / name).read_text())
    before = {each: each.read_bytes() for each in tmp_path.iterdir()}
    with pytest.raises(SimError, match=f"{name} is yours or was edited"):
        sim.tune(SMALL, target="catlass", emit=tmp_path, **ONE_TILE)
    assert {each: each.read_bytes() for each in tmp_path.iterdir()} == before


def test_several_scenarios_get_a_folder_each_inside_the_one_named(tmp_path):
    scenarios = [SMALL | {"name": "../up"}, SMALL | {"m": 7}]
    options = "--target", "catlass", "--emit", tmp_path / "out", "--save", tmp_path / "best.yaml"
    assert tune_file(tmp_path, scenarios, *options).exit_code == 0
    assert sorted(each.parent.name for each in tmp_path.glob("out/*/matmul.asc")) == ["1_up", "2_small"]
    assert [each["m"] for each in yaml.safe_load_all((tmp_path / "best.yaml").read_text())] == [100, 7]


def test_an_export_for_another_target_is_refused(tmp_path):
    with pytest.raises(SimError, match="--target is catlass"):
        tune_file(tmp_path, SMALL, "--target", "catlass", "--export", "tcube")
