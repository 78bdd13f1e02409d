"""pyasc's conventions for the Matmul object: its tile loop, its overloads and its registration."""

from collections.abc import Callable, Iterator
from functools import update_wrapper
from typing import Any, NoReturn

from ascend_sim.lang.faults import fault
from ascend_sim.lang.tensors import Tensor
from ascend_sim.lang.tpipe import TPipe
from ascend_sim.matmul.api.matmul import MatmulObject
from ascend_sim.matmul.cube_tiling import TCubeTiling


class Iteration:
    """What `iterate` returns: true if it gave a tile, and a loop over that tile and all the rest."""

    def __init__(self, advance: Callable[[], bool]) -> None:
        self._advance = advance
        self._has_tile = advance()

    def __bool__(self) -> bool:
        return self._has_tile

    def __iter__(self) -> Iterator[int]:
        count = 0
        while self._has_tile:
            yield count
            count, self._has_tile = count + 1, self._advance()

    def __enter__(self) -> NoReturn:
        fault("unsupported", "`with iterate()` is a loop only under @asc.jit; write `for count in mm.iterate():`")

    def __exit__(self, *_: object) -> None: ...


class Matmul(MatmulObject):
    """C = A x B + bias on a cube core. `matmul_config` is a MatmulConfig or a static tiling; Norm by default."""

    def iterate(
        self, en_partial_sum: bool = False, sync: bool = True, local_c_matrix: Tensor | None = None
    ) -> Iteration:
        """`next_tile`, to use as C++ does, `while mm.iterate():`, or as `for count in mm.iterate():`."""
        return Iteration(lambda: self.next_tile(en_partial_sum, sync, local_c_matrix))

    def iterate_batch(self, tensor: Tensor, *arguments: Any, **keywords: Any) -> None:
        """Multiply `batch_a` matrices of A by `batch_b` of B. Strides are in elements, and 0 is the layout's own.

        With `en_partial_sum` in the place of `batch_a`, it takes the arguments of `iterate_preset_batch`.
        """
        if "batch_a" in keywords or not arguments:
            preset = "batch_a" not in keywords and "en_partial_sum" in keywords
        else:
            in_place = all(self._settings.batch_counts) and not self._client.mix
            preset = arguments[0] == 0 or arguments[0] is True or (arguments[0] == 1 and in_place)
        (self.iterate_preset_batch if preset else super().iterate_batch)(tensor, *arguments, **keywords)

    update_wrapper(iterate_batch, MatmulObject.iterate_batch, assigned=())  # for its signature


def register_matmul(
    pipe: TPipe,
    workspace: Tensor | Matmul | None = None,
    matmul: Matmul | TCubeTiling | None = None,
    tiling: Matmul | TCubeTiling | None = None,
    *more: Matmul | TCubeTiling | None,
) -> None:
    """Give each Matmul object the tiling that follows it, if one does. Its messages need no workspace here."""
    last: Matmul | None = None
    for each in (workspace, matmul, tiling, *more):
        if isinstance(each, Matmul):
            last = each
        elif isinstance(each, TCubeTiling) and last:
            last.init(each)
    if last is None:
        fault("unsupported", "register_matmul(pipe, workspace, matmul, tiling) was given no Matmul object")
