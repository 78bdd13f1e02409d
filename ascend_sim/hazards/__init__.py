"""Races, unwritten reads and flag faults, judged by ordering and never by simulated time."""
