"""Studies: questions that take several runs. Each has a folder, with its own `view` for people to read.

A *scenario* is one operator to time, as a user writes it, and a *result* is one run of it. A study's *outcome* is
what its Python call returns: rows of data that also print as the command does. The command and the call share the code.
"""
