"""Custom operators: a folder with `op_host/` and `op_kernel/`, and no `main`.

definition   What the operator's `OpDef` declares: parameters, which are its inputs and outputs, and attributes.
combination  One column of the definition's lists of dtypes and formats. A call's arrays choose it.
tiling       What the operator's own tiling function gives for a call: blocks, a key, workspace sizes and bytes.
tiling key   A number that chooses among the kernel's variants. The kernel is built for one combination and one key.
"""
