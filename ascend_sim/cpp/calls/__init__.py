"""The Python names that the headers call, one module for each family of headers."""
