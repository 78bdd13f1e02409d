"""What a Matmul object has been told, and the problem and schedule that follow from it."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from msgspec.structs import replace

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.units import Space, round_up
from ascend_sim.isa.instructions import Hf32Ties
from ascend_sim.lang.faults import fault
from ascend_sim.lang.tensors import LocalTensor, Tensor
from ascend_sim.matmul.api.callbacks import BoundCallbacks, MatmulCallBackFunc
from ascend_sim.matmul.api.config import MatmulApiStaticTiling, MatmulConfig, OperandTypes
from ascend_sim.matmul.api.enums import IterateOrder, LayoutMode, MatmulPolicy
from ascend_sim.matmul.cube_tiling import TCubeTiling
from ascend_sim.matmul.problem import Layout, Problem, sparse_index_layout
from ascend_sim.matmul.schedule import TemplateName

InputName = Literal["A", "B", "bias", "A scales", "B scales", "sparse index", "quant vector"]
MATRICES: tuple[InputName, InputName] = "A", "B"
SCALES: tuple[InputName, InputName] = "A scales", "B scales"


@dataclass
class InputTensor:
    tensor: Tensor
    transposed: bool = False
    staged: Hashable = None
    """The size of what has been copied out of UB for the cube."""


class OrgShape(NamedTuple):
    """Of the whole matrices in global memory. `kc` is C's row length if that is not `n`."""

    m: int = 0
    n: int = 0
    ka: int = 0
    kb: int = 0
    kc: int = 0


@dataclass
class MatmulSettings:
    chip: Chip
    types: OperandTypes
    config: MatmulConfig
    policy: int
    callbacks: MatmulCallBackFunc = field(default_factory=MatmulCallBackFunc)
    user_values: tuple[int, int] = 0, 0
    """For the callbacks: those of `set_user_def_info` and `set_self_define_data`."""
    static_tiling: MatmulApiStaticTiling | None = None
    hf32: Hf32Ties | None = None
    tiling: TCubeTiling = field(default_factory=TCubeTiling)
    shape: tuple[int, int, int] = 0, 0, 0
    """This core's M, N and K."""
    org_shape: OrgShape = field(default_factory=OrgShape)
    inputs: dict[InputName, InputTensor] = field(default_factory=dict)
    scalar_a: float | None = None
    quant_word: int | None = None
    batch_counts: tuple[int, int] = 0, 0
    workspace: Tensor | None = None
    local_workspace: LocalTensor | None = None

    @property
    def batched(self) -> bool:
        return self.types.a.layout != LayoutMode.NONE

    @property
    def has_quant_vector(self) -> bool:
        return "quant vector" in self.inputs

    @property
    def quant_vector_address(self) -> int:
        return self.inputs["quant vector"].tensor.address if self.has_quant_vector else 0

    @property
    def template(self) -> TemplateName:
        config = self.config
        if self.policy == MatmulPolicy.NBuffer33MatmulPolicy:
            return "nbuffer33"
        if config.do_multi_data_load or config.do_special_mdl:
            return "mdl" if config.do_multi_data_load else "special_mdl"
        if config.do_basic_block or config.do_special_basic_block:
            return "basic_block"
        shares_both = self.types.a.ib_share and self.types.b.ib_share
        shares_one = (self.types.a.ib_share or self.types.b.ib_share) and not shares_both
        return "ib_share" if config.do_ib_share_norm and shares_one else "norm"

    def schedule_keys(self, problem: Problem) -> dict[str, object]:
        """For `read_schedule`."""
        config, (a, b, _, _), template = self.config, self.types, self.template
        shared = None if bool(a.ib_share) == bool(b.ib_share) else "a" if a.ib_share else "b"
        order = {} if config.iterate_order == IterateOrder.UNDEF else {"iterate_order": int(config.iterate_order)}
        own_fixpipe = not problem.own_l0c or self.callbacks.data_copy_out
        return {
            **self.tiling.schedule_keys(),
            **order,
            "template": template,
            "used_core_num": 1,
            "single_core_m": problem.m,
            "single_core_n": problem.n,
            "single_core_k": problem.k,
            "unit_flag": bool(config.en_unit_flag) and "unit_flag" in self.chip.features and not own_fixpipe,
            "preload": bool(config.do_mte2_preload),
            "shuffle_k": bool(config.enable_kdim_reorder_load) and template == "mdl",
            "static_tiling": self.static_tiling is not None,
            "mix_mode": bool(shared),
            "ib_share": shared,
        }

    def bound_callbacks(self) -> BoundCallbacks | None:
        if not self.callbacks:
            return None
        return BoundCallbacks(self.callbacks, (self.inputs["A"].tensor, self.inputs["B"].tensor), self.user_values)

    def c_layout(self, m: int, n: int) -> Layout:
        return self.types.c.output_layout(m, n, self.config.is_enable_channel_split)

    def whole_c_layout(self, space: Space | None) -> Layout:
        """A C that is declared at VECIN may be written to GM all the same."""
        m, n = (self.org_shape if space is Space.GM and not self.batched else self.shape)[:2]
        return self.c_layout(m, self.org_shape.kc or n)

    def _extent(self, side: int, space: Space | None) -> tuple[int, int]:
        """Of an input as the caller holds it: in global memory a part of the whole, else just this core's part."""
        if space is Space.GM and not self.batched:
            return self.org_shape[side], (self.org_shape.ka, self.org_shape.kb)[side]
        return self.shape[side], self.shape[2]

    def _input_layout(self, side: int) -> Layout:
        name, kind = MATRICES[side], self.types[side]
        if (given := self.inputs.get(name)) is None:
            fault("uninitialized", f"this Matmul has no {name} yet; call set_tensor_{name.lower()} first")
        layout = kind.input_layout(side, *self._extent(side, kind.space), given.transposed, "A scales" in self.inputs)
        straight = kind.space is Space.UB and (Space.UB, Space.L1) in self.chip.routes and self.chip.has_fixpipe
        if straight and not layout.group:
            layout = replace(layout, pitch=round_up(layout.pitch, layout.dtype.c0))  # it is copied in whole blocks
        return replace(layout, bypass_l2=given.tensor.bypass_l2, constant=None if side else self.scalar_a)

    def _companions(self) -> tuple[Layout, ...]:
        if self.types.b.sparse:
            return (sparse_index_layout(self.org_shape.n),)
        if not all(name in self.inputs for name in SCALES):
            return ()
        return tuple(
            kind.scale_layout(side, *self._extent(side, kind.scale_space), self.inputs[name].transposed)
            for side, (kind, name) in enumerate(zip(self.types, SCALES))
        )

    def problem(self) -> Problem:
        bias = self.inputs["bias"].tensor.dtype if "bias" in self.inputs else None
        return Problem(
            *self.shape,
            self._input_layout(0),
            self._input_layout(1),
            self.whole_c_layout(self.types.c.space),
            bias,
            "per_column" if self.has_quant_vector else None if self.quant_word is None else "scalar",
            self._companions(),
        )
