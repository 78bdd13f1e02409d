import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascend_sim import SimError, api
from ascend_sim.hardware.units import Space
from strategies import seeded, sizes, up

PAIRS = [(a, b) for pair in (("mxfp4_e2m1", "mxfp4_e1m2"), ("mxfp8_e4m3", "mxfp8_e5m2")) for a in pair for b in pair]
SAMPLE = {"chip": "950", "m": 256, "n": 512, "k": 1024, "a": "mxfp4", "b": {"transposed": True}}
TILES = {
    "l1_tile": [256, 256, 448],
    "l0_tile": [256, 256, 128],
    "l1_scale_factor_k": 16,
    "l1a_stages": 2,
    "l1b_stages": 2,
}


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape)


def values_of(data, scales, dtype, k_rows):
    """Outer x K, with each scale found by its published byte offset."""
    values = (data & 7) / 4 * np.where(data & 8, -1, 1) if dtype == "mxfp4_e1m2" else data.astype(np.float64)
    values = values.T if k_rows else values
    outer, k = values.shape
    i, j = np.arange(outer)[:, None], np.arange(k) // 32
    offsets = j // 2 * 2 * outer + 2 * i + j % 2 if k_rows else i * 2 * -(-k // 64) + j
    return values * 2.0 ** (scales.view(np.uint8).ravel()[offsets].astype(int) - 127)


@seeded(40)
@given(
    st.sampled_from(["350", "950"]),
    st.sampled_from(PAIRS),
    sizes(80),
    sizes(80),
    sizes(400),
    st.booleans(),
    st.booleans(),
)
def test_mx_matches_the_product_of_the_dequantised_inputs(chip, types, m, n, k, transpose_a, transpose_b):
    stored, values = [], []
    for dtype, outer, k_rows in zip(types, (m, n), (transpose_a, not transpose_b)):
        floats = normal(up(outer, 2), up(k, 2)) * 2.0 ** (np.arange(up(k, 2)) // 32 % 3)
        stored.append(api.quantize_mx(floats.T if k_rows else floats, dtype, axis=0 if k_rows else 1))
        values.append(values_of(*stored[-1], dtype, k_rows))
        assert np.abs(values[-1] - floats).max() <= np.abs(floats).max() / 4
        np.testing.assert_array_equal(
            api.dequantize_mx(*stored[-1], dtype, int(not k_rows)), values[-1].T if k_rows else values[-1]
        )
    (a, a_scale), (b, b_scale) = stored
    keys = {"a": types[0], "b": types[1], "transpose_a": transpose_a, "transpose_b": transpose_b}
    result = api.matmul(a, b, a_scale=a_scale, b_scale=b_scale, chip=chip, **keys)
    np.testing.assert_allclose(result.output, values[0] @ values[1].T, rtol=1e-5, atol=1e-3)


def test_the_quantisers_worked_values():
    block = np.zeros((1, 96))
    block[0, :3] = 13, 7, -7
    data, scales = api.quantize_mx(block)
    assert data[0, :3].tolist() == [6, 3, -3]
    assert scales.view(np.uint8).tolist() == [[[128, 127], [127, 127]]]
    assert api.dequantize_mx(data, scales)[0, 0] == 12


@pytest.mark.parametrize(("k", "given_shape", "pairs"), [(4304, (32, 67, 2), 68), (352, (32, 11), 6)])
def test_scales_come_in_whole_pairs_and_the_pad_changes_nothing(k, given_shape, pairs):
    (a, a_scale), (b, b_scale) = api.quantize_mx(normal(16, k)), api.quantize_mx(normal(32, k))

    def multiply(scales, chip="350"):
        return api.matmul(a, b, transpose_b=True, a_scale=a_scale, b_scale=scales, chip=chip).output

    with pytest.raises(SimError, match=rf"needs \(32, {pairs}, 2\)"):
        multiply(np.full(given_shape, 127, np.uint8))
    padded = b_scale.view(np.uint8).copy()
    padded[:, -1, 1] = 0
    np.testing.assert_array_equal(multiply(padded), multiply(b_scale))
    with pytest.raises(SimError, match="not supported on Ascend910B"):
        multiply(b_scale, "A2")


def test_the_cube_pays_for_k_rounded_up_to_64():
    times = [api.run(SAMPLE | {"k": k, "schedule": TILES}).cube_us for k in (64, 96, 128)]
    assert times[0] < times[1] == times[2]


@pytest.mark.parametrize(
    ("keys", "policy", "message"),
    [
        ({}, {"l1_tile": [256, 256, 576]}, "589,824"),
        ({"a": "mxfp8"}, {}, "688,128"),
        ({"bias": "float32"}, {"l1_tile": [256, 256, 512]}, "525,312"),
        ({}, {"L0C_STAGES": 2, "ENABLE_UNIT_FLAG": True}, "UNIT_FLAG"),
        ({}, {"L0C_STAGES": 2}, "L0C"),
        ({}, {"l1_tile": [256, 256, 480]}, "multiple of 64"),
        ({}, {"scale_k": 448}, "disagrees with l1_scale_factor_k"),
    ],
)
def test_the_mmad_mx_policy_keeps_its_constraints(keys, policy, message):
    with pytest.raises(SimError, match=message):
        api.run(SAMPLE | keys | {"schedule": TILES | policy})


def test_the_policy_has_catlass_names_and_defaults():
    policy = {"ArchTag": "Arch::Ascend950"} | {key: TILES[key] for key in ("l1_tile", "l0_tile")}
    named = api.run(SAMPLE | {"b": {"layout": "ColumnMajor"}, "c": {"layout": "RowMajor"}, "schedule": policy})
    assert named.schedule["scale_k"] == 16 * 448
    assert named.cycles == api.run(SAMPLE | {"schedule": TILES}).cycles


def test_the_policy_may_fill_l1_and_residency_saves_copies():
    assert api.run(SAMPLE | {"schedule": TILES | {"l1_tile": [256, 256, 512]}}, check=True).check.passed
    wide = SAMPLE | {"n": 256 * 64, "k": 768}
    plain, resident = (api.run(wide | {"schedule": TILES | {"ENABLE_L1_RESIDENT": on}}) for on in (False, True))
    saved = plain.moved[Space.GM, Space.L1].size_bytes - resident.moved[Space.GM, Space.L1].size_bytes
    assert saved == 32 * 256 * 768 // 2


def test_speed_and_error_come_together():
    found = api.compare_mx(normal(64, 2048), normal(512, 2048), transpose_b=True)
    assert found.speedup > 1
    assert found.bfloat16_error < 0.005 < 0.1 < found.mx_error < 0.2
    assert "the speed of bfloat16" in str(found)
