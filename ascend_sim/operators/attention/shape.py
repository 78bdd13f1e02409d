"""What is attended to, whatever the schedule."""

from msgspec import Struct

from ascend_sim.hardware.dtypes import DType
from ascend_sim.hardware.units import round_up

MLA_DIMS = 576, 512


class AttentionShape(Struct, frozen=True, kw_only=True):
    """Q, K, V and the output each lie as (tokens, heads, dim), one sequence after another."""

    dtype: DType
    q_lens: tuple[int, ...]
    kv_lens: tuple[int, ...]
    heads: int
    kv_heads: int
    head_dim: int
    v_head_dim: int
    causal: bool
    page_size: int | None
    scale: float

    @property
    def group(self) -> int:
        """Heads of Q for each head of K and V."""
        return self.heads // self.kv_heads

    @property
    def latent(self) -> bool:
        """V is the first columns of K, as in MLA."""
        return (self.head_dim, self.v_head_dim) == MLA_DIMS

    @property
    def stored_kv_lens(self) -> list[int]:
        """In a paged cache each sequence takes whole pages."""
        return [round_up(length, self.page_size or 1) for length in self.kv_lens]

    @property
    def kv_head_bytes(self) -> int:
        """Of K and V, for one head of one token."""
        return self.dtype.bytes_of(self.head_dim + (0 if self.latent else self.v_head_dim))

    @property
    def kv_bytes(self) -> int:
        return sum(self.kv_lens) * self.kv_heads * self.kv_head_bytes
