"""Estimates beside runs on silicon."""
