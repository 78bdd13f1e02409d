"""The `Chip` record. docs/chips.md explains every field; no code infers a chip's generation."""

from functools import cached_property
from typing import Annotated, Literal

from msgspec import Meta, Struct

from ascend_sim.errors import SimError
from ascend_sim.hardware.dtypes import DType
from ascend_sim.hardware.units import REGISTER_BYTES, CoreKind, Pipe, Space
from ascend_sim.inputs.schema import Cost, Count, Positive, Rate

PathName = Literal[
    "gm_to_l1", "gm_to_l0a", "gm_to_l0b", "gm_to_ub",
    "l1_to_l0a", "l1_to_l0b", "l1_to_l0a_mx", "l1_to_l0b_mx", "l1_to_bt", "l1_to_fb", "l1_to_ub", "l1_to_gm",
    "l0c_to_gm", "l0c_to_l1", "l0c_to_ub", "ub_to_gm", "ub_to_l1", "ub_to_l0c", "ub_to_ub",
]  # fmt: skip
ScalarTask = Literal[
    "kernel_start", "next_block", "library_start", "block_init",
    "matmul_init", "matmul_init_static", "norm_step", "basic_block_step", "mdl_step",
    "mdl_panel", "static_step", "block_step", "tile", "tile_static", "copy_call", "message", "access", "scaling",
    "attention_start", "attention_task", "attention_step", "attention_mask",
    "broadcast_scale", "group",
]  # fmt: skip
Feature = Literal[
    "unit_flag", "cross_core_flags", "pipe_level_cross_wait", "l2_bypass", "gemv_optional", "long_pitch",
    "unaligned_nd_output", "ib_share", "basic_block", "partial_sum", "iterate_batch", "batch_layouts",
    "column_major", "vector_format", "nd_align", "position_vecout", "position_tscm", "position_vecin",
    "position_co1", "tscm_source", "atomic_max_min", "bfloat16_vector", "load_2d_v2",
    "load_3d_narrow_transpose", "half_size_table_copies", "fixpipe_c310", "fixpipe_column_major",
    "fixpipe_scaled_floats", "mutex", "vector_in_order", "scalar_atomics",
]  # fmt: skip
VectorCost = Literal[
    "default", "abs", "add", "add_relu", "add_relu_cast", "adds", "axpy", "bitwise_and", "bitwise_not", "bitwise_or",
    "brcb", "cast", "compare", "copy", "div", "duplicate", "exp", "fused_mul_add", "fused_mul_add_relu", "gather",
    "leaky_relu", "ln", "max", "maxs", "min", "mins", "mul", "mul_add_dst", "mul_cast", "muls", "reciprocal",
    "reduce", "relu", "round", "rsqrt", "select", "shift_left", "shift_right", "sort", "sqrt", "sub", "sub_relu",
    "sub_relu_cast", "transpose", "block_reduce", "pair_reduce", "gatherb", "gather_mask",
]  # fmt: skip
"""The cost classes that `vector_cycles_per_repeat` may price. Each vector instruction belongs to one."""
VectorQuirk = Literal[
    "compares_whole_repeats", "keeps_masked_groups", "bitwise_in_halves", "count_resets_mask", "reduces_in_scratch",
    "sums_in_register", "transposes_in_scratch", "gather_mask_counts_all", "casts_int32_unscaled", "count_always_holds",
    "outer_widths_by_count",
]  # fmt: skip
"""The ways in which a chip's vector calls differ from what their arguments suggest. docs/chips.md explains each."""
RunKind = Literal[
    "known_tilings", "library", "library_v2", "weight_only", "attention", "row_operators", "kernels", "model_steps",
    "gain",
]  # fmt: skip
"""What an error is measured on. `gain` is the ratio of two known tilings of one shape."""
Order = Literal["m_first", "n_first", "swizzle", "aswt", "diagonal", "grouped"]
Overflow = Literal["saturate", "inf"]
"""What a float of 16 bits or fewer becomes out of range: the largest value, with 0 for NaN, or inf and NaN."""
PowerOfTwoBytes = Literal[32, 64, 128, 256, 512]


class DataPath(Struct, frozen=True, omit_defaults=True):
    """One data path. The last five fields apply where one end is global memory."""

    pipe: Literal["mte1", "mte2", "mte3", "fixpipe", "vector"]
    bytes_per_cycle: Rate
    setup_cycles: Cost = 0
    latency_cycles: Cost = 0
    transpose_4bit_slowdown: Cost = 0
    bank_conflict_cycles_per_kb: Cost = 0
    request_cycles: Cost = 0
    miss_cycles_per_kb: Cost = 0
    align_bytes: PowerOfTwoBytes = 32
    misaligned_row_cycles: Cost = 0
    misaligned_slowdown: Cost = 0


class UbBanks(Struct, frozen=True):
    """Blocks of 32 bytes go to the groups in turn, and each `run_bytes` of addresses to the next bank of its group."""

    groups: Annotated[int, Meta(ge=1, le=64)]
    banks_per_group: Annotated[int, Meta(ge=1, le=64)]
    run_bytes: Annotated[int, Meta(ge=32, le=2**30, multiple_of=32)]
    reads_per_group: Positive


