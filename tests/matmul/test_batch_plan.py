import pytest

from ascend_sim.matmul.batch import BatchAxes, one_round, pairs, several_rounds


@pytest.mark.parametrize(("layout", "first", "second"), [("BSNGD", 26, 48), ("SBNGD", 42, 16), ("BNGS1S2", 30, 48)])
def test_element_offsets(layout, first, second):
    axes = BatchAxes(b=2, s=3, n=2, g=2, d=4)

    def offset(b, s, n, g, d):
        return axes.start(layout, (b * 2 + n) * 2 + g) + s * axes.pitch(layout) + d

    assert (offset(0, 1, 1, 0, 2), offset(1, 0, 0, 0, 0)) == (first, second)


@pytest.mark.parametrize(
    ("count", "small", "large", "used"),
    [
        (2, None, None, [0, 0, 0, 1, 1, 1]),
        (2, (1, 2, 1), (1, 2, 3), [0, 0, 0, 1, 1, 1]),
        (3, (1, 1, 3), (1, 2, 3), [0, 1, 2, 0, 1, 2]),
        (2, (1, 2, 1), (3, 2, 1), [0, 1, 0, 1, 0, 1]),
    ],
)
def test_broadcast_in_normal_and_along_g_n_and_b(count, small, large, used):
    axes = small and tuple(BatchAxes(b, 16, n, g, 16) for b, n, g in (small, large))
    assert pairs(count, 6, axes) == list(zip(used, range(6)))
    assert pairs(6, count, axes and axes[::-1]) == list(zip(range(6), used))


def lengths(rounds):
    return [[len(part) for part in parts] for parts in rounds]


def test_only_an_even_batch_num_is_halved():
    assert (lengths(one_round(6, 6)), lengths(one_round(4, 5))) == ([[3, 3]], [[4]])


@pytest.mark.parametrize(
    ("counts", "room", "expected"),
    [
        ((12, 12), 100, [[2, 2]] * 3),  # five units fit, and four divides twelve
        ((7, 7), 60, [[3], [3], [1]]),
        ((2, 6), 45, [[3], [3]]),
        ((1, 8), 45, [[1, 1]] * 4),  # no unit fits, so the eight are split too
    ],
)
def test_rounds_of_a_batch_larger_than_l1(counts, room, expected):
    assert lengths(several_rounds(counts, (10, 10), 0, room)) == expected
