"""A `Program` in, a `Result` out, through timing, numerics and hazards.

A *launch* is one run of a program. A *finding* is a fault or remark that it met, and its *breakdown* says where the
time went.
"""
