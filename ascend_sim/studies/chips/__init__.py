"""The built-in chips, and how well each is calibrated."""
