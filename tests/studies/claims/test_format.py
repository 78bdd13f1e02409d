import json
from xml.etree import ElementTree

import pytest
import yaml
from click.testing import CliRunner

import ascend_sim as sim
from ascend_sim.cli.claims import command
from ascend_sim.studies.claims.claim import Silicon
from ascend_sim.studies.claims.verdicts import check_claims

BOTH = {"m": 128, "n": 128, "k": 1024, "schedule": {"l1_tile": [128, 128, 128], "l0_tile": [128, 128, 64]}}
CLAIM = {
    "name": "buffers",
    "both": BOTH,
    "baseline": {"schedule": {"l1a_stages": 1, "l1b_stages": 1, "l0a_stages": 1, "l0b_stages": 1}},
    "variant": {},
    "expect": {"speedup": {"min": 1.02}},
}
KERNELS = """
import numpy as np
import asc

@asc.jit
def scale(x, y, factor, wait):
    values = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, 64)
    asc.data_copy(values, x, 64)
    if wait != "never":
        asc.set_flag(asc.HardEvent.MTE2_V)
        asc.wait_flag(asc.HardEvent.MTE2_V)
    asc.muls(values, values, factor, 64)
    if wait != "forever":
        asc.set_flag(asc.HardEvent.V_MTE3)
    asc.wait_flag(asc.HardEvent.V_MTE3)
    asc.data_copy(y, values, 64)

def run(factor=2.0, wait="properly"):
    print("chatter")
    y = np.zeros(64, np.float32)
    scale[1](np.arange(64, dtype=np.float32), y, 1 / factor, wait)
    return y

if __name__ == "__main__":
    import sys
    from neighbour import FACTOR
    output = run(FACTOR * float(sys.argv[1]))
"""


@pytest.fixture
def write(tmp_path):
    (tmp_path / "kernels.py").write_text(KERNELS)

    def write(*claims, **changes):
        path = tmp_path / "claims.yaml"
        path.write_text(yaml.safe_dump(list(claims) or CLAIM | changes, sort_keys=False))
        return path

    return write


def test_the_speedup_is_that_of_the_two_scenarios(write):
    (verdict,) = check_claims(write())
    single = sim.run(BOTH | {"schedule": BOTH["schedule"] | CLAIM["baseline"]["schedule"]})
    assert (verdict.status, verdict.speedup) == ("holds", single.time_us / sim.run(BOTH).time_us)


@pytest.mark.parametrize(
    ("expect", "holds"),
    [
        ({"speedup": {"min": 50}}, False),
        ({"speedup": {"max": 1}}, False),
        ({"cube_us": {"max": 1000}}, True),
        ({"cube_us": {"max": 0.01}}, False),
        ({"time_us": {"max_ratio": 1}}, True),
        ({"time_us": {"min_ratio": 1}}, False),
        ({"moved_bytes": {"gm_to_l1": {"min": 2 * 128 * 1024 * 2, "max": 2 * 128 * 1024 * 2}}}, True),
        ({"moved_bytes": {"GM": {"max": 2 * 128 * 1024 * 2 + 128 * 128 * 4 - 1}}}, False),
        ({"transfers": {"l0c_to_gm": {"min": 1, "max": 1}}}, True),
        ({"moved_bytes": {"gm_to_ub": {"max_ratio": 1}}}, False),
    ],
)
def test_each_expectation_can_hold_and_fail(write, expect, holds):
    assert check_claims(write(expect=expect))[0].status == ("holds" if holds else "fails")


def test_chips_and_parameters_multiply_and_reach_both_sides(write):
    grids = [{"k": [512, 1024], "schedule.used_core_num": 1}, {"k": 256}]
    verdicts = check_claims(write(chips=["A2", 350], parameters=grids))
    assert [each.parameters["k"] for each in verdicts] == [512, 1024, 256] * 2
    assert len({each.chip for each in verdicts}) == 2
    for each in verdicts:
        assert (
            each.baseline["moved_bytes.gm_to_l1"] == each.variant["moved_bytes.gm_to_l1"] == 512 * each.parameters["k"]
        )


