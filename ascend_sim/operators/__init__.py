"""The built-in operators.

A *scenario* is what a user writes: an `op`, its shape and a chip. An *operator* resolves it into a *plan*, which has
nothing left open, and records the plan as a `Program`. `protocol.py` says what an operator must have, and
`registry.py` lists them.
"""