class MatmulTypes(Struct, frozen=True):
    """Every pairing of these names is a supported Matmul."""

    a: tuple[str, ...]
    b: tuple[str, ...]
    bias: tuple[str, ...]
    c: tuple[str, ...]


class VectorTypes(Struct, frozen=True, omit_defaults=True):
    """Each of these calls takes sources of each of these types."""

    calls: tuple[str, ...]
    types: tuple[str, ...]
    to: tuple[str, ...] = ()
    """The types of `dst`, where it is not that of the sources."""
    modes: tuple[str, ...] = ()
    """The roundings, comparisons or orders that are allowed, if not all are."""


class Library(Struct, frozen=True):
    """The habits of the vendor's operator library on this chip."""

    template: Literal["mdl", "block"]
    order: Order
    tail_split: bool
    l2_window_share: Cost
    repack_unaligned: bool
    single_core_split_k: bool
    stream_k: bool
    """With few tiles and a long K it takes stream-K, in place of the other two kinds of split-K."""
    grouped_order: bool
    """A grouped Matmul takes the order `grouped`, in place of `order`."""
    msd: bool = False
    """Weight-only quantisation with few rows takes `antiquant_mode: msd`."""
    broadcast_scale: bool = False
    """A per-token scale is applied with the schedule's `broadcast_scale`."""
    matmul_v2: bool = False
    """Thin and unaligned float products go to MatMulV2, so their results quote its error."""


class DeviceLink(Struct, frozen=True, omit_defaults=True):
    """What joins up to so many devices. Only `model`'s closed form for collectives reads it."""

    devices: Annotated[int, Meta(ge=2, le=2**20)]
    gbps: Rate
    """One way, out of one device."""
    efficiency: Annotated[float, Meta(ge=1e-3, le=1)] = 1
    latency_us: Cost = 0
    launch_us: Cost = 0
    mesh: bool = False
    """Each pair of devices has a wire of its own, so fewer devices get less than `gbps`."""


class HostCosts(Struct, frozen=True, omit_defaults=True):
    """What a serving engine adds to a model's step. Only `model` reads it."""

    launch_gap_us: Cost = 0
    """From the end of one kernel or collective to the start of the next."""
    step_us: Cost = 0
    """Scheduling a step, preparing its inputs and fetching its tokens."""
    prefill_us: Cost = 0
    """More for a step of prompts, which are admitted and given pages, and have no graph to replay."""
    request_us: Cost = 0
    """Sampling one request's token, and the engine's bookkeeping for it."""


class ErrorFigures(Struct, frozen=True, omit_defaults=True):
    """Absolute error against silicon, on runs left out of the fit."""

    runs: Count
    median_percent: Cost
    p90_percent: Cost


class Accuracy(ErrorFigures, frozen=True):
    """The error on one kind of run: on all of them, and on the short and the long ones where there are enough."""

    short: ErrorFigures | None = None
    long: ErrorFigures | None = None


