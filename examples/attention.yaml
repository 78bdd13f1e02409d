# One attention layer of Llama-3-8B, on a prompt of 1024 tokens.
name: prefill
op: attention
dtype: bfloat16
q_len: 1024
heads: 32
kv_heads: 8
head_dim: 128
causal: true
