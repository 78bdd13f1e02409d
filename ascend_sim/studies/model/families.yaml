# What a config.json of each model_type means by leaving a key out: the defaults of transformers 5.27.
# Only keys that bear on time or memory are here. `like` starts from another family.
# output_bias, qk_norm, extra_norms, gated_mlp and float32_router are what transformers' code does, with no key for it.
llama: {hidden_size: 4096, intermediate_size: 11008, num_hidden_layers: 32, num_attention_heads: 32, vocab_size: 32000}
llava: {like: llama}
mistral: {like: llama, intermediate_size: 14336, num_key_value_heads: 8, sliding_window: 4096}
mixtral: {like: mistral, sliding_window: null, num_experts: 8, num_experts_per_tok: 2}
phi3: {like: llama, hidden_size: 3072, intermediate_size: 8192, vocab_size: 32064}
llama4: {
  hidden_size: 5120, intermediate_size: 8192, intermediate_size_mlp: 16384, num_hidden_layers: 48, vocab_size: 202048,
  num_attention_heads: 40, num_key_value_heads: 8, head_dim: 128, attention_chunk_size: 8192, qk_norm: true,
  num_experts: 16, num_experts_per_tok: 1, n_shared_experts: 1}

qwen2: {
  like: llama, intermediate_size: 22016, vocab_size: 151936, num_key_value_heads: 32, attention_bias: true,
  output_bias: false, use_sliding_window: false, sliding_window: 4096, max_window_layers: 28}
qwen2_vl: {
  like: qwen2, hidden_size: 8192, intermediate_size: 29568, num_hidden_layers: 80, vocab_size: 152064,
  num_attention_heads: 64, num_key_value_heads: 8, max_window_layers: 80}
qwen2_5_vl: {like: qwen2_vl}
qwen2_moe: {
  like: qwen2, hidden_size: 2048, intermediate_size: 5632, num_hidden_layers: 24, num_attention_heads: 16,
  num_key_value_heads: 16, sliding_window_pattern: 2, num_experts: 60, num_experts_per_tok: 4,
  moe_intermediate_size: 1408, shared_expert_intermediate_size: 5632}
qwen3: {like: qwen2, head_dim: 128, attention_bias: false, output_bias: true, qk_norm: true}
qwen3_vl: {like: qwen3}
qwen3_moe: {
  like: qwen3, hidden_size: 2048, intermediate_size: 6144, num_hidden_layers: 24, num_key_value_heads: 4, head_dim: null,
  max_window_layers: null, num_experts: 128, num_experts_per_tok: 8, moe_intermediate_size: 768}
qwen3_vl_moe: {
  like: qwen3_moe, intermediate_size: 5632, num_attention_heads: 16, num_key_value_heads: 16, num_experts: 60,
  num_experts_per_tok: 4, moe_intermediate_size: 1408}

deepseek_v2: {
  like: llama, vocab_size: 102400, q_lora_rank: 1536, kv_lora_rank: 512, qk_nope_head_dim: 128, qk_rope_head_dim: 64,
  v_head_dim: 128, num_experts: 64, n_shared_experts: 2, moe_intermediate_size: 1407, float32_router: true}
deepseek_v3: {
  like: deepseek_v2, hidden_size: 7168, intermediate_size: 18432, num_hidden_layers: 61, vocab_size: 129280,
  num_attention_heads: 128, num_experts: 256, num_experts_per_tok: 8, n_shared_experts: 1, moe_intermediate_size: 2048,
  first_k_dense_replace: 3}
kimi_k2: {like: deepseek_v3}
deepseek_v32: {like: deepseek_v3, index_topk: 2048, index_head_dim: 128, index_n_heads: 64}

glm: {
  like: llama, intermediate_size: 13696, num_hidden_layers: 40, vocab_size: 151552, num_key_value_heads: 2,
  head_dim: 128, attention_bias: true, output_bias: false}
glm4: {like: glm, extra_norms: true}
glm4_moe: {
  like: glm, intermediate_size: 10944, num_hidden_layers: 46, num_attention_heads: 96, num_key_value_heads: 8,
  head_dim: null, attention_bias: false, num_experts: 128, num_experts_per_tok: 8, n_shared_experts: 1,
  moe_intermediate_size: 1408, first_k_dense_replace: 1, float32_router: true}
glm4_moe_lite: {
  like: deepseek_v3, hidden_size: 2048, intermediate_size: 10240, num_hidden_layers: 47, vocab_size: 154880,
  num_attention_heads: 20, q_lora_rank: 768, qk_nope_head_dim: 192, v_head_dim: 256, num_experts: 64,
  num_experts_per_tok: 4, moe_intermediate_size: 1536, first_k_dense_replace: 1}
glm_moe_dsa: {
  like: deepseek_v32, hidden_size: 6144, intermediate_size: 12288, num_hidden_layers: 78, vocab_size: 154880,
  num_attention_heads: 64, q_lora_rank: 2048, qk_nope_head_dim: 192, v_head_dim: 256, index_n_heads: 32}

gpt_oss: {
  hidden_size: 2880, intermediate_size: 2880, num_hidden_layers: 36, vocab_size: 201088, num_attention_heads: 64,
  num_key_value_heads: 8, head_dim: 64, attention_bias: true, sliding_window: 128, sliding_window_pattern: 2,
  num_experts: 128, num_experts_per_tok: 4}

gemma: {
  hidden_size: 3072, intermediate_size: 24576, num_hidden_layers: 28, vocab_size: 256000, num_attention_heads: 16,
  num_key_value_heads: 16, head_dim: 256, hidden_act: gelu, gated_mlp: true, tie_word_embeddings: true}
gemma2: {
  like: gemma, hidden_size: 2304, intermediate_size: 9216, num_hidden_layers: 26, num_attention_heads: 8,
  num_key_value_heads: 4, sliding_window: 4096, sliding_window_pattern: 2, extra_norms: true}
gemma3: {like: gemma2, vocab_size: 262208, sliding_window_pattern: 6, qk_norm: true}
gemma4: {
  like: gemma3, num_hidden_layers: 30, vocab_size: 262144, sliding_window: 512, global_head_dim: 512,
  hidden_size_per_layer_input: 256}

minimax: {like: mixtral, linear_attention: true}
minimax_m2: {
  hidden_size: 3072, intermediate_size: 1536, num_hidden_layers: 62, vocab_size: 200064, num_attention_heads: 48,
  num_key_value_heads: 8, head_dim: 128, qk_norm: true, num_experts: 256, num_experts_per_tok: 8}
