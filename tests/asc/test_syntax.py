import traceback

import pytest

from ascend_sim import asc


class Tiles:
    def iterate(self, count=3):
        return range(count)


def test_with_iterate_is_a_loop_even_in_a_closure():
    scale = 10

    @asc.jit
    def helper(tiles, start=1, *, seen):
        with tiles.iterate() as count:
            seen.append(start + count * scale)
        with tiles.iterate(2):
            seen.append(None)
        return start, scale

    assert helper(Tiles(), seen=(seen := [])) == (1, 10)
    assert seen == [1, 11, 21, None, None]


def test_lines_are_kept():
    @asc.jit
    def helper(tiles):
        with tiles.iterate() as count:
            raise ValueError(count.ceildiv(2))

    with pytest.raises(ValueError) as caught:
        helper(Tiles())
    last = traceback.extract_tb(caught.tb)[-1]
    assert (last.filename, last.line) == (__file__, "raise ValueError(count.ceildiv(2))")


def test_run_time_integers_are_pyascs():
    @asc.jit
    def helper(n: int, scale: float, constant: asc.ConstExpr[int]):
        half = n
        half /= 2
        return (n + 1).ceildiv(3), asc.ceildiv(n, 7), half, -n / 2, scale / 2, constant / 2, n.cast(asc.float32)

    assert repr(helper(7, 7.0, 7)) == "(3, 1, 3, -3, 3.5, 3.5, 7.0)"
