"""Performance claims: a baseline, a variant, and what must hold between them.

The baseline and the variant are a claim's *sides*. A *case* is a claim on one chip with one value of each parameter,
and a *verdict* is what became of it.
"""