def test_a_layout_laid_over_a_bare_type_keeps_the_type(write):
    (verdict,) = check_claims(write(both=BOTH | {"a": "int8"}, variant={"a": {"format": "NZ"}}))
    assert verdict.variant["moved_bytes.gm_to_l1"] == 2 * 128 * 1024


def test_a_side_may_name_a_scenario_file_change_the_chip_and_repeat(write, tmp_path):
    (tmp_path / "case.json").write_text(json.dumps(BOTH | {"chip": "310P"}))
    path = write(both={"scenario": "case.json"}, baseline={"launches": 3}, variant={"chip": {"launch_us": 500}})
    (verdict,) = check_claims(path)
    assert verdict.baseline["time_us"] == pytest.approx(3 * sim.run(tmp_path / "case.json").time_us)
    assert (verdict.chip, verdict.variant["time_us"] > 500) == ("Ascend310P3", True)


@pytest.mark.parametrize(
    ("variant", "status"),
    [
        ({"schedule": {"split_k": 4}}, "holds"),
        ({"b": {"transposed": True}, "c": "float16"}, "holds"),
        ({"epilogue": ["relu"]}, "fails"),
        ({"bias": "float32"}, "fails"),
        ({"k": 512}, "error"),
    ],
)
def test_equal_outputs_of_scenarios(write, variant, status):
    assert check_claims(write(variant=variant, expect={"equal_outputs": True}))[0].status == status


@pytest.mark.parametrize(
    ("variant", "status", "text"),
    [
        ({}, "fails", '"mended": ["equal_outputs"]'),
        ({"factor": 3.0}, "known_miss", "output difference"),
        ({"wait": "forever"}, "fails", "deadlock"),
        ({"wait": "never"}, "fails", "race"),
        ({"wait": "never", "hazards": False, "factor": 3.0}, "known_miss", ""),
        ({"factor": 0}, "error", "kernels.py:21: ZeroDivisionError"),
        ({"facter": 2}, "error", "unexpected keyword argument 'facter'"),
        ({"kernel": "kernels.py:rum"}, "error", "did you mean run?"),
        ({"kernel": "absent.py:run"}, "error", "names no Python file"),
    ],
)
def test_kernels_and_what_a_known_miss_does_not_excuse(write, variant, status, text):
    sides = {"both": {"kernel": "kernels.py:run"}, "baseline": {}, "variant": variant}
    run = CliRunner().invoke(command, ["--json", str(write(**sides, expect={"equal_outputs": True}, known_miss="why"))])
    assert json.loads(run.stdout)["status"] == status
    assert text in run.stdout
    assert run.exit_code == {"fails": 1, "error": 2}.get(status, 0)


FAST, NO_COPIES = {"speedup": {"min": 50}}, {"moved_bytes": {"gm_to_l1": {"max_ratio": 0}}}


@pytest.mark.parametrize(
    ("expect", "known_miss", "status", "text"),
    [
        (FAST, {"speedup": "why"}, "known_miss", "speedup: why"),
        (FAST | NO_COPIES, {"speedup": "why"}, "fails", "moved_bytes.gm_to_l1 ratio is"),
        (FAST | NO_COPIES, {"speedup": "why", "moved_bytes.gm_to_l1": "how"}, "known_miss", "gm_to_l1: how"),
        (FAST | NO_COPIES, "a reason as 0.1.0 wrote it", "known_miss", "as 0.1.0 wrote it"),
        (FAST | {"time_us": {"min": 0.1}}, {"speedup": "why", "time_us": "how"}, "fails", "time_us holds now"),
        (CLAIM["expect"], "no longer", "fails", "speedup holds now; remove its known_miss"),
    ],
)
def test_a_known_miss_excuses_only_its_check_and_only_while_that_misses(write, expect, known_miss, status, text):
    verdicts = check_claims(write(expect=expect, known_miss=known_miss))
    assert {each.status for each in verdicts} == {status}
    assert text in repr(verdicts)


def test_a_known_miss_stands_while_one_case_needs_it(write):
    slow = {"extends": "A2", "launch_us": 1000}
    path = write(chips=[slow, "950"], expect={"time_us": {"max": 1000}}, known_miss={"time_us": "a slow launch"})
    assert [each.status for each in check_claims(path)] == ["known_miss", "holds"]
    assert [each.status for each in check_claims(path, chip="950")] == ["holds"]


