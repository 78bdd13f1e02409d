"""Users' files and mappings in, checked records out; and files written whole, never over an input.

A *record* is one YAML document, list item or JSON line. Keys are *folded* before they are compared, so that `baseM`
and `base_m` are one.
"""
