"""An operator's tensors in global memory, and the products among them."""

from typing import NamedTuple

from ascend_sim.hardware.dtypes import FLOAT32, UINT64, DType
from ascend_sim.hardware.units import round_up
from ascend_sim.lang.recorder import Recorder
from ascend_sim.lang.tensors import GlobalTensor
from ascend_sim.matmul.problem import Layout, Problem
from ascend_sim.matmul.tiles import Operands
from ascend_sim.ops.scenario import Scenario, Stage
from ascend_sim.ops.support import output_columns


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

    def matrix(self, index: int) -> Matrix:
        layout = self.first.layout
        step = layout.dtype.bytes_of(layout.elements(self.outer, self.k))
        return Matrix(self.first.address + index % self.matrices * step, layout)


def allocate_stack(
    recorder: Recorder, name: str, layout: Layout, count: int, outer: int, k: int, warm: bool = False
) -> Stack:
    address = recorder.allocate(name, layout.dtype, count * layout.elements(outer, k), warm)
    return Stack(Matrix(address, layout), count, outer, k)


def allocate_workspace(recorder: Recorder, name: str, dtype: DType, count: int, rows: int, cols: int) -> Stack:
    return allocate_stack(recorder, name, Layout(dtype, round_up(cols, dtype.c0)), count, rows, cols)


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


def place(
    recorder: Recorder, scenario: Scenario, problem: Problem, stages: tuple[Stage, ...]
) -> tuple[dict[str, Stack], list[Product]]:
    """Allocate a scenario's tensors, by their input names. `stages` are those that the vector cores will run."""
    m, n, k, groups = scenario.m, scenario.n, scenario.k, scenario.groups
    weights = len(groups) if groups else scenario.batch
    sides = [(scenario.batch, m, scenario.cache != "cold"), (weights, n, scenario.cache == "warm")]
    stacks = {}
    for index, (name, layout) in enumerate(zip(("a", "b", "a_scale", "b_scale"), problem.inputs)):
        count, outer, warm = sides[index % 2]
        stacks[name] = allocate_stack(recorder, name, layout, count, outer, k, warm)
    inputs = list(stacks.values())
    columns = output_columns(scenario)
    stacks["c"] = allocate_stack(recorder, "c", problem.c, scenario.batch, m, columns)
    vectors = {
        "bias": (scenario.bias, weights, n),
        "scale": (FLOAT32 if "dequant" in stages else UINT64 if problem.quant == "per_column" else None, weights, n),
        "per_token_scale": (FLOAT32 if "per_token_scale" in stages else None, scenario.batch, m),
        "requant_scale": (FLOAT32 if "requant" in stages else None, weights, columns),
    }
    for name, (dtype, count, length) in vectors.items():
        if dtype:
            stacks[name] = allocate_stack(recorder, name, Layout(dtype, length), count, 1, length)
    products, row = [], 0
    for index, rows in enumerate(groups or (m,) * scenario.batch):
        matrices = tuple(stack.matrix(index).at(0 if side % 2 else row) for side, stack in enumerate(inputs))
        addresses = {
            name: stacks[name].matrix(index).at(0, row * (name == "per_token_scale")).address
            for name in vectors
            if name in stacks
        }
        if rows:
            products.append(Product(rows, n, k, matrices, stacks["c"].matrix(index).at(row), addresses))
        row += rows * bool(groups)
    return stacks, products
