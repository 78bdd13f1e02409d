"""Schedules, their rules, tile orders, L1 policies and the one tile loop."""
