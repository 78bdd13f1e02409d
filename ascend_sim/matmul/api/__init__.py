"""The vendor's Matmul object and host tiler, for any front end.

A `MatmulObject`'s setters fill its `MatmulSettings`. Its other calls go through a `CubeClient` to the `CubeServer` of
the core that multiplies: the caller's own, or in MIX mode its cube core. A *product* is one pass over the tiles of
A x B, and a *region* is a rectangle of C in the caller's tensor. The tilers are in `host`.
"""
