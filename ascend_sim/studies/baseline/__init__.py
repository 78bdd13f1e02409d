"""Stored times that later runs are held to. A *drift* is one result against its stored twin."""
