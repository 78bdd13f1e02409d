"""Stored times that later runs are held to."""