@pytest.mark.parametrize(("argument", "status"), [(2, "holds"), (4, "fails")])
def test_whole_scripts_get_their_own_arguments_and_neighbours(write, tmp_path, argument, status):
    for folder, factor in (("old", 1), ("new", 2)):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "main.py").write_text(KERNELS)
        (tmp_path / folder / "neighbour.py").write_text(f"FACTOR = {factor}")
    baseline, variant = {"kernel": "old/main.py", "args": [4]}, {"kernel": "new/main.py", "args": [argument]}
    (verdict,) = check_claims(write(both={}, baseline=baseline, variant=variant, expect={"equal_outputs": True}))
    assert (verdict.status, verdict.speedup) == (status, 1)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"expects": {}}, "unknown key 'expects'; did you mean expect"),
        ({"expect": {"speedup": {"minimum": 1}}}, "unknown key 'minimum'"),
        ({"expect": {"moved_bytes": {"gm_to_l3": {"max": 1}}}}, "gm_to_l3"),
        ({"expect": {}}, "could never fail"),
        ({"expect": {"speedup": {}}}, "sets no limit"),
        ({"expect": {"mte2_us": {"min": 0}}}, "sets no limit"),
        ({"expect": {"speedup": {"min": 2, "max": 1}}}, "is empty"),
        ({"expect": {"speedup": {"min": float("nan")}}}, "not allowed"),
        ({"chips": []}, "nothing to check"),
        ({"chips": "A9"}, "unknown chip"),
        ({"parameters": {"k": []}}, "nothing to check"),
        ({"parameters": {key: list(range(100)) for key in "mnk"}}, "past the limit"),
        ({"known_miss": False}, "known_miss"),
        ({"known_miss": {}}, "it is empty"),
        ({"known_miss": {"speedup": " "}}, "it is empty"),
        ({"known_miss": {"sped_up": "why"}}, "no check 'sped_up'; did you mean speedup"),
        ({"format": 2}, "format"),
    ],
)
def test_a_bad_claim_is_refused_before_anything_runs(write, changes, message):
    with pytest.raises(sim.SimError, match=message):
        check_claims(write(**changes))


def test_loading_yaml_runs_no_code(tmp_path):
    path = tmp_path / "claim.yaml"
    path.write_text(f"name: !!python/object/apply:os.mkdir ['{tmp_path}/made']")
    with pytest.raises(sim.SimError, match="not valid YAML"):
        check_claims(path)
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("silicon", "band"), [(1.4, (1.2, 1.6)), (1.01, (0.99, 1.03)), (20, (15, 25)), (0.8, (0.7, 0.9))]
)
def test_the_range_that_follows_from_silicon(silicon, band):
    derived = Silicon(silicon, 1).band
    assert (derived.min, derived.max) == pytest.approx(band)


def test_the_table_the_status_and_junit_agree(write, tmp_path):
    name, too_much = "<script>=1+1[red]\x1b", {"speedup": {"min": 50}}
    claims = [
        CLAIM | {"name": name, "silicon": {"baseline_us": 30, "variant_us": 20}},
        CLAIM | {"name": "missed", "expect": too_much, "known_miss": "not modelled"},
        CLAIM | {"name": "held"},
    ]
    assert CliRunner().invoke(command, [str(write(*claims))]).exit_code == 0
    report = tmp_path / "claims.xml"
    run = CliRunner().invoke(command, [str(write(*claims, CLAIM | {"expect": too_much})), "--junit", str(report)])
    assert run.exit_code == 1
    for text in (name[:-1], "1.50x", "not modelled", "must be >= 50", "1 known to miss, 1 fail"):
        assert text in run.stdout
    assert "\x1b" not in run.stdout
    suite = ElementTree.parse(report).find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "skipped", "errors")] == ["4", "1", "1", "0"]
    assert suite[0].get("name").startswith(name[:-1])
    assert "must be >= 50" in suite[3].find("failure").get("message")
