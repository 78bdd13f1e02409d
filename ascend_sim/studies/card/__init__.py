"""A simulated run beside the pipe times that a card measured."""
