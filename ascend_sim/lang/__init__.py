"""The kernel language: Ascend C's calls, checked and recorded as instructions. Front ends build on `launch`.

block      One run of a kernel's body on one core. With more blocks than cores they run in waves.
recorder   What calls append their instructions to: one for the launch, and one for each block.
holder     A queue or TBuf, as the owner of part of a local buffer.
template   A function that is recorded once for each state that it is called in.
client     In a MIX kernel, the vector core whose Matmul calls a stream of the cube core serves.
"""
