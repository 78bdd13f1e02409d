"""Pinned runs. A *pin* is the exact cycles of one small run, and a digest of its output where that is computed.

`make pins` rewrites pins.json. A change that should move no cycles leaves that file as it is.
The runs use only the documented API, so they can also be made against another version of the simulator.
"""
