"""An operator's tensors in global memory, and the products among them."""

from math import prod
from typing import NamedTuple

from ascend_sim.hardware.dtypes import FLOAT32
from ascend_sim.lang.recorder import Recorder
from ascend_sim.lang.tensors import GlobalTensor
from ascend_sim.matmul.problem import Layout
from ascend_sim.matmul.tiles import Operands
from ascend_sim.operators.matmul.workload import MatmulWorkload, Stage, TensorSpec


class GlobalMatrix(NamedTuple):
    address: int
    layout: Layout

    def at(self, outer: int, k: int = 0) -> "GlobalMatrix":
        """The matrix from this corner on."""
        return GlobalMatrix(self.address + self.layout.offset_bytes(outer, k), self.layout)

    @property
    def tensor(self) -> GlobalTensor:
        return GlobalTensor(self.address, self.layout.dtype)


class PlacedTensor(NamedTuple):
    """A tensor that has been given its address."""

    spec: TensorSpec
    first: GlobalMatrix
    matrices: int
    step_bytes: int
    """From one matrix to the next, or to the next band of those that lie abreast."""

    def matrix(self, index: int) -> GlobalMatrix:
        spec, layout = self.spec, self.spec.layout
        band, place = divmod(index % self.matrices, spec.abreast)
        beside = place and layout.dtype.bytes_of(place * layout.pitch // spec.abreast)
        return GlobalMatrix(self.first.address + band * self.step_bytes + beside, layout)


def _allocate(recorder: Recorder, name: str, spec: TensorSpec) -> PlacedTensor:
    layout, count = spec.layout, prod(spec.leading)
    step = spec.stride or layout.elements(spec.outer, spec.k)
    address = recorder.allocate(name, layout.dtype, count // spec.abreast * step, spec.warm)
    return PlacedTensor(spec, GlobalMatrix(address, layout), count, layout.dtype.bytes_of(step))


def allocate_matrices(recorder: Recorder, name: str, layout: Layout, count: int, outer: int, k: int) -> PlacedTensor:
    return _allocate(recorder, name, TensorSpec(layout, outer, k, (count,)))


class Product(NamedTuple):
    """One C = A x B + bias. `vectors` has the address of each further input that the launch uses, by name."""

    m: int
    n: int
    k: int
    inputs: tuple[GlobalMatrix, ...]
    """As `Problem.inputs`."""
    c: GlobalMatrix
    vectors: dict[str, int]
    antiquant_group_size: int | None = None

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.m, self.n, self.k

    @property
    def operands(self) -> Operands:
        addresses, layouts = zip(*self.inputs)
        return Operands(layouts, addresses, self.vectors.get("bias"), self.vectors.get("scale", 0))

    @property
    def tables(self) -> list[int]:
        """The addresses of antiquant's offsets and scales."""
        return [self.vectors[name] for name in ("antiquant_offset", "antiquant_scale") if name in self.vectors]

    def reading(self, side: int, matrix: GlobalMatrix) -> "Product":
        """The product with its A (0) or B (1) taken from elsewhere."""
        return self._replace(inputs=(*self.inputs[:side], matrix, *self.inputs[side + 1 :]))


def allocate_tensors(
    recorder: Recorder, workload: MatmulWorkload, stages: tuple[Stage, ...]
) -> dict[str, PlacedTensor]:
    """By input name. `stages` are those that the vector cores will run."""
    specs = dict(workload.tensors)
    if "dequant" in stages:  # the vector cores take floats where Fixpipe takes quant words
        specs["scale"] = specs["scale"]._replace(layout=Layout(FLOAT32, workload.problem.n))
    elif workload.problem.quant == "scalar":  # the one word is part of the instruction
        del specs["scale"]
    return {name: _allocate(recorder, name, spec) for name, spec in specs.items()}


def _shared(index: int, axes: tuple[int, ...], own: tuple[int, ...]) -> int:
    """Which of a tensor's matrices a product uses: along each axis, consecutive products share one."""
    found, step = 0, 1
    for whole, part in zip(reversed(axes), reversed(own)):
        index, place = divmod(index, whole)
        found += place * part // whole * step
        step *= part
    return found


def products_of(workload: MatmulWorkload, tensors: dict[str, PlacedTensor]) -> list[Product]:
    problem, groups = workload.problem, workload.groups
    axes = (len(groups),) if groups else workload.batch_axes
    products, row, biased = [], 0, set()
    for index, rows in enumerate(groups or (problem.m,) * workload.batch):
        if not rows:
            continue
        found = {
            name: tensor.matrix(index if tensor.spec.leading == axes else _shared(index, axes, tensor.spec.leading))
            for name, tensor in tensors.items()
        }
        for name in found.keys() & ("a", "c", "a_scale", "per_token_scale") if row else ():
            found[name] = found[name].at(0, row) if name == "per_token_scale" else found[name].at(row)
        inputs, c = tuple(found.pop(name) for name in ("a", "b", "a_scale", "b_scale") if name in found), found.pop("c")
        # Products that add up to one matrix of C bring its bias once.
        if c.address in biased:
            found.pop("bias", None)
        biased.add(c.address)
        vectors = {name: each.address for name, each in found.items()}
        products.append(Product(rows, problem.n, problem.k, inputs, c, vectors, workload.antiquant_group_size))
        row += rows if groups else 0
    return products
