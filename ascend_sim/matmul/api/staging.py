"""Bringing operands that lie in UB to where the cube can read them."""

from ascend_sim.hardware.dtypes import UINT8
from ascend_sim.hardware.units import Pipe, Space
from ascend_sim.isa.view import CUBE_CORE, OWN_CORE, View
from ascend_sim.lang.matrices import move
from ascend_sim.lang.sync import order
from ascend_sim.lang.tensors import GlobalTensor, LocalTensor
from ascend_sim.matmul.api.client import CubeClient
from ascend_sim.matmul.api.settings import MATRICES, SCALES, InputName, MatmulSettings
from ascend_sim.matmul.problem import Layout, Problem
from ascend_sim.matmul.tiles import Operands


def goes_straight_to_l1(settings: MatmulSettings, client: CubeClient, side: int) -> bool:
    direct = (Space.UB, Space.L1) in settings.chip.routes and not settings.batched and not client.paired
    return direct and settings.types[side].space is Space.UB


def _copy_out(client: CubeClient, target: View, source: View, reader: Pipe) -> None:
    """In MIX mode the messages order the copy with the cube's `reader`; on one core, flags do."""
    client.settle()
    if not client.mix:
        order(reader, Pipe.MTE3)
    order(Pipe.VECTOR, Pipe.MTE3)
    move(target, source)
    if not client.mix:
        order(Pipe.MTE3, reader)


def address_for_cube(settings: MatmulSettings, client: CubeClient, name: InputName, size_bytes: int) -> int:
    """An operand's own address; or, if it lies in UB, that of its copy in a workspace."""
    given = settings.inputs[name]
    if given.tensor.space is not Space.UB:
        return given.tensor.address
    address = client.workspace(name)
    if given.staged != size_bytes:
        source = given.tensor.reinterpret_cast(UINT8).nd(1, size_bytes)
        _copy_out(client, GlobalTensor(address).nd(1, size_bytes), source, Pipe.MTE2)
        given.staged = size_bytes
    return address


def _into_l1(settings: MatmulSettings, client: CubeClient, side: int, layout: Layout) -> Layout:
    given, size = settings.inputs[MATRICES[side]], (settings.shape[side], settings.shape[2])
    placed = layout.placed_in_l1(*size)
    # Another Matmul object may have used this part of L1 since.
    if given.staged != size or len(client.server.services) > 1:
        target = LocalTensor(layout.dtype, Space.L1, client.service.staged[side])
        target.owner = CUBE_CORE if client.mix else OWN_CORE
        _copy_out(client, placed.view(target, *size), layout.view(given.tensor, *size), Pipe.MTE1)
        given.staged = size
    return placed


def stage_operands(settings: MatmulSettings, client: CubeClient, problem: Problem) -> Operands:
    """The inputs of a plain product."""
    layouts, addresses = [problem.a, problem.b], []
    for side, layout in enumerate(layouts):
        if goes_straight_to_l1(settings, client, side):
            layouts[side] = _into_l1(settings, client, side, layout)
            addresses.append(client.service.staged[side])
        else:
            size = layout.dtype.bytes_of(layout.elements(settings.shape[side], problem.k))
            addresses.append(address_for_cube(settings, client, MATRICES[side], size))
    names: tuple[InputName, ...] = ("sparse index",) if settings.types.b.sparse else SCALES
    for side, (name, layout) in enumerate(zip(names, problem.companions)):
        layouts.append(layout)
        addresses.append(address_for_cube(settings, client, name, layout.elements(settings.shape[side], problem.k)))
    bias = address_for_cube(settings, client, "bias", problem.bias.bytes_of(problem.n)) if problem.bias else None
    return Operands(tuple(layouts), tuple(addresses), bias, 0, settings.types.bias.space is Space.L1)
