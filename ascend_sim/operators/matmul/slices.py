"""Recording the slices of K that one core works through. They soon repeat, and then differ only in their addresses."""

from collections.abc import Callable, Hashable
from itertools import takewhile
from operator import sub
from typing import cast

from msgspec.structs import replace

from ascend_sim.isa.program import Body, Call
from ascend_sim.lang.recorder import active
from ascend_sim.matmul.orders import Block
from ascend_sim.matmul.tiles import Tile


class SliceRecorder:
    """One for a launch, so that all its cores and blocks share the bodies of equal slices."""

    def __init__(self) -> None:
        self._bodies: dict[Hashable, Body] = {}

    def record(
        self,
        blocks: list[Block],
        tiles_of: Callable[[Block], list[Tile]],
        write: Callable[[list[Tile], Tile | None], None],
    ) -> None:
        """`write` records some tiles as one call each, given the tile that comes after them."""
        nodes = active().nodes
        slices: list[list[Call]] = []
        done, tiles = 0, tiles_of(blocks[0])
        while tiles:
            block, start = blocks[done], len(nodes)
            done += 1
            upcoming = tiles_of(blocks[done]) if done < len(blocks) else []
            write(tiles, upcoming[0] if upcoming else None)
            slices = [*slices, cast(list[Call], nodes[start:])] if block.continues else []
            # A tile's body follows from the state of every buffer, so meeting one again closes a cycle.
            openings = [calls[0].body for calls in slices]
            if slices and (first := openings.index(openings[-1])) < len(slices) - 1:
                cycle = slices[first + 1 :]
                # The last slice of this length is recorded too, as it may preload a tile of another shape.
                rounds = (_slices_like(block, blocks[done:]) - 1) // len(cycle)
                if rounds > 0:
                    strides = tuple(map(sub, slices[-1][0].offsets, slices[first][0].offsets))
                    calls = [self._as_one_call(each) for each in cycle]
                    nodes += (_advanced(call, strides, times + 1) for times in range(rounds) for call in calls)
                    done += rounds * len(cycle)
                    upcoming = tiles_of(blocks[done])
                slices = []
            tiles = upcoming

    def _as_one_call(self, calls: list[Call]) -> Call:
        origins = calls[0].offsets
        key = tuple((call.body, tuple(map(sub, call.offsets, origins))) for call in calls)
        if key not in self._bodies:
            parents = tuple(range(len(origins)))
            self._bodies[key] = Body(
                [replace(call, parents=parents, offsets=offsets) for call, (_, offsets) in zip(calls, key)]
            )
        return replace(calls[0], body=self._bodies[key])


def _slices_like(block: Block, later: list[Block]) -> int:
    return len(list(takewhile(lambda each: each.continues and each.k == block.k, later)))


def _advanced(call: Call, strides: tuple[int, ...], times: int) -> Call:
    return replace(call, offsets=tuple(offset + times * stride for offset, stride in zip(call.offsets, strides)))
