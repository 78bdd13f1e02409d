"""Claims about one kernel, and outputs whose agreeing says nothing."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml

import ascend_sim as sim
from ascend_sim.studies.programs.outputs import output_error

HERE = Path(__file__).parent
RUN = {"kernel": "scale.py:run"}
X = np.random.default_rng(0).standard_normal(1024, np.float32)


@pytest.fixture
def judged(tmp_path):
    shutil.copy(HERE / "scale.py", tmp_path)

    def judged(**claim):
        (tmp_path / "claim.yaml").write_text(yaml.safe_dump({"name": "claim", **claim}))
        (row,) = (verdicts := sim.check_claims(tmp_path / "claim.yaml")).rows
        return row["status"], row["why"], verdicts

    return judged


def test_one_kernel_is_held_to_a_budget(judged):
    status, _, (verdict,) = judged(variant=RUN, expect={"time_us": {"max": 1e4}})
    assert (status, verdict.speedup, verdict.baseline) == ("holds", None, {})
    time_us = verdict.variant["time_us"]
    status, why, verdicts = judged(variant=RUN, expect={"time_us": {"max": time_us * 0.99999}})
    assert status == "fails" and f"{time_us:.7g}" in why and f"{time_us:.2f} us" in repr(verdicts)


def test_a_kernel_that_fails_its_own_check_is_within_no_budget(judged):
    status, why, _ = judged(variant=RUN | {"count": 512}, expect={"time_us": {"max": 1e4}}, known_miss="no excuse")
    assert status == "fails" and "AssertionError: assert not checked" in why


@pytest.mark.parametrize("expect", [{"speedup": {"min": 1}}, {"equal_outputs": True}, {"time_us": {"max_ratio": 1}}])
def test_a_comparison_needs_a_baseline(judged, expect):
    with pytest.raises(sim.SimError, match="compares with a baseline, and there is none"):
        judged(variant=RUN, expect=expect)


@pytest.mark.parametrize(
    ("reference", "seed", "status", "text"),
    [
        ({"reference_output": "y.npy"}, 0, "holds", ""),
        ({"reference_output": "y.npy"}, 1, "fails", "difference from the reference"),
        ({"reference_output": "y.bin", "output_dtype": "fp32"}, 0, "holds", ""),
        ({"reference_output": "y.bin"}, 0, "error", "add output_dtype"),
        ({"reference_output": "scale.py:expected"}, 1, "holds", ""),
        ({"reference_output": "scale.py"}, 0, "error", "write FILE.py:FUNCTION"),
        ({"reference_output": "absent.npy"}, 0, "error", "No such file"),
        ({"reference_output": "objects.npy"}, 0, "error", "not an array of numbers"),
    ],
)
def test_a_reference_output(judged, tmp_path, reference, seed, status, text):
    np.save(tmp_path / "y.npy", 2 * X)
    np.save(tmp_path / "objects.npy", np.array([{}]))
    (2 * X).tofile(tmp_path / "y.bin")
    found, why, _ = judged(variant=RUN | {"seed": seed, "tile": 512}, expect=reference)
    assert found == status and text in why


@pytest.mark.parametrize(
    ("keys", "text"),
    [
        ({"count": 0}, "no kernel stores anything"),
        ({"gives": "x"}, "no kernel stores to the output"),
        ({"gives": "zeros"}, "as blank as"),
        ({"count": 512}, "512 of the output's 1,024 elements, the first at [512]"),
        ({"count": 512, "gives": "copy"}, "the first at [512]"),
        ({"count": 512, "gives": "backwards"}, "the first at [0]"),
        ({"count": 512, "gives": "both"}, "the first at [512]"),
        ({"count": 512, "gives": "part"}, ""),
        ({"count": 512, "gives": "in place"}, ""),
    ],
)
def test_outputs_that_nothing_wrote_are_not_equal(judged, keys, text):
    both = RUN | {"checked": False} | keys
    status, why, _ = judged(both=both, variant={"tile": 256}, expect={"equal_outputs": True})
    assert status == ("fails" if text else "holds") and text in why


@pytest.mark.parametrize("mask", [-1e4, -65504, -1e9, -1e30, -np.inf])
@pytest.mark.parametrize("masked", [1, 32, 63])
@pytest.mark.parametrize("added", [False, True])
def test_a_mask_hides_no_error_and_makes_none(mask, masked, added):
    scores = X[:64].copy()
    scores[:masked] = mask + (scores[:masked] if added else 0)
    wrong = scores.copy()
    wrong[-1] += 0.01
    error, allowed = output_error(scores, np.where(np.isinf(scores), scores, np.nextafter(scores, 0)))
    assert 0 < error <= allowed < output_error(scores, wrong)[0]


@pytest.mark.parametrize("scale", [1e-6, 1, 1e3, 1e5, 1e12])
def test_plain_data_is_measured_against_its_largest_element(scale):
    values = np.append(X * np.float32(scale), np.float32(0))
    nudged = values + np.abs(values).max() * np.float32(5e-6)
    assert output_error(values, nudged)[0] == pytest.approx(5e-6, rel=0.05)


def test_each_of_several_outputs_has_its_own_scale_and_integers_are_exact():
    assert output_error((X * 500, X / 500), (X * 500, X / 501))[0] > 1e-3
    assert output_error(np.array([2**60]), np.array([2**60 + 1]))[0] > 0


@pytest.mark.parametrize(
    ("keys", "status", "text"),
    [
        ({}, "holds", ""),
        ({"defines": {"TILE": 1000}}, "fails", "24 of the output's 1,024 elements"),
        ({"args": ["elsewhere.bin"]}, "error", "did not write"),
        ({"defines": {"TILE": 1000}, "args": []}, "fails", "status 1, after printing: the tail is wrong"),
    ],
)
def test_a_cpp_program_is_held_to_a_reference(judged, tmp_path, keys, status, text):
    for name in ("golden.bin", "y.bin"):
        np.arange(0, 2048, 2, dtype=np.int32).tofile(tmp_path / name)
    variant = {"kernel": str(HERE / "scale.asc"), "args": ["y.bin"], "output": "y.bin"} | keys
    found, why, _ = judged(variant=variant, expect={"reference_output": "golden.bin", "output_dtype": "int32"})
    assert found == status and text in why
