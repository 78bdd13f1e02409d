"""A grid of scenarios: its points, a row for each, the cliffs among them, and a file that can be resumed."""
