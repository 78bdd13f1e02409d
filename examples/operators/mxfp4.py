"""CATLASS's MXFP4 sample from float arrays: its speed and error beside bfloat16's, under both schedulers."""

import numpy as np

import ascend_sim as sim

rng = np.random.default_rng(0)
a, b = rng.normal(size=(256, 1024)), rng.normal(size=(512, 1024))
policy = {"l1_tile": [256, 256, 448], "l0_tile": [256, 256, 128], "enable_unit_flag": True, "l1_scale_factor_k": 16}

for scheduler in ({"order": "swizzle"}, {"order": "aswt", "tail_split": "auto"}):
    found = sim.compare_mx(a, b, "mxfp4_e2m1", chip="950", transpose_b=True, schedule=policy | scheduler)
    busy = sum(load.mmads > 0 for load in found.mx.core_load)
    print(f"{scheduler['order']} keeps {busy} cores busy\n{found}\n")
