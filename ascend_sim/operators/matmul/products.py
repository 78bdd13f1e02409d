"""An operator's tensors in global memory, and the products among them."""

from math import prod
from typing import NamedTuple

from ascend_sim.hardware.dtypes import FLOAT32, UINT64, DType
from ascend_sim.hardware.units import round_up
from ascend_sim.lang.recorder import Recorder
from ascend_sim.lang.tensors import GlobalTensor
from ascend_sim.matmul.problem import Layout, Problem
from ascend_sim.matmul.tiles import Operands
from ascend_sim.operators.matmul.scenario import Operand, Scenario, Stage
from ascend_sim.operators.matmul.support import interleaved, output_columns, stored_b


class Matrix(NamedTuple):
    address: int
    layout: Layout

    def at(self, outer: int, k: int = 0) -> "Matrix":
        """The matrix from this corner on."""
        return Matrix(self.address + self.layout.offset_bytes(outer, k), self.layout)

    @property
    def tensor(self) -> GlobalTensor:
        return GlobalTensor(self.address, self.layout.dtype)


class Stack(NamedTuple):
    """One tensor: matrices one after another."""

    first: Matrix
    matrices: int
    outer: int
    k: int
    abreast: int = 1
    """So many lie side by side, sharing their stored rows."""
    stride: int | None = None
    """Elements from one matrix to the next, if there are gaps between them."""

    def matrix(self, index: int) -> Matrix:
        layout = self.first.layout
        band, place = divmod(index % self.matrices, self.abreast)
        step = layout.dtype.bytes_of(self.stride or layout.elements(self.outer, self.k))
        beside = layout.dtype.bytes_of(place * layout.pitch // self.abreast)
        return Matrix(self.first.address + band * step + beside, layout)


def allocate_stack(
    recorder: Recorder,
    name: str,
    layout: Layout,
    count: int,
    outer: int,
    k: int,
    warm: bool = False,
    operand: Operand | None = None,
) -> Stack:
    abreast, stride = (interleaved(operand), operand.matrix_stride) if operand else (1, None)
    address = recorder.allocate(name, layout.dtype, count // abreast * (stride or layout.elements(outer, k)), warm)
    return Stack(Matrix(address, layout), count, outer, k, abreast, stride)


def allocate_workspace(recorder: Recorder, dtype: DType, count: int, rows: int, cols: int) -> Stack:
    return allocate_stack(recorder, "workspace", Layout(dtype, round_up(cols, dtype.c0)), count, rows, cols)


class Product(NamedTuple):
    """One C = A x B + bias. `vectors` has the address of each further input that the launch uses, by name."""

    m: int
    n: int
    k: int
    inputs: tuple[Matrix, ...]
    """As `Problem.inputs`."""
    c: Matrix
    vectors: dict[str, int]

    @property
    def operands(self) -> Operands:
        addresses, layouts = zip(*self.inputs)
        return Operands(layouts, addresses, self.vectors.get("bias"), self.vectors.get("scale", 0))

    def reading(self, side: int, matrix: Matrix) -> "Product":
        """The product with its A (0) or B (1) taken from elsewhere."""
        return self._replace(inputs=(*self.inputs[:side], matrix, *self.inputs[side + 1 :]))


def leading_axes(scenario: Scenario, name: str) -> tuple[int, ...]:
    """How many matrices or rows of scales a tensor has, along each batch axis or over the groups."""
    if scenario.groups:
        return () if name in ("a", "c", "a_scale", "per_token_scale") else (len(scenario.groups),)
    if name in ("a", "a_scale"):
        return scenario.a.batch
    return scenario.b.batch if name in ("b", "b_scale") or name.startswith("antiquant") else scenario.c.batch


def allocate_tensors(
    recorder: Recorder, scenario: Scenario, problem: Problem, stages: tuple[Stage, ...]
) -> dict[str, Stack]:
    m, n, k, columns = scenario.m, scenario.n, scenario.k, output_columns(scenario)
    stacks = {}

    def add(name: str, layout: Layout, outer: int, inner: int, warm: bool = False) -> None:
        operand = {"a": scenario.a, "b": scenario.b, "c": scenario.c}.get(name)
        count = prod(leading_axes(scenario, name))
        stacks[name] = allocate_stack(recorder, name, layout, count, outer, inner, warm, operand)

    sides = (m, k, scenario.cache != "cold"), (n, k, scenario.cache == "warm")
    layouts = problem.a, stored_b(scenario), *problem.inputs[2:]
    for name, layout, side in zip(("a", "b", "a_scale", "b_scale"), layouts, sides * 2):
        add(name, layout, *side)
    add("c", problem.c, m, columns)
    vectors = {
        "bias": (scenario.bias, n),
        "scale": (FLOAT32 if "dequant" in stages else UINT64 if problem.quant == "per_column" else None, n),
        "per_token_scale": (FLOAT32 if "per_token_scale" in stages else None, m),
        "requant_scale": (FLOAT32 if "requant" in stages else None, columns),
        "antiquant_scale": (scenario.a.dtype if scenario.antiquant else None, n),
        "antiquant_offset": (scenario.a.dtype if scenario.antiquant else None, n),
    }
    for name, (dtype, length) in vectors.items():
        if dtype:
            add(name, Layout(dtype, length), 1, length)
    return stacks


def _shared(index: int, axes: tuple[int, ...], own: tuple[int, ...]) -> int:
    """Which of a tensor's matrices a product uses: along each axis, consecutive products share one."""
    found, step = 0, 1
    for whole, part in zip(reversed(axes), reversed(own)):
        index, place = divmod(index, whole)
        found += place * part // whole * step
        step *= part
    return found


def place(
    recorder: Recorder, scenario: Scenario, problem: Problem, stages: tuple[Stage, ...]
) -> tuple[dict[str, Stack], list[Product]]:
    """Allocate a scenario's tensors, by their input names. `stages` are those that the vector cores will run."""
    stacks, groups = allocate_tensors(recorder, scenario, problem, stages), scenario.groups
    axes = (len(groups),) if groups else scenario.batch_axes
    leading = {name: leading_axes(scenario, name) for name in stacks}
    products, row, biased = [], 0, set()
    for index, rows in enumerate(groups or (scenario.m,) * scenario.batch):
        if not rows:
            continue
        found = {
            name: stack.matrix(index if leading[name] == axes else _shared(index, axes, leading[name]))
            for name, stack in stacks.items()
        }
        for name in found.keys() & ("a", "c", "a_scale", "per_token_scale") if row else ():
            found[name] = found[name].at(0, row) if name == "per_token_scale" else found[name].at(row)
        inputs, c = tuple(found.pop(name) for name in ("a", "b", "a_scale", "b_scale") if name in found), found.pop("c")
        # Products that add up to one matrix of C bring its bias once.
        if c.address in biased:
            found.pop("bias", None)
        biased.add(c.address)
        vectors = {name: each.address for name, each in found.items()}
        products.append(Product(rows, scenario.n, scenario.k, inputs, c, vectors))
        row += rows * bool(groups)
    return stacks, products
