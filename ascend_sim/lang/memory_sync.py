"""Synchronisation of vector cores through global memory, in the vendor's own steps: store a count, and poll for it.

Each core has one 32 B slot of a workspace, of which the first int32 counts. On a cube core these calls do nothing.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import ParamSpec

from ascend_sim.hardware.dtypes import BLOCK_BYTES, INT32
from ascend_sim.hardware.units import Pipe, Space
from ascend_sim.lang.blocks import ascend_is_aiv, get_block_idx, get_block_num, get_task_ratio
from ascend_sim.lang.faults import fault
from ascend_sim.lang.matrices import compute, move
from ascend_sim.lang.polling import await_store, note_polling
from ascend_sim.lang.recorder import active, where
from ascend_sim.lang.sync import PipeID, order, pipe_barrier
from ascend_sim.lang.tensors import LocalTensor, Tensor
from ascend_sim.lang.values import clean_cache, read_values, write_bytes, write_value

__all__ = [
    "GroupBarrier", "ib_set", "ib_wait", "init_determine_compute_workspace", "notify_next_block", "wait_pre_block",
]  # fmt: skip

Arguments = ParamSpec("Arguments")
_SLOT = INT32.c0
_MAX_MEMBERS, _COUNTER_PITCH, _SECOND_COUNTER = 50, 128, 16
"""Of a GroupBarrier. The last two count int32s."""
_ZEROED = "check that every block makes its calls, and that the workspace starts as zeros"


def on_vector_cores(call: Callable[Arguments, None]) -> Callable[Arguments, None]:
    """A cube core passes over it."""

    @wraps(call)
    def guarded(*arguments: Arguments.args, **named: Arguments.kwargs) -> None:
        if ascend_is_aiv():
            call(*arguments, **named)

    return guarded


@contextmanager
def _drained(call: str, remote: Tensor, local: Tensor, slots: int) -> Iterator[None]:
    if (remote.space, local.space, remote.dtype, local.dtype) != (Space.GM, Space.UB, INT32, INT32):
        fault("dtype_mismatch", f"{call} takes two int32 workspaces, in global memory and in UB")
    if 0 < local.size_bytes < slots * BLOCK_BYTES:
        fault("out_of_bounds", f"{call} needs {slots * BLOCK_BYTES:,} B of UB, and is given {local.size_bytes:,}")
    note_polling(where())
    pipe_barrier(PipeID.PIPE_ALL)
    yield
    pipe_barrier(PipeID.PIPE_ALL)


def _load(remote: Tensor, local: Tensor, slots: int) -> list[int]:
    move(local.nd(1, slots * _SLOT), remote.nd(1, slots * _SLOT))
    order(Pipe.MTE2, Pipe.SCALAR)
    return read_values(local.nd(slots, 1, _SLOT), "synchronising through memory", "pointer", may_poll=False)


def _store(remote: Tensor, local: Tensor, count: int) -> None:
    write_value(local.nd(1, 1), count, "pointer")
    order(Pipe.SCALAR, Pipe.MTE3)
    move(remote.nd(1, _SLOT), local.nd(1, _SLOT))
    order(Pipe.MTE3, Pipe.MTE2)


def _poll(call: str, remote: Tensor, local: Tensor, slots: int, done: Callable[[list[int]], bool]) -> None:
    while not done(counts := _load(remote, local, slots)):
        await_store(remote.nd(1, slots * _SLOT), f"in {call}, whose workspace holds {counts}; {_ZEROED}")


@on_vector_cores
def soft_sync_all(gm_workspace: Tensor, ub_workspace: Tensor, used_cores: int = 0, is_aiv_only: bool = True) -> None:
    """A barrier over the first `used_cores` blocks, or all. `gm_workspace` starts as zeros."""
    ratio, launched = get_task_ratio(), get_block_num()
    cores = used_cores or (launched if is_aiv_only else launched * ratio)
    if not 0 < cores <= launched * ratio:
        fault("out_of_range", f"sync_all over {cores} used_cores; the launch has {launched * ratio}")
    index = get_block_idx() // ratio if is_aiv_only else get_block_idx()
    remote, local = gm_workspace[index * _SLOT], ub_workspace[index * _SLOT]

    def all_arrived(counts: list[int]) -> bool:
        # Each core may zero the whole workspace itself, and so wipe out the first count of a quicker one.
        if count == 1 and index < cores and counts[index] != 1:
            _store(remote, local, 1)
            counts[index] = 1
        return sum(counts) >= cores * count

    with _drained("sync_all", gm_workspace, ub_workspace, cores):
        _store(remote, local, count := _load(remote, local, 1)[0] + 1)
        _poll("sync_all", gm_workspace, ub_workspace, cores, all_arrived)


def _flip(call: str, remote: Tensor, local: Tensor, block: int, event: int, is_aiv_only: bool, to: int) -> None:
    slot = remote[(get_block_num() * (1 if is_aiv_only else 2) * event + block) * _SLOT]
    with _drained(call, remote, local, 1):
        _poll(call, slot, local, 1, lambda counts: counts == [1 - to])
        _store(slot, local, to)


@on_vector_cores
def ib_set(gm_workspace: Tensor, ub_workspace: Tensor, block_idx: int, event_id: int, is_aiv_only: bool = True) -> None:
    """Raise the flag of a block and an event, once it is down. `gm_workspace` starts as zeros."""
    _flip("ib_set", gm_workspace, ub_workspace, block_idx, event_id, is_aiv_only, to=1)


@on_vector_cores
def ib_wait(
    gm_workspace: Tensor, ub_workspace: Tensor, block_idx: int, event_id: int, is_aiv_only: bool = True
) -> None:
    """Wait until the flag of a block and an event is raised, and take it down."""
    _flip("ib_wait", gm_workspace, ub_workspace, block_idx, event_id, is_aiv_only, to=0)


def _spread(remote: Tensor, local: Tensor, slots: int, count: int) -> None:
    compute("duplicate", local.nd(1, slots * _SLOT), scalar=count)
    order(Pipe.VECTOR, Pipe.MTE3)
    move(remote.nd(1, slots * _SLOT), local.nd(1, slots * _SLOT))


def _round(local: Tensor) -> int:
    """Kept in UB, after the blocks' slots."""
    number: int = read_values(local[get_block_num() * _SLOT].nd(1, 1), "wait_pre_block", may_poll=False)[0]
    return number


