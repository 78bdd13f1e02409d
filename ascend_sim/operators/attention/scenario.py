"""An attention scenario. docs/operators.md describes its keys."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta

from ascend_sim.errors import SimError
from ascend_sim.hardware.catalog import ChipSpec
from ascend_sim.hardware.dtypes import BFLOAT16, FLOAT16, DType, dtype_named
from ascend_sim.inputs.schema import convert, lookup
from ascend_sim.operators.attention.schedule import AttentionSchedule
from ascend_sim.operators.attention.shape import AttentionShape
from ascend_sim.operators.scenario import BaseScenario, BaseScenarioFile

MAX_SEQUENCES, WIDEST_V = 65_536, 512
TokenCount = Annotated[int, Meta(ge=1, le=2**31 - 1)]
TokenCounts = TokenCount | Annotated[tuple[TokenCount, ...], Meta(min_length=1, max_length=MAX_SEQUENCES)]
HeadCount = Annotated[int, Meta(ge=1, le=4096)]
HeadDim = Annotated[int, Meta(ge=1, le=1024)]


class AttentionFile(BaseScenarioFile, frozen=True, kw_only=True):
    """Attention's scenario as it is written."""

    schedule_keys = AttentionSchedule

    op: Literal["attention"]
    dtype: str = "float16"
    batch: Annotated[int, Meta(ge=1, le=MAX_SEQUENCES)] | None = None
    q_len: TokenCounts
    kv_len: TokenCounts | None = None
    heads: HeadCount
    kv_heads: HeadCount | None = None
    head_dim: HeadDim
    v_head_dim: Annotated[int, Meta(ge=1, le=WIDEST_V)] | None = None
    causal: bool = False
    page_size: Annotated[int, Meta(ge=16, le=65_536, multiple_of=16)] | None = None
    scale: Annotated[float, Meta(ge=-1e6, le=1e6)] | None = None


class AttentionScenario(BaseScenario, frozen=True, kw_only=True):
    dtype: DType
    batch: int
    q_len: int | tuple[int, ...]
    kv_len: int | tuple[int, ...]
    heads: int
    kv_heads: int
    head_dim: int
    v_head_dim: int
    causal: bool
    page_size: int | None
    scale: float | None
    schedule: Literal["library", "best"] | AttentionSchedule

    @property
    def shape(self) -> AttentionShape:
        return AttentionShape(
            q_lens=_each(self.q_len, self.batch),
            kv_lens=_each(self.kv_len, self.batch),
            scale=self.head_dim**-0.5 if self.scale is None else self.scale,
            **{
                key: getattr(self, key)
                for key in ("dtype", "heads", "kv_heads", "head_dim", "v_head_dim", "causal", "page_size")
            },
        )


def _each(lengths: int | tuple[int, ...], batch: int) -> tuple[int, ...]:
    return lengths if isinstance(lengths, tuple) else (lengths,) * batch


def _batch(file: AttentionFile) -> int:
    lists = {key: len(value) for key in ("q_len", "kv_len") if isinstance(value := getattr(file, key), tuple)}
    batch = file.batch or next(iter(lists.values()), 1)
    for key, count in lists.items():
        if count != batch:
            raise SimError(f"scenario.{key}: it lists {count} lengths for {batch} sequences; give one, or one for each")
    return batch


def _spread(lengths: int | tuple[int, ...]) -> str:
    return str(lengths) if isinstance(lengths, int) else f"{min(lengths)}..{max(lengths)}"


def parse_scenario(mapping: Mapping[str, Any], folder: Path, chip: ChipSpec | None) -> AttentionScenario:
    file = convert(mapping, AttentionFile, "scenario")
    batch, kv_len, kv_heads = _batch(file), file.kv_len or file.q_len, file.kv_heads or file.heads
    if (dtype := dtype_named(file.dtype, "scenario.dtype")) not in (FLOAT16, BFLOAT16):
        raise SimError(f"scenario.dtype: attention does not take {dtype}; use float16 or bfloat16")
    if not file.v_head_dim and file.head_dim > WIDEST_V:
        raise SimError(
            f"scenario.v_head_dim: it follows head_dim, {file.head_dim}, and may be {WIDEST_V} at most; state it"
        )
    if file.heads % kv_heads:
        raise SimError(f"scenario.kv_heads: {kv_heads} does not divide the {file.heads} heads; use a number that does")
    for queries, keys in zip(_each(file.q_len, batch), _each(kv_len, batch)):
        if file.causal and queries > keys:
            raise SimError(
                f"scenario.q_len: under a causal mask the first of {queries:,} queries sees none of {keys:,} keys;"
                " make kv_len at least q_len, or leave out causal"
            )
    named = isinstance(file.schedule, str)
    schedule: Any = file.schedule if named else convert(lookup(mapping, "schedule"), AttentionSchedule, "schedule")
    name = f"attention {batch}x{file.heads}x{_spread(file.q_len)}x{_spread(kv_len)} {dtype}"
    return AttentionScenario(
        **file.common_fields(name, folder, chip),
        dtype=dtype,
        batch=batch,
        q_len=file.q_len,
        kv_len=kv_len,
        heads=file.heads,
        kv_heads=kv_heads,
        head_dim=file.head_dim,
        v_head_dim=file.v_head_dim or file.head_dim,
        causal=file.causal,
        page_size=file.page_size,
        scale=file.scale,
        schedule=schedule,
    )
