"""The hand-written kernels of the built-in claims. Only `tile.py` is shared between them."""
