"""What `tune` and `explain` need to know about matmul: which schedules to try, and how good each can be.

A *candidate* is a scenario with the plan that it resolves to. An *axis* is one choice of a search.
"""
