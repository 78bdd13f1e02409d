"""GroupedMatmul: one x shared among four experts, one of them empty, with float and then with int8 weights."""

import numpy as np

import ascend_sim as sim

rng = np.random.default_rng(0)
x = rng.normal(size=(400, 256)).astype("float16")
weight = [rng.integers(-128, 128, (256, 512), "int8") for _ in range(4)]
scale = [np.full(512, 1 / 128, "float16")] * 4
group_list = [10, 10, 330, 400]  # running totals: 10, 0, 320 and 70 rows

plain = sim.grouped_matmul(x, [each * scale[0] for each in weight], group_list=group_list, split_item=3)
antiquant = sim.grouped_matmul(x, weight, antiquant_scale=scale, group_list=group_list, split_item=3)

for name, result in (("float16", plain), ("antiquant", antiquant)):
    print(f"{name}: {result.time_us:.1f} us, workspace {result.workspace_size:,} B")
print("equal results:", np.array_equal(plain.output, antiquant.output))
print("multiply-adds by core:", [load.macs for load in plain.core_load])
