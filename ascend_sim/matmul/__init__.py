"""Matmul on a cube core: problems, schedules and their rules, the one tile loop, and in `api` the vendor's object.

From large to small:

- A *problem* is one C = A x B + bias, with its operands' layouts.
- A *block* is what one core computes at one go: singleCoreM x singleCoreN of C, over singleCoreK.
- A *tile* is the part of a block that L0C holds at once.
- A *panel* is the stretch of K, of A or of B, that one copy brings into L1.
- A *base block* is one Mmad's work, baseM x baseN x baseK.

A *schedule* is what a user writes, and may leave gaps; a *tiling* is a schedule with none. A *template* is one of the
vendor's ways to use L1, such as Norm or MDL. *Side* 0 is A, and side 1 is B.
"""