class Chip(Struct, frozen=True, kw_only=True, dict=True):
    format: Literal[2] = 2
    family: str
    soc: str
    arch: str
    coupled: bool
    cube_cores: Annotated[int, Meta(ge=1, le=256)]
    vectors_per_cube: Literal[1, 2]
    clock_mhz: Rate
    features: frozenset[Feature]
    matmul_types: tuple[MatmulTypes, ...]
    vector_types: tuple[VectorTypes, ...] = ()
    vector_quirks: frozenset[VectorQuirk] = frozenset()
    atomic_types: tuple[str, ...] = ()
    library: Library
    accuracy: dict[RunKind, Accuracy] = {}

    l1_bytes: Positive
    l1_reserved_bytes: Count = 0
    l1_banks: Positive
    l0a_bytes: Positive
    l0b_bytes: Positive
    l0c_bytes: Positive
    ub_bytes: Positive
    ub_scratch_bytes: Count = 0
    ub_extra_bytes: Count = 0
    ub_banks: UbBanks | None = None
    bt_bytes: Count
    fb_bytes: Count
    mx_scale_bytes: Count
    l0a_layout: Literal["zz", "nz"]
    paths: dict[PathName, DataPath]

    macs_per_cycle: dict[str, Rate]
    hf32_fraction_bits: Annotated[int, Meta(ge=1, le=22)]
    overflow_modes: Annotated[tuple[Overflow, ...], Meta(min_length=1)] = ("inf", "saturate")
    mmad_setup_cycles: Cost
    mmad_latency_cycles: Cost
    vector_cycles_per_repeat: dict[str, Cost]
    register_cycles_per_repeat: dict[str, Cost] = {}
    vector_setup_cycles: Cost
    vector_latency_cycles: Cost
    vector_extra_latency_cycles: dict[VectorCost, Cost] = {}
    vector_call_cycles: Cost = 0

    l2_bytes: Count
    l2_fill_bytes: PowerOfTwoBytes
    l2_sector_bytes: PowerOfTwoBytes
    l2_slices: Positive
    l2_bytes_per_cycle: Rate
    l2_write_slowdown: Cost
    conflict_pitch_bytes: Positive
    conflict_slowdown: Cost
    smallest_request_bytes: PowerOfTwoBytes
    nd2nz_request_bytes: PowerOfTwoBytes
    dram_bytes: Count = 0
    """0 is unknown."""
    dram_gbps: Rate
    dram_efficiency: Rate
    dram_row_overhead_bytes: Cost
    dram_page_bytes: Positive
    dram_write_slowdown: Cost = 0
    same_address_slowdown: Cost = 0
    shared_miss_cycles_per_kb: Cost = 0
    miss_latency_cycles: Cost
    dram_queue_cycles: Cost = 0
    dram_queued_requests: Rate = 256
    dram_load_window_cycles: Rate = 4000
    dram_min_idle_share: Annotated[float, Meta(gt=0, le=1)] = 0.15
    atomic_slowdown: Cost

    queue_depth: Annotated[int, Meta(ge=1, le=4096)]
    event_ids: Positive
    issue_cycles: Cost
    flag_cycles: Cost
    cross_core_cycles: Cost = 0
    all_core_sync_cycles: Cost
    scalar_cycles: dict[ScalarTask, Cost]
    start_per_core_cycles: Cost = 0
    mixed_start_cycles: Cost = 0
    launch_us: Cost
    launch_per_core_us: Cost
    system_counter_mhz: Rate = 50

    links: tuple[DeviceLink, ...] = ()
    host: HostCosts = HostCosts()

    @property
    def vector_cores(self) -> int:
        return self.cube_cores * self.vectors_per_cube

    @property
    def cube_kind(self) -> CoreKind:
        return CoreKind.COUPLED if self.coupled else CoreKind.CUBE

    @property
    def vector_kind(self) -> CoreKind:
        return CoreKind.COUPLED if self.coupled else CoreKind.VECTOR

    @cached_property
    def routes(self) -> dict[tuple[Space, Space], tuple[Pipe, DataPath]]:
        """Each path and its pipe, by source and destination."""
        routes = {}
        for name, path in self.paths.items():
            source, destination = name.split("_to_")
            routes[Space(source), Space(destination)] = Pipe[path.pipe.upper()], path
        if ends := routes.get((Space.L1, Space.L0B)):  # a sparse B's index travels with it
            routes[Space.L1, Space.L0B_INDEX] = ends
        return routes

    @cached_property
    def vector_calls(self) -> dict[str, dict[tuple[str, str], tuple[str, ...]]]:
        """For each call, the pairs of source and destination types that it takes, each with its `modes`."""
        calls: dict[str, dict[tuple[str, str], tuple[str, ...]]] = {}
        for row in self.vector_types:
            pairs = {(source, target): row.modes for source in row.types for target in row.to or (source,)}
            for name in row.calls:
                calls.setdefault(name, {}).update(pairs)
        if "bfloat16_vector" in self.features and ("bfloat16", "bfloat16") not in calls.get("add", {}):
            for pairs in calls.values():  # the feature was added to a chip whose table does not know of it
                if pairs.get(("float32", "float32")) == ():
                    pairs["bfloat16", "bfloat16"] = ()
        return calls

    @property
    def has_l0c_to_ub(self) -> bool:
        return (Space.L0C, Space.UB) in self.routes

    @property
    def has_fixpipe(self) -> bool:
        return (Space.L0C, Space.GM) in self.routes

    @property
    def dram_bytes_per_cycle(self) -> float:
        return self.dram_gbps * self.dram_efficiency * 1000 / self.clock_mhz

    def capacity(self, space: Space) -> int:
        """Bytes in a local buffer."""
        if space is Space.L0B_INDEX:
            return self.l0b_bytes // 4
        if space is Space.REGISTERS:
            return REGISTER_BYTES
        return int(getattr(self, "mx_scale_bytes" if space.endswith("_mx") else f"{space}_bytes"))

    def reach(self, space: Space) -> int:
        """The bytes of a local buffer that an instruction can touch, with those that a tiling is not offered."""
        return self.capacity(space) + (self.ub_extra_bytes if space is Space.UB else 0)

    def saturates(self, overflow: Overflow | None) -> bool:
        """Whether a run that asks for this mode saturates. None is the mode that the chip starts in."""
        if overflow is not None and overflow not in self.overflow_modes:
            modes = " or ".join(self.overflow_modes)
            raise SimError(f"overflow: {overflow!r} is not a mode of {self.soc}; use {modes}, or leave it out")
        return (overflow or self.overflow_modes[0]) == "saturate"

    def peak_tflops(self, dtype: DType) -> float:
        return 2 * self.macs_per_cycle[dtype.name] * self.cube_cores * self.clock_mhz / 1e6

    def microseconds(self, cycles: float) -> float:
        return cycles / self.clock_mhz
