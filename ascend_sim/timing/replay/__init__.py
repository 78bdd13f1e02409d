"""The times that stepping gives, to the cycle, without stepping every op.

The pipes only add constants and take maxima, and only memory's answers are not known beforehand. So each transfer's
start is a formula of earlier transfers' ends. The formulas are derived once for each distinct stretch of ops, and
every transfer is then booked in the memory that stepping uses.

variable    A time that is only known during the run: a transfer's end, a flag from another core, or a named formula.
formula     The latest of a few variables, each plus some cycles.
chunk       Some tens of consecutive ops.
state       A core's clocks, queues and flags between two chunks, as formulas. In a loop the same few states recur.
transition  What a chunk does to one state.
slot        The place of a variable's value in its core's list of times.
script      The transitions of a whole job, with slots for their variables.
port        The reads, or the writes, of one pipe.
wave        The jobs that all cores run at about the same time. A very long run may skip waves: see `skip.py`.
row         The jobs that the cores of one group run together. Where groups make no waves, `thinning.py` skips rows.
"""
