"""What a card's own tools write, profiler tables and tiling logs, as scenarios and measured times.

A *launch* is one row of `op_summary` or `kernel_details`. A *card* is the per-core `PipeUtilization.csv` of one kernel.
"""
