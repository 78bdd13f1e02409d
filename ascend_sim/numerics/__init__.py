"""What each instruction does to the bytes in the buffers."""
