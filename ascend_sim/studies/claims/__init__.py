"""Performance claims: a baseline, a variant, and what must hold between them."""
