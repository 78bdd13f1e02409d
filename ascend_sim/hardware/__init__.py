"""What a chip is: its record, its data types and its fractal layouts."""
