"""When each instruction runs: costs, SimPy pipes, shared memory and the timeline. Times are whole cycles.

op          An instruction as a pipe sees it: its cost or its flag, without local addresses.
transfer    An op that reads or writes global memory. It is *booked* with L2 and DRAM when it starts.
routine     The ops of a template, or of a stretch of top-level code, unrolled.
job         One run of a routine, at its own global addresses. In a matmul, one tile.
limit       What a stretch of time is charged to: a pipe, L2, DRAM, synchronisation or the launch.
stepping    Running every op through the SimPy pipes, which define the model. `replay` gets the same times sooner.
"""
