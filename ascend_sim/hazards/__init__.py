"""Finding races, hangs, misused flags and reads of unwritten memory, by ordering and not by time.

lane       One pipe of one stream. A tick is the number of an instruction in it.
clock      For each lane, the last tick that is known to have finished.
footprint  The bytes that a view touches, wherever it is placed. A region is one at an address.
piece      Straight code that involves no other core, or one instruction that does.
round      How often a pipe ran a line before, from the same callers.
"""
