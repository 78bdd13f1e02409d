"""Users' files and mappings in, checked records out."""
