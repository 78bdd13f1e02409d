"""`op: chain`: scenarios that run one after another on one device.

A *step* is one of them, and a launch of its own. An input is *linked* if it is a tensor that an earlier step wrote.
"""
