from functools import partial

import numpy as np
import pytest

from adv.harness import adv, blank, run

pytestmark = pytest.mark.parametrize("chip", ["950"], indirect=True)
ONES = 0xFFFFFFFF


def drawn(counter, params, count, dtype=np.uint32, key=(1, 2), rounds=7):
    y = blank(count, dtype)
    run(partial(adv.philox_random, key=key, counter=counter, params=params, rounds=rounds), y)
    return y


@pytest.mark.parametrize(
    ("counter", "key", "expected"),
    [
        ((0, 0, 0, 0), (0, 0), (0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8)),
        ((ONES,) * 4, (ONES,) * 2, (0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD)),
        (
            (0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344),
            (0xA4093822, 0x299F31D0),
            (0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1),
        ),
    ],
)
def test_the_known_answers_of_random123(counter, key, expected):
    assert tuple(drawn(counter, 4, 4, key=key, rounds=10)) == expected


def test_a_count_a_stride_and_a_carry_all_take_from_one_sequence():
    start = (ONES - 5, ONES, 3, 0)
    whole = drawn(start, 96, 96)
    assert (drawn((0, 0, 4, 0), 7, 8) == [*whole[24:31], 7]).all()
    assert (drawn(start, adv.PhiloxRandomParams(32, 3, 8), 24) == whole.reshape(3, 32)[:, :8].ravel()).all()
    assert (drawn(start, 96, 96, np.float32) == whole % 2**23 / 2**23).all()
