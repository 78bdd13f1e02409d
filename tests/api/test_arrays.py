"""Arrays as callers really hold them, and arguments that would otherwise be ignored."""

import numpy as np
import pytest

import ascend_sim as sim

RNG = np.random.default_rng(0)
A, B = RNG.integers(-4, 5, (33, 70)), RNG.integers(-4, 5, (2, 70, 48))
HALF_A, HALF_B = A.astype("float16"), B[0].astype("float16")
BYTES = A.astype("int8"), B[0].astype("int8")


def read_only(array):
    return np.broadcast_to(array, array.shape)


def strided(array):
    return np.repeat(array, 2, -1)[..., ::2]


def big_endian(array):
    return array.astype(array.dtype.newbyteorder(">"))


@pytest.mark.parametrize("held", [np.asfortranarray, read_only, strided, big_endian])
def test_how_an_array_is_held_does_not_change_the_product(held):
    a, b = held(HALF_A), held(B.astype("float16"))
    np.testing.assert_array_equal(sim.matmul(a, b[0]).output, A @ B[0])
    np.testing.assert_array_equal(sim.batch_matmul(a, b).output, A @ B)
    grouped = sim.grouped_matmul(a, b, group_list=held(np.array([10, 23])), group_list_type=np.int64(1))
    np.testing.assert_array_equal(grouped.output, np.concatenate([A[:10] @ B[0], A[10:] @ B[1]]))
    scaled = sim.matmul(*BYTES, out_dtype="float16", scale=held(sim.quant_words(np.full(48, 0.5))))
    np.testing.assert_array_equal(scaled.output, A @ B[0] / 2)


@pytest.mark.parametrize(
    ("arrays", "keywords", "message"),
    [
        ((HALF_A, HALF_B), {"initial_c": np.ones((33, 48), "float32")}, "add atomic: add"),
        (BYTES, {"out_dtype": "float16", "scale": 0.5, "offset": 3}, "only an int8 C"),
        ((HALF_A, HALF_A), {"transpose_b": True, "b": {"transposed": False}}, "keep one"),
        ((HALF_A, HALF_B), {"m": 16}, "follows from the call"),
        ((np.ma.masked_less(HALF_A, 0), HALF_B), {}, "mask would be ignored"),
        ((np.zeros((33, 70), "i1,i1"), HALF_B), {"dtype": "float16"}, "not a type of real numbers"),
        ((np.full((33, 70), np.inf), HALF_B), {"dtype": "int8"}, "do not all fit int8"),
        ((np.full((33, 70), np.inf), HALF_B), {"dtype": "e4m3", "chip": "350"}, "do not all fit float8_e4m3fn"),
        ((HALF_A[:0], HALF_B), {}, "m: 0"),
    ],
)
def test_what_would_be_ignored_or_misread_is_refused(arrays, keywords, message):
    with pytest.raises(sim.SimError, match=message):
        sim.matmul(*arrays, **keywords)


@pytest.mark.parametrize(("keywords", "message"), [({"groups": [23, 10]}, "follows"), ({"y": [[[0.0]]]}, "in place")])
def test_a_grouped_call_takes_its_groups_from_the_group_list_and_writes_only_arrays(keywords, message):
    with pytest.raises(sim.SimError, match=message):
        sim.grouped_matmul(HALF_A, B.astype("float16"), group_list=[10, 33], **keywords)


def test_a_callers_arrays_are_left_as_they_were():
    a, old = np.ones((16, 16), "float16"), np.full((16, 16), 3, "float32")
    result = sim.matmul(a, a, atomic="add", initial_c=old)
    assert (result.output == 19).all() and (old == 3).all() and (a == 1).all()
