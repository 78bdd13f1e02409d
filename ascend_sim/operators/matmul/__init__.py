"""Matmul: plain, batched and grouped.

- A *workload* is what a scenario asks for: its tensors in global memory, and what is applied to the sums.
- A *product* is one C = A x B + bias of a workload. A batch or a list of groups has several.
- A *block* is the part of a product that a core takes at a time, and a *slice* is a block's share of K.
- A *route* is how the sums in L0C become C: straight through Fixpipe, or by way of the vector cores.
- A *plan* is a workload with its tiling and its route.
"""
