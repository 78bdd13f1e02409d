# The library's attention, under 1.5 ms: an even spread by source, chip and time, chosen blind to the error.
# Times are microseconds on real chips; each source is repository@commit. Like runs share a fold.
- {name: aic_decode-0076, op: attention, chip: 910B2, dtype: bfloat16, batch: 128, q_len: 1, kv_len: 256, heads: 40, kv_heads: 8, head_dim: 128, causal: false, cache: warm,
   measured: {time_us: 182.74, source: hudingyi688/aiconfigurator-npu@90d7765a92, fold: 4}}
- {name: aic_decode-0039, op: attention, chip: 910B2, dtype: bfloat16, batch: 32, q_len: 1, kv_len: 1024, heads: 16, kv_heads: 16, head_dim: 128, causal: false, cache: warm,
   measured: {time_us: 260.99, source: hudingyi688/aiconfigurator-npu@90d7765a92, fold: 0}}
- {name: aic_decode-0088, op: attention, chip: 910B2, dtype: bfloat16, batch: 128, q_len: 1, kv_len: 4096, heads: 64, kv_heads: 1, head_dim: 128, causal: false, cache: warm,
   measured: {time_us: 294.58, source: hudingyi688/aiconfigurator-npu@90d7765a92, fold: 4}}
- {name: aic_decode-0007, op: attention, chip: 910B2, dtype: bfloat16, batch: 4, q_len: 1, kv_len: 4096, heads: 40, kv_heads: 40, head_dim: 128, causal: false, cache: warm,
   measured: {time_us: 319.95, source: hudingyi688/aiconfigurator-npu@90d7765a92, fold: 1}}
- {name: aic_decode-0020, op: attention, chip: 910B2, dtype: bfloat16, batch: 8, q_len: 1, kv_len: 16384, heads: 32, kv_heads: 4, head_dim: 128, causal: false, cache: warm,
   measured: {time_us: 406.06, source: hudingyi688/aiconfigurator-npu@90d7765a92, fold: 0}}
- {name: aic_decode-0014, op: attention, chip: 910B2, dtype: bfloat16, batch: 8, q_len: 1, kv_len: 4096, heads: 32, kv_heads: 32, head_dim: 128, causal: false, cache: warm,
   measured: {time_us: 487.66, source: hudingyi688/aiconfigurator-npu@90d7765a92, fold: 0}}
- {name: aic_decode-0082, op: attention, chip: 910B2, dtype: bfloat16, batch: 128, q_len: 1, kv_len: 1024, heads: 64, kv_heads: 8, head_dim: 128, causal: false, cache: warm,
   measured: {time_us: 604.93, source: hudingyi688/aiconfigurator-npu@90d7765a92, fold: 2}}
- {name: aic_decode-0030, op: attention, chip: 910B2, dtype: bfloat16, batch: 16, q_len: 1, kv_len: 8192, heads: 16, kv_heads: 8, head_dim: 128, causal: false, cache: warm,
   measured: {time_us: 613.81, source: hudingyi688/aiconfigurator-npu@90d7765a92, fold: 2}}
- {name: aic_decode-0015, op: attention, chip: 910B2, dtype: bfloat16, batch: 8, q_len: 1, kv_len: 4096, heads: 40, kv_heads: 40, head_dim: 128, causal: false, cache: warm,
   measured: {time_us: 628.48, source: hudingyi688/aiconfigurator-npu@90d7765a92, fold: 1}}
- {name: aic_decode-0011, op: attention, chip: 910B2, dtype: bfloat16, batch: 4, q_len: 1, kv_len: 8192, heads: 64, kv_heads: 64, head_dim: 128, causal: false, cache: warm,
   measured: {time_us: 964.15, source: hudingyi688/aiconfigurator-npu@90d7765a92, fold: 0}}
- {name: aic_decode-0062, op: attention, chip: 910B2, dtype: bfloat16, batch: 64, q_len: 1, kv_len: 4096, heads: 64, kv_heads: 8, head_dim: 128, causal: false, cache: warm,
   measured: {time_us: 1134.13, source: hudingyi688/aiconfigurator-npu@90d7765a92, fold: 2}}
- {name: aic_prefill-0019, op: attention, chip: 910B2, dtype: bfloat16, batch: 8, q_len: 512, kv_len: 512, heads: 16, kv_heads: 4, head_dim: 128, causal: true, cache: warm,
   measured: {time_us: 238.93, source: hudingyi688/aiconfigurator-npu@90d7765a92, fold: 3}}
- {name: aic_prefill-0027, op: attention, chip: 910B2, dtype: bfloat16, batch: 16, q_len: 512, kv_len: 512, heads: 16, kv_heads: 16, head_dim: 128, causal: true, cache: warm,
   measured: {time_us: 348.64, source: hudingyi688/aiconfigurator-npu@90d7765a92, fold: 4}}
