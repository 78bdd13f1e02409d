"""Random numbers from a counter, by Philox-4x32 (Salmon et al., "Parallel random numbers: as easy as 1, 2, 3")."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from ascend_sim.adv import steps as v
from ascend_sim.adv.arguments import CallTensors, demand, need_registers, sequence
from ascend_sim.adv.maths import xor_steps
from ascend_sim.adv.scratch import Scratch
from ascend_sim.hardware.dtypes import FLOAT32, INT32, UINT32
from ascend_sim.hardware.units import ceil_div
from ascend_sim.isa.view import View
from ascend_sim.lang.tensors import Tensor

__all__ = ["PhiloxRandomParams", "philox_random"]

_MULTIPLIERS, _KEY_STEPS = (0xD2511F53, 0xCD9E8D57), (0x9E3779B9, 0xBB67AE85)
_WORDS, _WORD = 4, 1 << 32
_MANTISSA, _ONE = 0x007FFFFF, 0x3F800000


class PhiloxRandomParams(Struct):
    """`row` rows of `column` numbers, which lie `stride` apart in the sequence and follow each other in UB."""

    stride: int = 0
    row: int = 0
    column: int = 0


def _count(words: Sequence[View], counter: int, first: int, params: PhiloxRandomParams, t: View) -> None:
    """The counters of the call's draws from number `first` on. A draw gives four numbers."""
    draws, skipped = ceil_div(params.column, _WORDS), (params.stride - params.column) // _WORDS
    starts = [0, *range(-first % draws or draws, t.cols, draws)] if skipped else [0]
    for start, end in zip(starts, [*starts[1:], t.cols], strict=True):
        offset = first + start + (first + start) // draws * skipped
        v.single("count_up", replace(v.columns_of(words[0], start, end - start), dtype=INT32), scalar=offset)
    v.fill(t, counter % _WORD)
    v.add(words[0], words[0], t)
    carries = v.compare(t, words[0], "lt", counter % _WORD)
    for index in range(1, _WORDS):
        v.fill(words[index], ((counter + _WORD) >> 32 * index) % _WORD)
        v.select(words[index], carries, words[index], (counter >> 32 * index) % _WORD)


def _round(words: Sequence[View], keys: Sequence[int], high: View, mixed: View, t: View) -> list[View]:
    """In place. The words come back in their new order."""
    for factor, multiplier, other, key in zip(words[::2], _MULTIPLIERS, words[::-2], keys[::-1], strict=True):
        v.fill(t, multiplier)
        v.step("mul_high", high, factor, t)
        v.mul(factor, factor, t)
        xor_steps(mixed, high, other, t)
        v.fill(high, key)
        xor_steps(other, mixed, high, t)
    return [*words[1:], words[0]]


@sequence
def philox_random(
    dst: Tensor, key: Sequence[int], counter: Sequence[int], params: PhiloxRandomParams | int, rounds: int = 7
) -> None:
    """Uniform 32-bit integers, or floats from 0 to 1. `key` has two words and `counter` four, the lowest first.

    `params` may be a count.
    """
    need_registers("philox_random")
    demand(rounds in (7, 10), f"rounds of philox_random is {rounds}; it has to be 7 or 10")
    demand((len(key), len(counter)) == (2, _WORDS), "philox_random takes a key of two words and a counter of four")
    if isinstance(params, PhiloxRandomParams):
        whole = not (params.column % _WORDS or params.stride % _WORDS) and params.stride >= params.column
        demand(whole, f"philox_random is given {params}; column and stride are multiples of 4, and stride the larger")
    else:
        params = PhiloxRandomParams(params, 1, params)
    count, start = params.row * params.column, sum(word << 32 * index for index, word in enumerate(counter))
    result = CallTensors("philox_random").matrix("dst", dst, (UINT32, INT32, FLOAT32), 1, count)
    tiles = Scratch("philox_random", None).tiles(1, ceil_div(count, _WORDS), *[UINT32] * 7)
    for (_, first, _, draws), (*words, high, mixed, t) in tiles:
        _count(words, start, first, params, t)
        for number in range(rounds):
            keys = [(word + number * step) % _WORD for word, step in zip(key, _KEY_STEPS, strict=True)]
            words = _round(words, keys, high, mixed, t)
        for at, word in enumerate(words, first * _WORDS):
            if dst.dtype is FLOAT32:
                for op, bits in (("bitwise_and", _MANTISSA), ("bitwise_or", _ONE)):
                    v.fill(t, bits)
                    v.step(op, word, word, t)
            length = min(draws, ceil_div(count - at, _WORDS))
            v.pack(dst.reinterpret_cast(UINT32)[at].view(1, length, 0, 1, _WORDS), v.columns_of(word, 0, length))
    if dst.dtype is FLOAT32:
        v.add(result, result, -1)
