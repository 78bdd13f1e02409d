"""A user's program, Python or C++, in place of a scenario.

A *call* is a program with all that one run of it needs. Its *keys* are what `--set` and an axis may change: `chip`,
`defines.NAME`, `args`, or a function's arguments. A *variant* is a call with some keys changed.

Calls are made from a command line, from Python or from a claim, and never from a scenario file.
"""
