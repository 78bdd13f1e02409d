"""Applying a recipe to tensors: in rounds, and in float32 where the vendor's call widens its input."""

from collections.abc import Callable, Collection, Sequence
from typing import Literal, NamedTuple, Protocol

from ascend_sim.adv import steps as v
from ascend_sim.adv.arguments import FLOATS, CallTensors, demand, sequence
from ascend_sim.adv.scratch import Scratch
from ascend_sim.hardware.dtypes import FLOAT32, DType
from ascend_sim.isa.view import View
from ascend_sim.lang.faults import report
from ascend_sim.lang.tensors import Tensor


class Recipe(NamedTuple):
    steps: Callable[..., None]
    """Takes the result, the sources and then the temporaries, all of one shape and type."""
    temporaries: int = 0
    widens: bool = True
    """Narrower floats are worked on as float32."""
    in_place: bool = True
    """The result may be a source."""
    types: Collection[DType] = FLOATS
    overlap: Literal["error", "warning"] = "error"
    """Of a result that is a source though it may not be. A warning where some data come out right all the same."""


class Unary(Protocol):
    def __call__(
        self, dst: Tensor, src: Tensor, count: int | None = None, temp_buffer: Tensor | None = None,
        is_reuse_source: bool = False,
    ) -> None: ...  # fmt: skip


class Binary(Protocol):
    def __call__(
        self, dst: Tensor, src0: Tensor, src1: Tensor, count: int | None = None, temp_buffer: Tensor | None = None,
        is_reuse_source: bool = False,
    ) -> None: ...  # fmt: skip


def apply(
    name: str, recipe: Recipe, dst: Tensor, sources: Sequence[Tensor | float], count: int | None,
    temp_buffer: Tensor | None,
) -> None:  # fmt: skip
    """dst = recipe(sources) for `count` elements, by default all of the first tensor. A number fills a temporary."""
    tensors = [each for each in sources if isinstance(each, Tensor)]
    demand(bool(tensors), f"{name} is given only numbers; one of its sources has to be a tensor")
    count, given = tensors[0].get_size() if count is None else count, CallTensors(name)
    result = given.matrix("dst", dst, recipe.types, 1, count)
    inputs = [given.source(x, dst.dtype, count) for x in sources]
    dtype = FLOAT32 if recipe.widens and not dst.dtype.integer else dst.dtype
    converts = dtype is not dst.dtype
    clash = not (converts or recipe.in_place) and any(isinstance(x, View) and result.overlaps(x) for x in inputs)
    if clash and not v.has_registers():
        report(
            "overlap",
            f"{name} writes dst before it has finished with its source; give it a separate dst",
            recipe.overlap,
        )
        clash = False  # so that the numbers are the chip's
    staged = sum(converts or not isinstance(x, View) for x in inputs)
    apart = clash or (converts and not recipe.in_place)
    for tile, spare in Scratch(name, temp_buffer).tiles(1, count, *[dtype] * (staged + apart + recipe.temporaries)):
        operands = []
        for x in inputs:
            if not isinstance(x, View):
                operands.append(spare.pop())
                v.fill(operands[-1], x)
            else:
                operands.append(spare.pop() if converts else x.part(*tile))
                v.copy(operands[-1], x.part(*tile))
        y = spare.pop() if apart else operands[0] if converts else result.part(*tile)
        recipe.steps(y, *operands, *spare)
        v.copy(result.part(*tile), y)


def _document(call: Callable[..., None], name: str, meaning: str, recipe: Recipe) -> None:
    call.__name__ = call.__qualname__ = name
    types = " or ".join(map(str, recipe.types))
    call.__doc__ = f"""dst = {meaning} for `count` elements of {types}, by default all of the first source.

    Its scratch is `temp_buffer`, or else the free part of UB. The sources are kept, whatever `is_reuse_source` says.
    """


def unary(name: str, meaning: str, recipe: Recipe) -> Unary:
    """The call of a recipe with one source."""

    def call(
        dst: Tensor, src: Tensor, count: int | None = None, temp_buffer: Tensor | None = None,
        is_reuse_source: bool = False,
    ) -> None:  # fmt: skip
        apply(name, recipe, dst, [src], count, temp_buffer)

    _document(call, name, meaning, recipe)
    return sequence(call)


def binary(name: str, meaning: str, recipe: Recipe) -> Binary:
    """The call of a recipe with two sources."""

    def call(
        dst: Tensor, src0: Tensor, src1: Tensor, count: int | None = None, temp_buffer: Tensor | None = None,
        is_reuse_source: bool = False,
    ) -> None:  # fmt: skip
        apply(name, recipe, dst, [src0, src1], count, temp_buffer)

    _document(call, name, meaning, recipe)
    return sequence(call)
