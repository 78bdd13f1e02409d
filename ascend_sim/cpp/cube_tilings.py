"""Tilings that only the cube core's build of a kernel gives to REGIST_MATMUL_OBJ.

The vendor's attention operators pass a null pointer on the vector cores, which saves them copying it. Here the vector
core's object needs the tiling, so the cube cores are first run as far as that line.
"""

from typing import Any

from ascend_sim.cpp.scalar_access import RecordAgain
from ascend_sim.hardware.units import CoreKind
from ascend_sim.lang import blocks
from ascend_sim.lang.recorder import active
from ascend_sim.matmul.cube_tiling import TCubeTiling


class CubeTilings:
    def __init__(self, cube_has_own_build: bool) -> None:
        self.collecting = False
        """The next recording is of the cube cores alone, and only finds their tilings."""
        self._known = not cube_has_own_build
        self._tilings: dict[tuple[int, int], TCubeTiling] = {}
        """By block, and by the object's place among the macro's arguments."""
        self.calls: dict[str, Any] = {
            "collects_cube_tilings": lambda: self.collecting,
            "keep_cube_tiling": lambda place, tiling: self._tilings.setdefault(_key(place), tiling),
            "cube_has_tiling": self._has_tiling,
            "cube_tiling": lambda place: self._tilings[_key(place)],
        }

    def _has_tiling(self, place: int) -> bool:
        if not self._known and active().core.kind is CoreKind.VECTOR:
            self._known = self.collecting = True
            raise RecordAgain
        return _key(place) in self._tilings


def _key(place: int) -> tuple[int, int]:
    ratio = blocks.get_task_ratio() if active().core.kind is CoreKind.VECTOR else 1
    return blocks.get_block_idx() // ratio, place
