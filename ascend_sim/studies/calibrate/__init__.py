"""Fitting a chip to measured runs."""
