"""Each difference between generations has its own name, and files from before those names keep their meaning."""

from pathlib import Path

import pytest
from msgspec.structs import replace

from ascend_sim import SimError, asc
from ascend_sim.hardware.catalog import load_chip
from lang.harness import POS, attempt

STORED = Path(__file__).parent / "stored"
A2, NEWEST = load_chip("A2"), load_chip("950")


def tensor(position, dtype=asc.float16):
    return asc.LocalTensor(dtype, position, 0, 1024)


def fixpipe(dtype, params, *config):
    asc.fixpipe(tensor(POS.A1, dtype), tensor(POS.CO1, asc.float32), params, *config)


def load(params, dtype=asc.float16):
    asc.load_data(tensor(POS.B2, dtype), tensor(POS.A1, dtype), params)


def copy_bias():
    asc.data_copy(tensor(POS.C2), tensor(POS.A1), asc.DataCopyParams(1, 1))


CALLS = {
    "bfloat16_vector": lambda: asc.add(*[tensor(POS.VECIN, asc.bfloat16)] * 3, 64),
    "load_2d_v2": lambda: load(asc.LoadData2DParamsV2(0, 0, 1, 1, 1, 1)),
    "load_3d_narrow_transpose": lambda: load(asc.LoadData3DParamsV2((0, 0, 0, 0), 1, 32, 32, 32, 32), asc.int8),
    "fixpipe_c310": lambda: fixpipe(asc.float16, asc.FixpipeParamsC310(16, 16, 16, 16, asc.QuantModes.F322F16)),
    "fixpipe_column_major": lambda: fixpipe(
        asc.float16,
        asc.FixpipeParamsV220(16, 16, 16, 16, asc.QuantModes.F322F16),
        asc.FixpipeConfig(asc.CO2Layout.COLUMN_MAJOR),
    ),
    "fixpipe_scaled_floats": lambda: fixpipe(
        asc.float16, asc.FixpipeParamsV220(16, 16, 16, 16, asc.QuantModes.QF322F16_PRE)
    ),
}


def allowed(chip):
    def codes(name):
        kind = "AIV_ONLY" if name == "bfloat16_vector" else "AIC_ONLY"
        return [each.code for each in attempt(CALLS[name], chip=chip, kernel_type=kind).findings]

    return {name for name in CALLS if "unsupported" not in codes(name)}


@pytest.mark.parametrize("feature", CALLS)
def test_a_feature_allows_its_own_call_and_no_other(feature):
    assert allowed({"extends": "A2", "features": [*A2.features, feature]}) == {feature}
    assert allowed({"extends": "950", "features": list(NEWEST.features - {feature})}) == CALLS.keys() - {feature}


@pytest.mark.parametrize(("features", "span"), [([], 64), (["half_size_table_copies"], 32)])
def test_a_feature_changes_the_bytes_that_a_copy_spans(features, span):
    result = attempt(copy_bias, chip={"extends": "A2", "features": features}, kernel_type="AIC_ONLY")
    assert result.program.streams[0].nodes[-1].dst.span_bytes == span


def test_a_retired_feature_may_still_be_named():
    chip = load_chip({"format": 2, "extends": "950", "features": ["unit_flag", "load_2d_ignores_dst_gap"]})
    assert chip.features == {"unit_flag"}


def test_a_layout_or_a_habit_brings_nothing_with_it():
    chip = load_chip({"extends": "A2", "l0a_layout": "nz", "library": {"tail_split": True}})
    assert chip == replace(A2, l0a_layout="nz", library=replace(A2.library, tail_split=True))
    assert not allowed(chip)


@pytest.mark.parametrize("family", ["950", "350", "310P"])
def test_a_whole_file_of_format_1_has_the_features_and_habits_of_its_chip(family):
    stored, built_in = load_chip(STORED / f"{family.lower()}_format_1.yaml"), load_chip(family)
    assert (stored.features, stored.library) == (built_in.features, built_in.library)
    assert stored.overflow_modes == built_in.overflow_modes


def test_changes_in_format_1_keep_their_meaning():
    newer = load_chip({"format": 1, "extends": "A2", "L0A_Layout": "NZ", "library": {"tailSplit": True}})
    older = load_chip({"format": 1, "extends": "950", "l0a_layout": "zz", "library": {"tail_split": False}})
    assert (allowed(newer), newer.library.stream_k, newer.library.grouped_order) == (CALLS.keys(), True, False)
    assert (allowed(older), older.library.stream_k, older.library.grouped_order) == (set(), False, True)
    assert A2.features < newer.features


def test_an_old_list_of_features_takes_away_only_what_it_could_name():
    assert allowed({"extends": "950", "features": ["unit_flag"]}) == CALLS.keys()
    assert load_chip({"format": 2, "extends": "950", "features": ["unit_flag"]}).features == {"unit_flag"}


@pytest.mark.parametrize("slip", [{"features": 3}, {"library": "fast"}, {"format": 3}, {"l0a_layout": ["nz"]}])
def test_a_malformed_old_file_is_refused_by_its_field(slip):
    with pytest.raises(SimError, match=f"chip.{next(iter(slip))}"):
        load_chip({"format": 1, "extends": "950"} | slip)
