"""When each instruction runs: costs, SimPy pipes, shared memory and the timeline."""