- {name: aic_prefill-0004, op: attention, chip: 910B2, dtype: bfloat16, batch: 1, q_len: 4096, kv_len: 4096, heads: 16, kv_heads: 4, head_dim: 128, causal: true, cache: warm,
   measured: {time_us: 564.95, source: hudingyi688/aiconfigurator-npu@90d7765a92, fold: 1}}
- {name: aic_prefill-0020, op: attention, chip: 910B2, dtype: bfloat16, batch: 8, q_len: 512, kv_len: 512, heads: 64, kv_heads: 1, head_dim: 128, causal: true, cache: warm,
   measured: {time_us: 815.56, source: hudingyi688/aiconfigurator-npu@90d7765a92, fold: 0}}
- {name: aic_prefill-0029, op: attention, chip: 910B2, dtype: bfloat16, batch: 16, q_len: 512, kv_len: 512, heads: 40, kv_heads: 8, head_dim: 128, causal: true, cache: warm,
   measured: {time_us: 1045.5, source: hudingyi688/aiconfigurator-npu@90d7765a92, fold: 1}}
- {name: aic_prefill-0014, op: attention, chip: 910B2, dtype: bfloat16, batch: 4, q_len: 2048, kv_len: 2048, heads: 32, kv_heads: 1, head_dim: 128, causal: true, cache: warm,
   measured: {time_us: 1372.55, source: hudingyi688/aiconfigurator-npu@90d7765a92, fold: 0}}
- {name: cannbench-0064, op: attention, chip: 910B2, dtype: float16, batch: 2, q_len: 128, kv_len: 128, heads: 128, kv_heads: 1, head_dim: 576, v_head_dim: 512, causal: true, cache: cold,
   measured: {time_us: 122.25, source: hicann/cann-bench@d59d44ca1c, fold: 4}}
- {name: cannbench-0038, op: attention, chip: 910B2, dtype: bfloat16, batch: 16, q_len: 1, kv_len: 2048, heads: 96, kv_heads: 8, head_dim: 128, causal: false, cache: cold,
   measured: {time_us: 145.54, source: hicann/cann-bench@d59d44ca1c, fold: 0}}
- {name: cannbench-0069, op: attention, chip: 910B2, dtype: bfloat16, batch: 32, q_len: 1, kv_len: 2048, heads: 128, kv_heads: 1, head_dim: 576, v_head_dim: 512, causal: false, cache: cold,
   measured: {time_us: 187.72, source: hicann/cann-bench@d59d44ca1c, fold: 2}}
- {name: cannbench-0070, op: attention, chip: 910B2, dtype: float16, batch: 60, q_len: 1, kv_len: 2048, heads: 128, kv_heads: 1, head_dim: 576, v_head_dim: 512, causal: false, cache: cold,
   measured: {time_us: 287.75, source: hicann/cann-bench@d59d44ca1c, fold: 2}}
- {name: cannbench-0003, op: attention, chip: 910B2, dtype: float16, batch: 4, q_len: 1024, kv_len: 1024, heads: 16, kv_heads: 16, head_dim: 256, causal: true, cache: cold,
   measured: {time_us: 337.63, source: hicann/cann-bench@d59d44ca1c, fold: 2}}
- {name: cannbench-0043, op: attention, chip: 910B2, dtype: float16, batch: 128, q_len: 4, kv_len: 512, heads: 128, kv_heads: 8, head_dim: 128, causal: true, cache: cold,
   measured: {time_us: 413.25, source: hicann/cann-bench@d59d44ca1c, fold: 4}}
- {name: cannbench-0008, op: attention, chip: 910B2, dtype: float16, batch: 128, q_len: 1, kv_len: 128, heads: 32, kv_heads: 32, head_dim: 128, causal: false, cache: cold,
   measured: {time_us: 527.55, source: hicann/cann-bench@d59d44ca1c, fold: 2}}
- {name: cannbench-0074, op: attention, chip: 910B2, dtype: bfloat16, batch: 2, q_len: 512, kv_len: 512, heads: 128, kv_heads: 1, head_dim: 576, v_head_dim: 512, causal: true, cache: cold,
   measured: {time_us: 706.15, source: hicann/cann-bench@d59d44ca1c, fold: 3}}
- {name: cannbench-0017, op: attention, chip: Ascend950PR_9579, dtype: bfloat16, batch: 2, q_len: 512, kv_len: 128, heads: 16, kv_heads: 16, head_dim: 128, causal: false, cache: cold,
   measured: {time_us: 13.55, source: hicann/cann-bench@d59d44ca1c, fold: 1}}
