"""Cutting attention into tasks and steps, and dealing the tasks to the cores."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from ascend_sim.hardware.units import FRACTAL_ROWS, ceil_div, round_down, round_up
from ascend_sim.operators.attention.schedule import Blocking, Stacking
from ascend_sim.operators.attention.shape import AttentionShape

MAX_RUN_KEYS, MAX_RUN_STEPS = 2048, 6


class RowRun(NamedTuple):
    """Rows that are evenly spaced in Q: heads of one token, or tokens of one head."""

    row: int
    rows: int
    token: int
    head: int
    along_heads: bool


class TaskRows(Struct, frozen=True, cache_hash=True):
    """A task's rows. They run along the longer of the two axes first, which takes the fewest copies."""

    tokens: int
    heads: int

    @property
    def count(self) -> int:
        return self.tokens * self.heads

    def runs(self, first: int, count: int) -> Iterator[RowRun]:
        """Of `count` rows from `first`. Their `row` counts from there."""
        along_heads, length, row = self.heads > self.tokens, max(self.heads, self.tokens), 0
        while row < count:
            outer, inner = divmod(first + row, length)
            token, head = (outer, inner) if along_heads else (inner, outer)
            yield RowRun(row, taken := min(length - inner, count - row), token, head, along_heads)
            row += taken


class KeyStep(Struct, frozen=True, cache_hash=True):
    """All that decides a step's instructions."""

    rows: TaskRows
    keys: int
    masked: bool
    first: bool = False
    last: bool = False
    partial: bool = False
    """It ends a part."""


class StepRun(NamedTuple):
    step: KeyStep
    steps: int
    key: int
    """Where it starts in its sequence."""


class QueryTask(Struct, frozen=True, gc=False):
    sequence: int
    token: int
    head: int
    """With `token`, its first row."""
    rows: TaskRows
    runs: tuple[StepRun, ...]
    keys: int
    part: int | None = None
    """Its number among all the launch's parts."""

    @property
    def scores(self) -> int:
        """As the cube pads them."""
        return round_up(self.rows.count, FRACTAL_ROWS) * self.keys


def block_rows(shape: AttentionShape, q_len: int, block_q: int, stacking: Stacking) -> TaskRows:
    """The rows of a whole task. `short` stacks only as many heads, in pairs, as the tokens leave room for."""
    room = block_q if stacking == "always" else max(1, round_down(block_q // q_len, 2))
    heads = min(shape.group, room)
    return TaskRows(min(q_len, block_q // heads), heads)


def count_tasks(shape: AttentionShape, block_q: int, stacking: Stacking) -> int:
    total = 0
    for q_len, sequences in Counter(shape.q_lens).items():
        rows = block_rows(shape, q_len, block_q, stacking)
        total += sequences * ceil_div(q_len, rows.tokens) * ceil_div(shape.group, rows.heads)
    return total * shape.kv_heads


@lru_cache(maxsize=4096)
def _step_runs(
    rows: TaskRows, start: int, masked_from: int, end: int, block_kv: int, partial: bool = False
) -> tuple[StepRun, ...]:
    """The steps over the keys from `start` to `end`. The masked keys have steps of their own."""
    found: list[StepRun] = []
    longest = min(MAX_RUN_STEPS, MAX_RUN_KEYS // block_kv)
    for low, high, masked in ((start, min(masked_from, end), False), (max(start, masked_from), end, True)):
        key = low
        while key < high:
            keys = min(block_kv, high - key)
            first, last = key == start, key + keys == end
            steps = 1 if first or last else max(1, min(longest, (min(high, end - 1) - key) // block_kv))
            found.append(StepRun(KeyStep(rows, keys, masked, first, last, last and partial), steps, key))
            key += steps * keys
    return tuple(found)


def _row_blocks(shape: AttentionShape, blocking: Blocking, sequence: int) -> Iterator[list[QueryTask]]:
    """For each block of a sequence's tokens, its tasks by head."""
    q_len, kv_len, tile = shape.q_lens[sequence], shape.kv_lens[sequence], blocking.key_tile
    whole, group = block_rows(shape, q_len, blocking.block_q, blocking.stack_heads), shape.group
    for token in range(0, q_len, whole.tokens):
        tokens = min(whole.tokens, q_len - token)
        all_see = kv_len - q_len + token + 1 if shape.causal else kv_len
        end = min(kv_len, round_up(all_see + tokens - 1, tile))
        masked_from = end if all_see == end else round_down(all_see, blocking.block_kv)
        stacks = [(head, TaskRows(tokens, min(whole.heads, group - head))) for head in range(0, group, whole.heads)]
        cut = [(head, rows, _step_runs(rows, 0, masked_from, end, blocking.block_kv)) for head, rows in stacks]
        yield [
            QueryTask(sequence, token, first + head, rows, runs, end)
            for first in range(0, shape.heads, group)
            for head, rows, runs in cut
        ]


def _tasks(shape: AttentionShape, blocking: Blocking) -> list[QueryTask]:
    """Round robin numbers them by head first. The others keep the tasks of one KV head together."""
    tasks: list[QueryTask] = []
    for sequence in range(len(shape.q_lens)):
        own = [task for block in _row_blocks(shape, blocking, sequence) for task in block]
        if blocking.dealing != "round_robin":
            axis = shape.group if blocking.stack_heads == "always" else 1
            own.sort(key=lambda task: task.head // axis)
        tasks += own
    return tasks


class DealtTasks(NamedTuple):
    by_core: list[list[QueryTask]]
    """For each cube core that has work."""
    merges: list[list[QueryTask]]
    """The parts of each task that was cut."""


def _in_ranges(tasks: list[QueryTask], cores: int, block_kv: int, split: bool) -> DealtTasks:
    """Each core takes an equal share of the scores. A task, or with `split` a step, goes where its middle lies."""
    by_core: list[list[QueryTask]] = [[] for _ in range(cores)]
    merges: list[list[QueryTask]] = []
    total, done, parts = sum(task.scores for task in tasks), 0, 0
    for task in tasks:
        starts = {(2 * done + task.scores) * cores // (2 * total): 0}
        if split and done * cores // total != (done + task.scores - 1) * cores // total:
            starts, per_key = {}, task.scores // task.keys
            for step, steps, first in task.runs:
                for key in range(first, first + steps * step.keys, step.keys):
                    starts.setdefault((2 * done + (2 * key + step.keys) * per_key) * cores // (2 * total), key)
        done += task.scores
        if len(starts) == 1:
            by_core[min(starts)].append(task)
            continue
        merges.append([])
        masked_from = next((each.key for each in task.runs if each.step.masked), task.keys)
        for (core, start), end in zip(starts.items(), [*list(starts.values())[1:], task.keys]):
            runs = _step_runs(task.rows, start, masked_from, end, block_kv, True)
            merges[-1].append(part := replace(task, runs=runs, keys=end - start, part=parts))
            by_core[core].append(part)
            parts += 1
    return DealtTasks([each for each in by_core if each], merges)


def deal(shape: AttentionShape, blocking: Blocking) -> DealtTasks:
    tasks, cores = _tasks(shape, blocking), blocking.used_core_num
    if blocking.dealing == "ranges":
        return _in_ranges(tasks, cores, blocking.block_kv, blocking.split_kv)
    by_core: list[list[QueryTask]] = [[] for _ in tasks[:cores]]
    for number, task in enumerate(tasks):
        wave, core = divmod(number, cores)
        by_core[cores - 1 - core if wave % 2 and blocking.dealing == "snake" else core].append(task)
    return DealtTasks(by_core, [])
