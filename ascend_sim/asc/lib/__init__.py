"""pyasc's host-side libraries."""
