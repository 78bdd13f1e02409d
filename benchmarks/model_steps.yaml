# Published times of whole steps on real chips, host included. A batch is that of one tensor-parallel group.
# The sources, by the start of a run's name:
#   recipes     hicann/cann-recipes-infer fbc225d, models/qwen and integration/sglang/qwen3-moe
#   chitu       thu-pacman/chitu 96cd98d, docs/en/PERFORMANCE.md: the batch over the output tokens a second
#   xlite       vllm-project/vllm-ascend pull request 4526, which also has the aclgraph run
#   profile     Horacehxw/msModeling 39df672, comm_alignment_report_20260312.md: from the all-reduces in a profile
#   msmodeling  Ascend/msmodeling 84fec85 and c1f5828, the baselines of its benchmark cases. Those of Qwen are not
#               said to be measurements
models:
  Qwen3-8B: {
    model_type: qwen3, hidden_size: 4096, intermediate_size: 12288, num_hidden_layers: 36, num_attention_heads: 32,
    num_key_value_heads: 8, head_dim: 128, vocab_size: 151936}
  Qwen3-32B: {
    model_type: qwen3, hidden_size: 5120, intermediate_size: 25600, num_hidden_layers: 64, num_attention_heads: 64,
    num_key_value_heads: 8, head_dim: 128, vocab_size: 151936}
  Qwen3-30B-A3B: {
    model_type: qwen3_moe, hidden_size: 2048, intermediate_size: 6144, num_hidden_layers: 48, num_attention_heads: 32,
    num_key_value_heads: 4, head_dim: 128, vocab_size: 151936, moe_intermediate_size: 768, num_experts: 128,
    num_experts_per_tok: 8}
  Kimi-K2.5: {
    model_type: kimi_k2, hidden_size: 7168, intermediate_size: 18432, num_hidden_layers: 61, num_attention_heads: 64,
    num_key_value_heads: 64, vocab_size: 163840, moe_intermediate_size: 2048, n_routed_experts: 384, n_shared_experts: 1,
    num_experts_per_tok: 8, first_k_dense_replace: 1, q_lora_rank: 1536, kv_lora_rank: 512, qk_nope_head_dim: 128,
    qk_rope_head_dim: 64, v_head_dim: 128}
  MiniMax-M2.7: {
    model_type: minimax_m2, hidden_size: 3072, intermediate_size: 1536, num_hidden_layers: 62, num_attention_heads: 48,
    num_key_value_heads: 8, head_dim: 128, vocab_size: 200064, num_local_experts: 256, num_experts_per_tok: 8}
  Qwen3-235B-A22B: {
    model_type: qwen3_moe, hidden_size: 4096, intermediate_size: 12288, num_hidden_layers: 94, num_attention_heads: 64,
    num_key_value_heads: 4, head_dim: 128, vocab_size: 151936, moe_intermediate_size: 1536, num_experts: 128,
    num_experts_per_tok: 8}
runs:
  recipes-qwen3-8b-bf16-tp1:
    {model: Qwen3-8B, chip: A3, tp: 1, batch: 1, input: 40, output: 256, tpot_ms: 15.48}
  recipes-qwen3-8b-w8a8-tp2:
    {model: Qwen3-8B, chip: A3, tp: 2, quant: w8a8, batch: 1, input: 40, output: 256, tpot_ms: 7.9}
  chitu-qwen3-32b-b1:
    {model: Qwen3-32B, chip: 910B2, tp: 2, batch: 1, input: 128, output: 1024, tpot_ms: 41.0}
  chitu-qwen3-32b-b4:
    {model: Qwen3-32B, chip: 910B2, tp: 2, batch: 4, input: 128, output: 1024, tpot_ms: 47.31}
  chitu-qwen3-32b-b8:
    {model: Qwen3-32B, chip: 910B2, tp: 2, batch: 8, input: 128, output: 1024, tpot_ms: 54.43}
  chitu-qwen3-32b-b32:
    {model: Qwen3-32B, chip: 910B2, tp: 2, batch: 32, input: 128, output: 1024, tpot_ms: 68.01}
  chitu-qwen3-32b-b64:
    {model: Qwen3-32B, chip: 910B2, tp: 2, batch: 64, input: 128, output: 1024, tpot_ms: 79.48}
  xlite-qwen3-32b-b1:
    {model: Qwen3-32B, chip: 910B3, tp: 8, batch: 1, input: 512, output: 512, ttft_ms: 71.26, tpot_ms: 12.78}
  aclgraph-qwen3-32b-b1:
    {model: Qwen3-32B, chip: 910B3, tp: 8, batch: 1, input: 512, output: 512, tpot_ms: 16.75}
  profile-qwen3-32b-tp16-b1:
    {model: Qwen3-32B, chip: A3, tp: 16, batch: 1, input: 4096, output: 1536, tpot_ms: 15.65}
  profile-qwen3-32b-tp16-b16:
    {model: Qwen3-32B, chip: A3, tp: 16, batch: 16, input: 4096, output: 1536, tpot_ms: 19.39}
  msmodeling-qwen3-8b-decode:
    {model: Qwen3-8B, chip: 910B2, tp: 2, batch: 32, input: 1536, output: 1, tpot_ms: 15.406}
  msmodeling-qwen3-30b-a3b-decode:
    {model: Qwen3-30B-A3B, chip: A3, tp: 4, batch: 1, input: 3450, output: 1, tpot_ms: 8.871}
  msmodeling-qwen3-30b-a3b-prefill:
    {model: Qwen3-30B-A3B, chip: A3, tp: 4, batch: 1, input: 3200, output: 1, ttft_ms: 103.2}
  msmodeling-kimi-k2.5-prefill-3500:
    {model: Kimi-K2.5, chip: Ascend910_9362, tp: 4, ep: 16, quant: w4a8, batch: 1, input: 3500, output: 1, ttft_ms: 492.289}
  msmodeling-kimi-k2.5-prefill-8000:
    {model: Kimi-K2.5, chip: Ascend910_9362, tp: 4, ep: 16, quant: w4a8, batch: 1, input: 8000, output: 1, ttft_ms: 1342.0}
  msmodeling-minimax-m2.7-decode:
    {model: MiniMax-M2.7, chip: Ascend910_9362, tp: 8, ep: 16, quant: w8a8, batch: 12, input: 3900, output: 1, tpot_ms: 22.27}
  msmodeling-minimax-m2.7-prefill:
    {model: MiniMax-M2.7, chip: Ascend910_9362, tp: 8, ep: 16, quant: w8a8, batch: 2, input: 3538, output: 1, ttft_ms: 269.58}
  recipes-qwen3-235b-ep64:
    {model: Qwen3-235B-A22B, chip: A3, tp: 4, ep: 64, quant: w8a8, batch: 16, input: 5120, output: 500, tpot_ms: 30}
