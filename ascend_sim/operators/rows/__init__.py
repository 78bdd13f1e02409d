"""Row operators: norms, softmax, activations, RoPE, quantisation and element-wise work, on the vector cores.

share      The rectangle of the result that one core makes.
tile       As much of a share as goes through UB at one time.
operand    A tensor, or one half of its columns, as the tiles meet it.
recipe     What an operator does to one tile. `kernel.py` is the skeleton around all of them.
statistic  One value for each row, such as its maximum, which takes the whole row to find.
sweep      One trip along rows that are wider than a tile. Each statistic takes one, and the result another.
"""