- {name: cannbench-0015, op: attention, chip: Ascend950PR_9579, dtype: float16, batch: 2, q_len: 256, kv_len: 256, heads: 8, kv_heads: 8, head_dim: 256, causal: true, cache: cold,
   measured: {time_us: 19.46, source: hicann/cann-bench@d59d44ca1c, fold: 4}}
- {name: cannbench-0089, op: attention, chip: Ascend950PR_9579, dtype: float16, batch: 2, q_len: 128, kv_len: 128, heads: 128, kv_heads: 1, head_dim: 576, v_head_dim: 512, causal: true, cache: cold,
   measured: {time_us: 75.72, source: hicann/cann-bench@d59d44ca1c, fold: 4}}
- {name: cannbench-0084, op: attention, chip: Ascend950PR_9579, dtype: float16, batch: 16, q_len: 1, kv_len: 2048, heads: 128, kv_heads: 1, head_dim: 576, v_head_dim: 512, causal: false, cache: cold,
   measured: {time_us: 97.23, source: hicann/cann-bench@d59d44ca1c, fold: 2}}
- {name: cannbench-0019, op: attention, chip: Ascend950PR_9579, dtype: bfloat16, batch: 4, q_len: 1024, kv_len: 1024, heads: 32, kv_heads: 32, head_dim: 128, causal: true, cache: cold,
   measured: {time_us: 138.0, source: hicann/cann-bench@d59d44ca1c, fold: 1}}
- {name: cannbench-0053, op: attention, chip: Ascend950PR_9579, dtype: bfloat16, batch: 4, q_len: 512, kv_len: 512, heads: 128, kv_heads: 8, head_dim: 128, causal: true, cache: cold,
   measured: {time_us: 150.66, source: hicann/cann-bench@d59d44ca1c, fold: 4}}
- {name: cannbench-0022, op: attention, chip: Ascend950PR_9579, dtype: float16, batch: 16, q_len: 1, kv_len: 1024, heads: 32, kv_heads: 32, head_dim: 128, causal: false, cache: cold,
   measured: {time_us: 205.34, source: hicann/cann-bench@d59d44ca1c, fold: 1}}
- {name: cannbench-0086, op: attention, chip: Ascend950PR_9579, dtype: float16, batch: 60, q_len: 1, kv_len: 2048, heads: 128, kv_heads: 1, head_dim: 576, v_head_dim: 512, causal: false, cache: cold,
   measured: {time_us: 224.0, source: hicann/cann-bench@d59d44ca1c, fold: 2}}
- {name: cannbench-0026, op: attention, chip: Ascend950PR_9579, dtype: float16, batch: 60, q_len: 1, kv_len: 512, heads: 16, kv_heads: 16, head_dim: 256, causal: false, cache: cold,
   measured: {time_us: 383.15, source: hicann/cann-bench@d59d44ca1c, fold: 2}}
- {name: cannbench-0060, op: attention, chip: Ascend950PR_9579, dtype: float16, batch: 128, q_len: 4, kv_len: 512, heads: 128, kv_heads: 8, head_dim: 128, causal: true, cache: cold,
   measured: {time_us: 991.33, source: hicann/cann-bench@d59d44ca1c, fold: 4}}
- {name: cannbench_fa-0019, op: attention, chip: 910B2, dtype: float16, batch: 1, q_len: 64, kv_len: 64, heads: 4, kv_heads: 4, head_dim: 128, causal: false, cache: cold,
   measured: {time_us: 21.7, source: hicann/cann-bench@d59d44ca1c, fold: 0}}
- {name: cannbench_fa-0012, op: attention, chip: 910B2, dtype: bfloat16, batch: 4, q_len: 128, kv_len: 128, heads: 8, kv_heads: 8, head_dim: 128, causal: false, cache: cold,
   measured: {time_us: 26.1, source: hicann/cann-bench@d59d44ca1c, fold: 3}}
- {name: cannbench_fa-0013, op: attention, chip: 910B2, dtype: bfloat16, batch: 4, q_len: 25, kv_len: 512, heads: 16, kv_heads: 16, head_dim: 256, causal: false, cache: cold,
   measured: {time_us: 38.38, source: hicann/cann-bench@d59d44ca1c, fold: 2}}
- {name: cannbench_fa-0007, op: attention, chip: 910B2, dtype: float16, batch: 4, q_len: 512, kv_len: 512, heads: 32, kv_heads: 32, head_dim: 512, causal: false, cache: cold,
   measured: {time_us: 481.78, source: hicann/cann-bench@d59d44ca1c, fold: 2}}
- {name: tilesim_profiles-0004, op: attention, chip: 910B4-1, dtype: bfloat16, batch: 1, q_len: 1, kv_len: 8194, heads: 16, kv_heads: 1, head_dim: 576, v_head_dim: 512, causal: false, cache: cold,
   measured: {time_us: 42.62, source: msopmodeling@1.0.9, fold: 3}}
