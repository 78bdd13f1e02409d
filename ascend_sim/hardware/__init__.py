"""What a chip is: its record, its data types and its fractal layouts.

A *family* has one file in configs/, and a *SoC* is a few changes to it. A *feature* is something that only some
chips can do, and has a name in the file. A *block* is 32 bytes, and a *fractal* 16 rows of one block each.
"""
