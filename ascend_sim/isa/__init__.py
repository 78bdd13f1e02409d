"""What a kernel becomes once it is recorded. Timing, numerics and hazards all read this and nothing else.

program   One launch: a stream of instructions for each core.
view      A matrix laid over memory, which is how an instruction names its data.
body      Instructions that are recorded once. A Call runs one once, and a Repeat many times.
base      A global address that a body's views count from. Each Call gives its own.
folding   Turning the stretches that a stream repeats into Calls.
walk      Every instruction once, with no timing, in an order that the flags allow.
"""
