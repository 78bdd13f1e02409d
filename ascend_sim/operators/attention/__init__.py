"""Attention with an online softmax: S = Q K^T, P = exp(S - max), O = P V / sum.

task     A block of rows of Q against their keys. A row is one head of one token, and a task's heads share a KV head.
step     One block of a task's keys. It *leads* with S and P, and *trails* with O, some steps later.
part     A task that was cut between two cores' shares. Its O is merged with the other parts' after a barrier.
slot     Where a step's S, P and O lie on their way between a cube core and its vector cores.
run      A few like steps of a task. Each distinct one is recorded once.
"""
