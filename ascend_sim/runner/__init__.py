"""A `Program` in, a `Result` out, through timing, numerics and hazards."""
