"""Rolled loops. A body is recorded once, which is what lets timing skip its repeats."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import wraps
from numbers import Number
from typing import Any, TypeVar

from msgspec.structs import replace

from ascend_sim.hardware.units import Space
from ascend_sim.isa.location import as_chain
from ascend_sim.isa.program import Body, Call, Repeat
from ascend_sim.lang.faults import fault
from ascend_sim.lang.recorder import CoreState, Template, active, where
from ascend_sim.lang.tensors import GlobalTensor, Tensor

Pointer = TypeVar("Pointer", bound=Tensor)
Kept = TypeVar("Kept")


def rebased(tensor: Pointer, base: int) -> Pointer:
    """`tensor` as the body being recorded sees it: the start of its base number `base`."""
    inner = tensor.shifted(-tensor.address)
    inner.size_bytes, inner.base, inner.scope = 0, base, active().scope
    return inner


def _bindings(tensors: Sequence[Tensor]) -> tuple[tuple[int, ...], tuple[int, ...]]:
    if any(tensor.space is not Space.GM for tensor in tensors):
        fault("invalid_loop", "only global tensors can move from round to round; take local ones from a queue")
    return (0, *(tensor.base for tensor in tensors)), (0, *(tensor.address for tensor in tensors))


def repeat(count: int, *moving: tuple[Pointer, int]) -> Iterator[list[Pointer]]:
    """`for a, b in repeat(n, (a, stride), (b, stride)):` runs its body n times, and records it once.

    Each tensor moves on by its stride, in elements. The body must leave every queue as it found it,
    so with two buffers it holds two rounds of work.
    """
    return _rounds(count, moving, first=True)


def _rounds(count: int, moving: Sequence[tuple[Pointer, int]], first: bool) -> Iterator[list[Pointer]]:
    if count < 1:
        return
    core, line = active(), where()
    parents, offsets = _bindings([tensor for tensor, _ in moving])
    before = core.save()
    with core.body() as nodes:
        yield [rebased(tensor, base) for base, (tensor, _) in enumerate(moving, start=1)]
    after = core.save()
    alike = count == 1 or after == before
    if not alike and (not first or replace(after, registers=before.registers) != before):
        fault("invalid_loop", "the body of repeat must leave each queue as it found it; use each buffer once in it")
    strides = (0, *(stride * tensor.dtype.bits // 8 for tensor, stride in moving))
    core.nodes.append(Repeat(Body(nodes), parents, offsets, strides, count if alike else 1, line))
    if not alike:  # the first round sets registers that the others find set
        yield from _rounds(count - 1, [(tensor + stride, stride) for tensor, stride in moving], first=False)


def call_template(
    key: Hashable, addresses: tuple[int, ...], record: Callable[..., Kept], *arguments: Any, bases: tuple[int, ...] = ()
) -> Kept:
    """Run the template `key` at `addresses`, which become its bases from number 1 on.

    They are absolute, or count from the caller's bases with the numbers `bases`.
    The first time, `record(bases, *arguments)` records it. Its value is kept and returned every time.
    """
    core = active()
    if (found := core.launch.bodies.get(key)) is None:
        with core.body() as nodes:
            value = record([rebased(GlobalTensor(), base + 1) for base in range(len(addresses))], *arguments)
        found = core.launch.bodies[key] = Template(Body(nodes), value)
    core.nodes.append(Call(found.body, (0, *bases) if bases else (0,) * (len(addresses) + 1), (0, *addresses), where()))
    kept: Kept = found.value
    return kept


def recorded_once(key: Hashable, record: Callable[[], object]) -> Body:
    """The body that `record()` gives from the core's present state, which moves on as if it had been called.

    It is called once in a launch for each `key` and state. It must reserve no memory, make no queue and read no value.
    It names global memory through tensors from `rebased`, and the caller appends a `Call` with their addresses.
    """
    core = active()
    key = key, core.core.kind, tuple(core.holders), core.queues, core.save()
    found: Template[CoreState] | None = core.launch.bodies.get(key)
    if found is None:
        with core.body() as nodes:
            record()
        found = core.launch.bodies[key] = Template(Body(nodes), core.save())
    else:
        core.restore(found.value)
    return found.body


def template(function: Callable[..., None]) -> Callable[..., None]:
    """Record `function` once for each place that calls it, queue state, and set of arguments but global tensors.

    It must do nothing but record, and depend on nothing but those arguments and its queues.
    """

    def identity(argument: Any) -> Any:
        if isinstance(argument, Tensor):
            if argument.space is Space.GM:
                return argument.space, argument.dtype, argument.bypass_l2
            return argument.space, argument.address, argument.dtype, argument.size_bytes, argument.shares_bank
        if isinstance(argument, Number):  # 0.0 equals -0.0, and 1 equals 1.0
            return repr(argument), argument
        # Each core makes its own queues; those that hold the same memory record the same instructions.
        return getattr(argument, "template_key", argument)

    @wraps(function)
    def call(*arguments: Any) -> None:
        core, line = active(), where()
        pointers = {i: each for i, each in enumerate(arguments) if isinstance(each, Tensor) and each.space is Space.GM}

        def record() -> None:
            inner = {i: rebased(each, base) for base, (i, each) in enumerate(pointers.items(), start=1)}
            given = [inner.get(i, each) for i, each in enumerate(arguments)]
            if users:
                function(*given)
            else:
                core.launch.stack.call(function, *given)

        # A body's instructions name their callers, so only the built-in operators share one between places.
        users = not as_chain(line).in_library
        body = recorded_once((function.__code__, users and line, *map(identity, arguments)), record)
        core.nodes.append(Call(body, *_bindings(list(pointers.values())), line))

    return call
