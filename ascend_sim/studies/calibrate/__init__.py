"""Fitting a chip's constants to measured runs. docs/accuracy.md gives the method.

A *slope* is the share of a time that is proportional to a constant. A *fold* is a fifth of the runs, which is scored
with constants fitted to the rest.
"""
