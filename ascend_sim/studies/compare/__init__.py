"""Runs side by side, and what differs between them. A *difference* is one run against the one before it."""
