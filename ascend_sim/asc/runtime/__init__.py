"""How a program chooses its chip and its kind of kernel."""
