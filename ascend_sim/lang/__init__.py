"""The kernel language. Calling it records a `Program`; nothing runs until the program is launched."""
