"""The vendor's high-level vector API. Each call is a sequence of basic vector instructions, recorded through `lang`.

step     One operation on whole matrices in UB: the instructions that it takes, and the barrier after them.
scratch  The part of UB that a call may overwrite: its `temp_buffer`, or else what the TPipe has left free.
round    As much of a call's data as its scratch holds at one time.
recipe   The steps of an element-wise function.
blocks   One value for each row, repeated over 32 bytes, which is how the softmax calls keep maxima and sums.
dense    One value for each row, with nothing between them.
host     The helpers that size a call's scratch and fill its tiling before the launch.
"""
