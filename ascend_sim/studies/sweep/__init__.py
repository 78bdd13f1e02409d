"""A grid of scenarios: its points, a row for each, the cliffs among them, and a file that can be resumed.

An *axis* is one key and its values, and a *point* one value of each. A *cliff* is a jump in time between neighbouring
points. The *journal* is the `--out` file.
"""
