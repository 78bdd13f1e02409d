"""What a card's own tools write: profiler tables and tiling logs."""
