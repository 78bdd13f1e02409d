"""What each instruction does to the bytes in the buffers.

*Codes* are elements as memory holds them, and *values* the numbers that they stand for. A *window* is part of an
array of values that never changes, so a copy records a window and moves no bytes.
"""
