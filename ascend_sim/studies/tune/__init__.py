"""Finding the fastest schedule among those that a scenario leaves open.

A *candidate* is a legal schedule, and a *trial* is one that was simulated. A candidate is *pruned* if its lower bound
shows that it cannot be among the fastest.
"""
