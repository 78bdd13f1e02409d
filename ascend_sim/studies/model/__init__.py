"""Every matmul of a language model, from its Hugging Face config.

A *step* is one prefill or one decode on one device. A *deployment* is a chip and a type to time it in.
"""
