"""Scenarios, and the operators that run them as thin callers of the tile loop."""
