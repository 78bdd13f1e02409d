"""What matmul.h and matmul_tilers.h call."""

from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

from msgspec.structs import replace

from ascend_sim.asc.simulation import current_simulation
from ascend_sim.hardware.units import CoreKind
from ascend_sim.lang.blocks import current_block
from ascend_sim.lang.faults import fault, report, wrong_core
from ascend_sim.lang.recorder import active
from ascend_sim.lang.tensors import TPosition
from ascend_sim.matmul.api.callbacks import CopyInFunction, DataCopyOutParams, MatmulCallBackFunc
from ascend_sim.matmul.api.config import MatmulApiStaticTiling, MatmulConfig, MatmulType
from ascend_sim.matmul.api.enums import (
    BatchMode,
    BatchOutMode,
    CubeFormat,
    DequantType,
    IterateOrder,
    LayoutMode,
    MatmulPolicy,
    MatrixMadType,
    MatrixTraverse,
    ScheduleType,
)
from ascend_sim.matmul.api.host import BatchTiler, HostTiler, MatmulConfigParams, MultiCoreTiler
from ascend_sim.matmul.api.matmul import MatmulObject
from ascend_sim.matmul.api.restrictions import as_finding
from ascend_sim.matmul.api.tiler import static_tiling
from ascend_sim.matmul.cube_tiling import TCubeTiling

_CUBE_ONLY = "define ASCENDC_CUBE_ONLY before lib/matmul_intf.h is included"
_TILERS = {"one core": HostTiler, "batch": BatchTiler, "many cores": MultiCoreTiler}
_BUFFERS = ("l1_bytes", "l0c_bytes", "ub_bytes", "l0a_bytes", "l0b_bytes")


class _CubeCoresOwn:
    """What a vector core has in the place of an object that multiplies where it is."""

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_") or not hasattr(MatmulObject, name):
            raise AttributeError(name)
        wrong_core("cube unit")


class _StaticTilings(dict[str, MatmulApiStaticTiling]):
    """Those of one launch, whose blocks all declare the same."""


def runs_past_registration(cube_only: bool, dual_master: bool) -> bool:
    kind, mode = active().core.kind, current_block.get().mode
    if kind is CoreKind.VECTOR and (cube_only or (dual_master and mode == "vector")):
        wrong_core("cube unit")
    if kind is not CoreKind.CUBE or cube_only or (dual_master and mode == "both"):
        return True
    if mode == "cube":
        fault(
            "deadlock", f"this cube core waits for the messages of vector cores, and the kernel has none; {_CUBE_ONLY}"
        )
    return False


def _completed(
    given: MatmulApiStaticTiling, types: list[MatmulType], l1_bytes: int, scaled: bool
) -> MatmulApiStaticTiling:
    """The fields that the compiler has left open, as far as the config's shapes settle them."""
    known = active().launch.state(_StaticTilings)
    if (key := repr((given, types, l1_bytes, scaled))) not in known:
        with as_finding():
            worked_out = static_tiling(active().chip, given.cfg, types, l1_bytes, scaled)
        known[key] = MatmulApiStaticTiling(**vars(given.over(worked_out)), cfg=given.cfg)
    return known[key]


def make_matmul(
    in_place: bool,
    types: list[MatmulType],
    scaled: bool,
    declared: MatmulConfig | MatmulApiStaticTiling,
    batch_out_mode: BatchOutMode,
    l1_bytes: int,
    policy: str,
    copy_out: Callable[..., object] | None,
    copy_a: CopyInFunction | None,
    copy_b: CopyInFunction | None,
) -> MatmulObject | _CubeCoresOwn:
    config, kind = declared.cfg if isinstance(declared, MatmulApiStaticTiling) else declared, active().core.kind
    config.batch_out_mode = batch_out_mode
    config.enable_mix_dual_master &= not in_place
    if in_place and kind is CoreKind.VECTOR:
        return _CubeCoresOwn()
    if not in_place and kind is CoreKind.CUBE and not config.enable_mix_dual_master:
        fault("no_path", f"on a cube core this Matmul only serves vector cores; use MatmulImpl, or {_CUBE_ONLY}")
    a, b, c, bias = types
    if bias == c:  # the template's default, which may be no place or type for a bias
        quantised = a.dtype.integer or c.dtype.bits == 8
        bias = MatmulType(TPosition.GM, CubeFormat.ND, a.dtype.accumulator if quantised else c.dtype)
    if isinstance(declared, MatmulApiStaticTiling):
        declared = _completed(declared, [a, b, c, bias], l1_bytes, scaled)
    return MatmulObject(a, b, c, bias, declared, MatmulPolicy[policy], MatmulCallBackFunc(copy_out, copy_a, copy_b))


def warn_of_16_bits(call: str, number: int) -> None:
    message = f"this form of {call} works in 16 bits, so {number:,} becomes {number & 0xFFFF:,}; write the division out"
    report("integer_arithmetic", message, "warning")


def make_tiler(kind: str, *buffer_bytes: int) -> HostTiler:
    """A size of 0 is the chip's own."""
    sizes: dict[str, Any] = {name: size for name, size in zip(_BUFFERS, buffer_bytes) if size}
    return _TILERS[kind](replace(current_simulation().chip, **sizes))


def tiling_or_blank(tiler: HostTiler) -> TCubeTiling:
    tiler.get_tiling(tiling := TCubeTiling())
    return tiling


def tiler_answer(tiler: HostTiler, method: str, index: int) -> int:
    return int(getattr(tiler, method)()[index])


class SysTilingTempBufSize(NamedTuple):
    ub_size: int
    l1_size: int
    l0c_size: int


def matmul_buffer_sizes(tiling: TCubeTiling, least: SysTilingTempBufSize) -> SysTilingTempBufSize:
    ub_size = max(tiling.share_ub_size, tiling.trans_length)
    return SysTilingTempBufSize(*map(max, least, (ub_size, tiling.share_l1_size, tiling.share_l0c_size)))