@on_vector_cores
def init_determine_compute_workspace(gm_workspace: Tensor, ub_workspace: Tensor) -> None:
    """Prepare for `wait_pre_block`. `ub_workspace` has a slot for each block and one more, and is kept for these."""
    blocks = get_block_num()
    with _drained("init_determine_compute_workspace", gm_workspace, ub_workspace, blocks + 1):
        if get_block_idx() == 0:
            _spread(gm_workspace, ub_workspace, blocks, 0)
        write_value(ub_workspace[blocks * _SLOT].nd(1, 1), 1)


@on_vector_cores
def wait_pre_block(gm_workspace: Tensor, ub_workspace: Tensor) -> None:
    """Wait until the block before this one has called `notify_next_block`. Block 0 follows the last of a round."""
    index, blocks = get_block_idx(), get_block_num()
    with _drained("wait_pre_block", gm_workspace, ub_workspace, blocks + 1):
        turn = [_round(ub_workspace)] * index + [0] * (blocks - index)
        _poll("wait_pre_block", gm_workspace, ub_workspace, blocks, turn.__eq__)


@on_vector_cores
def notify_next_block(gm_workspace: Tensor, ub_workspace: Tensor) -> None:
    """Let the next block past `wait_pre_block`, once this one's work so far has finished."""
    index, blocks = get_block_idx(), get_block_num()
    with _drained("notify_next_block", gm_workspace, ub_workspace, blocks + 1):
        number = _round(ub_workspace)
        if index + 1 == blocks:
            _spread(gm_workspace, ub_workspace, blocks, 0)
        else:
            _spread(gm_workspace[index * _SLOT], ub_workspace[index * _SLOT], 1, number)
        write_value(ub_workspace[blocks * _SLOT].nd(1, 1), number + 1)


class GroupBarrier:
    """`wait_size` cores wait for the stores of `arrive_size` others, round after round.

    The workspace starts as zeros, and has 512 B for each member of the larger group. The top 1,600 B of UB are its own.
    """

    def __init__(self, group_workspace: Tensor, arrive_size: int, wait_size: int) -> None:
        most = min(_MAX_MEMBERS, get_block_num() * get_task_ratio())
        self._arrivals = group_workspace.reinterpret_cast(INT32)
        self._releases = self._arrivals[_SECOND_COUNTER]
        self._arrive_size, self._wait_size, self._members = arrive_size, wait_size, max(arrive_size, wait_size)
        self._round, self._has_arrived = 1, False
        self._ones = LocalTensor(INT32, Space.UB, active().chip.ub_bytes - _MAX_MEMBERS * BLOCK_BYTES)
        if ascend_is_aiv():
            if not (0 < arrive_size <= most and 0 < wait_size <= most):
                fault("out_of_range", f"a GroupBarrier of {arrive_size} and {wait_size} cores; use 1 to {most}")
            one = (1).to_bytes(BLOCK_BYTES, "little")
            write_bytes(self._ones.nd(1, self._members * _SLOT), one * self._members, "pointer")

    @on_vector_cores
    def arrive(self, arrive_index: int) -> None:
        """Report this core's stores so far, once the waiters have passed the round before."""
        if self._round > 1:
            self._await(self._releases[arrive_index * _COUNTER_PITCH], (self._round - 1) * self._wait_size)
        self._count(self._arrivals)
        self._round, self._has_arrived = self._round + 1, True

    @on_vector_cores
    def wait(self, wait_index: int) -> None:
        """Hold Scalar until all have arrived."""
        self._await(self._arrivals[wait_index * _COUNTER_PITCH], (self._round - self._has_arrived) * self._arrive_size)
        self._count(self._releases)
        self._round, self._has_arrived = self._round + (not self._has_arrived), False

    def get_workspace_len(self) -> int:
        """In bytes."""
        return INT32.bytes_of(self._members * _COUNTER_PITCH)

    def _count(self, counters: Tensor) -> None:
        note_polling(where())
        order(Pipe.SCALAR, Pipe.MTE3)
        move(counters.nd(self._members, _SLOT, _COUNTER_PITCH), self._ones.nd(self._members, _SLOT), atomic="add")
        active().atomic = None

    def _await(self, counter: Tensor, count: int) -> None:
        note_polling(where())
        view = counter.nd(1, 1)
        while True:
            clean_cache(view)
            if (found := read_values(view, "GroupBarrier", "pointer", may_poll=False)[0]) >= count:
                return
            await_store(view, f"at a GroupBarrier, which has counted {found} of {count}; {_ZEROED}")
