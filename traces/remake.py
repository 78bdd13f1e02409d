"""Remake the pictures and traces in this folder: python traces/remake.py"""

from pathlib import Path

import ascend_sim as sim
from ascend_sim.inputs.files import read_records

HERE = Path(__file__).parent
ONE_CORE = {"used_core_num": 1, "l1_tile": [128, 256, 256], "l0_tile": [128, 256, 64]}


def buffered(name, stages):
    buffers = {f"{buffer}_stages": stages for buffer in ("l1a", "l1b", "l0a", "l0b")}
    return sim.run({"name": name, "m": 128, "n": 256, "k": 1536, "cache": "warm", "schedule": ONE_CORE | buffers})


def main():
    ladder = read_records(HERE.parent / "examples" / "ladder.yaml")
    sim.draw_timeline([sim.run(ladder[step]) for step in (3, 4, 8)], HERE / "ladder.png")

    single, double = buffered("single buffers", 1), buffered("double buffers", 2)
    sim.draw_timeline([single, double], HERE / "double_buffering.png")
    sim.write_trace(single, HERE / "single_buffers.json")
    sim.write_trace(double, HERE / "double_buffers.json")

    shape = {"name": "int8 with GELU", "m": 128, "n": 768, "k": 1024, "a": "int8", "c": "float16"}
    fused = sim.run(shape | {"epilogue": ["dequant", "gelu"], "schedule": {"template": "mdl", "used_core_num": 1}})
    sim.draw_timeline([fused], HERE / "cube_and_vector.png")
    sim.write_trace(fused, HERE / "cube_and_vector.json")


if __name__ == "__main__":
    main()
