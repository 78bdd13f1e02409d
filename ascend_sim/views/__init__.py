"""A result as a table, picture, page, trace or CSV."""
