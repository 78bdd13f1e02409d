"""A language model on one device, from its Hugging Face config: its whole steps, or a table of its matmuls.

A *step* is one prefill or one decode. A *deployment* is a chip and the types to time it in. A layer's *work* is its
matmuls, other operators and collectives; but for those, each half of it runs as one chain.
"""
