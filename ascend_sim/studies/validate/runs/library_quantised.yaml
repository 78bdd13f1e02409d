# Weight-only and per-token quantised matmuls of the vendor's library, under 5 ms: an even spread by source, chip and time, chosen blind to the error.
# Times are microseconds on real chips; each source is repository@commit. Like runs share a fold.
- {name: aic_w8a8-0015, chip: 910B2, m: 8, n: 7168, k: 8192, a: int8, b: {dtype: int8, format: NZ}, c: bfloat16, epilogue: [dequant, per_token_scale], cache: warm_a,
   measured: {time_us: 55.34, source: hudingyi688/aiconfigurator-npu@90d7765a92, fold: 4}}
- {name: aic_w8a8-0031, chip: 910B2, m: 256, n: 16384, k: 1024, a: int8, b: {dtype: int8, format: NZ}, c: bfloat16, epilogue: [dequant, per_token_scale], cache: warm_a,
   measured: {time_us: 58.48, source: hudingyi688/aiconfigurator-npu@90d7765a92, fold: 1}}
- {name: aic_w8a8-0021, chip: 910B2, m: 16, n: 8192, k: 7168, a: int8, b: {dtype: int8, format: NZ}, c: bfloat16, epilogue: [dequant, per_token_scale], cache: warm_a,
   measured: {time_us: 58.93, source: hudingyi688/aiconfigurator-npu@90d7765a92, fold: 2}}
- {name: aic_w8a8-0013, chip: 910B2, m: 4, n: 16384, k: 4096, a: int8, b: {dtype: int8, format: NZ}, c: bfloat16, epilogue: [dequant, per_token_scale], cache: warm_a,
   measured: {time_us: 59.94, source: hudingyi688/aiconfigurator-npu@90d7765a92, fold: 3}}
- {name: aic_w8a8-0024, chip: 910B2, m: 64, n: 8192, k: 7168, a: int8, b: {dtype: int8, format: NZ}, c: bfloat16, epilogue: [dequant, per_token_scale], cache: warm_a,
   measured: {time_us: 64.59, source: hudingyi688/aiconfigurator-npu@90d7765a92, fold: 2}}
- {name: aic_w8a8-0032, chip: 910B2, m: 256, n: 16384, k: 2048, a: int8, b: {dtype: int8, format: NZ}, c: bfloat16, epilogue: [dequant, per_token_scale], cache: warm_a,
   measured: {time_us: 72.38, source: hudingyi688/aiconfigurator-npu@90d7765a92, fold: 2}}
- {name: aic_w8a8-0016, chip: 910B2, m: 8, n: 7168, k: 12288, a: int8, b: {dtype: int8, format: NZ}, c: bfloat16, epilogue: [dequant, per_token_scale], cache: warm_a,
   measured: {time_us: 74.12, source: hudingyi688/aiconfigurator-npu@90d7765a92, fold: 4}}
- {name: aic_w8a8-0035, chip: 910B2, m: 512, n: 12288, k: 256, a: int8, b: {dtype: int8, format: NZ}, c: bfloat16, epilogue: [dequant, per_token_scale], cache: warm,
   measured: {time_us: 77.96, source: hudingyi688/aiconfigurator-npu@90d7765a92, fold: 1}}
- {name: aic_w8a8-0004, chip: 910B2, m: 1, n: 8192, k: 12288, a: int8, b: {dtype: int8, format: NZ}, c: bfloat16, epilogue: [dequant, per_token_scale], cache: warm_a,
   measured: {time_us: 79.23, source: hudingyi688/aiconfigurator-npu@90d7765a92, fold: 4}}
- {name: aic_w8a8-0038, chip: 910B2, m: 1024, n: 12288, k: 512, a: int8, b: {dtype: int8, format: NZ}, c: bfloat16, epilogue: [dequant, per_token_scale], cache: warm_a,
   measured: {time_us: 90.6, source: hudingyi688/aiconfigurator-npu@90d7765a92, fold: 1}}
- {name: aic_w8a8-0027, chip: 910B2, m: 64, n: 12288, k: 8192, a: int8, b: {dtype: int8, format: NZ}, c: bfloat16, epilogue: [dequant, per_token_scale], cache: warm_a,
   measured: {time_us: 92.14, source: hudingyi688/aiconfigurator-npu@90d7765a92, fold: 2}}
- {name: aic_w8a8-0007, chip: 910B2, m: 1, n: 16384, k: 8192, a: int8, b: {dtype: int8, format: NZ}, c: bfloat16, epilogue: [dequant, per_token_scale], cache: warm_a,
   measured: {time_us: 99.06, source: hudingyi688/aiconfigurator-npu@90d7765a92, fold: 3}}
- {name: aic_w8a8-0019, chip: 910B2, m: 8, n: 16384, k: 8192, a: int8, b: {dtype: int8, format: NZ}, c: bfloat16, epilogue: [dequant, per_token_scale], cache: warm_a,
   measured: {time_us: 101.74, source: hudingyi688/aiconfigurator-npu@90d7765a92, fold: 3}}
- {name: aic_w8a8-0023, chip: 910B2, m: 32, n: 12288, k: 12288, a: int8, b: {dtype: int8, format: NZ}, c: bfloat16, epilogue: [dequant, per_token_scale], cache: warm_a,
   measured: {time_us: 119.0, source: hudingyi688/aiconfigurator-npu@90d7765a92, fold: 0}}
- {name: aic_w8a8-0008, chip: 910B2, m: 1, n: 16384, k: 12288, a: int8, b: {dtype: int8, format: NZ}, c: bfloat16, epilogue: [dequant, per_token_scale], cache: warm_a,
   measured: {time_us: 141.03, source: hudingyi688/aiconfigurator-npu@90d7765a92, fold: 1}}
- {name: aic_w8a8-0029, chip: 910B2, m: 128, n: 16384, k: 12288, a: int8, b: {dtype: int8, format: NZ}, c: bfloat16, epilogue: [dequant, per_token_scale], cache: warm_a,
   measured: {time_us: 158.69, source: hudingyi688/aiconfigurator-npu@90d7765a92, fold: 1}}
- {name: aic_w8a8-0050, chip: 910B2, m: 8192, n: 4096, k: 256, a: int8, b: {dtype: int8, format: NZ}, c: bfloat16, epilogue: [dequant, per_token_scale], cache: warm_a,
   measured: {time_us: 221.68, source: hudingyi688/aiconfigurator-npu@90d7765a92, fold: 1}}
- {name: aic_w8a8-0048, chip: 910B2, m: 4096, n: 16384, k: 1024, a: int8, b: {dtype: int8, format: NZ}, c: bfloat16, epilogue: [dequant, per_token_scale], cache: warm_a,
   measured: {time_us: 386.71, source: hudingyi688/aiconfigurator-npu@90d7765a92, fold: 1}}
- {name: aic_w8a8-0057, chip: 910B2, m: 16384, n: 4096, k: 256, a: int8, b: {dtype: int8, format: NZ}, c: bfloat16, epilogue: [dequant, per_token_scale], cache: warm_a,
   measured: {time_us: 413.39, source: hudingyi688/aiconfigurator-npu@90d7765a92, fold: 1}}
- {name: aic_w8a8-0058, chip: 910B2, m: 16384, n: 8192, k: 512, a: int8, b: {dtype: int8, format: NZ}, c: bfloat16, epilogue: [dequant, per_token_scale], cache: warm_a,
   measured: {time_us: 616.02, source: hudingyi688/aiconfigurator-npu@90d7765a92, fold: 0}}
- {name: aic_w8a8-0046, chip: 910B2, m: 2048, n: 16384, k: 7168, a: int8, b: {dtype: int8, format: NZ}, c: bfloat16, epilogue: [dequant, per_token_scale], cache: warm_a,
   measured: {time_us: 844.31, source: hudingyi688/aiconfigurator-npu@90d7765a92, fold: 3}}
- {name: aic_w8a8-0049, chip: 910B2, m: 4096, n: 16384, k: 8192, a: int8, b: {dtype: int8, format: NZ}, c: bfloat16, epilogue: [dequant, per_token_scale], cache: warm_a,
   measured: {time_us: 1919.72, source: hudingyi688/aiconfigurator-npu@90d7765a92, fold: 3}}
- {name: aic_w8a8-0055, chip: 910B2, m: 8192, n: 12288, k: 12288, a: int8, b: {dtype: int8, format: NZ}, c: bfloat16, epilogue: [dequant, per_token_scale], cache: warm_a,
   measured: {time_us: 4197.83, source: hudingyi688/aiconfigurator-npu@90d7765a92, fold: 0}}
- {name: cannbench_w8a16-0002, chip: 910B2, m: 4, n: 4096, k: 2048, a: bfloat16, b: int8, c: bfloat16, antiquant: true, bias: {dtype: float32}, cache: cold,
   measured: {time_us: 22.82, source: hicann/cann-bench@d59d44ca1c, fold: 3}}
- {name: cannbench_w8a16-0007, chip: 910B2, m: 1, n: 4096, k: 4096, a: float16, b: int8, c: float16, antiquant: true, bias: {dtype: float16}, cache: cold,
   measured: {time_us: 33.18, source: hicann/cann-bench@d59d44ca1c, fold: 0}}
- {name: cannbench_w8a16-0010, chip: 910B2, m: 8, n: 4608, k: 3584, a: bfloat16, b: int8, c: bfloat16, antiquant: true, bias: {dtype: float32}, cache: cold,
   measured: {time_us: 38.44, source: hicann/cann-bench@d59d44ca1c, fold: 0}}
- {name: cannbench_w8a16-0009, chip: 910B2, m: 4, n: 6144, k: 4096, a: float16, b: int8, c: float16, antiquant: true, cache: cold,
   measured: {time_us: 45.66, source: hicann/cann-bench@d59d44ca1c, fold: 2}}
- {name: cannbench_w8a16-0015, chip: 910B2, m: 128, n: 5120, k: 5120, a: float16, b: int8, c: float16, antiquant: true, bias: {dtype: float16}, cache: cold,
   measured: {time_us: 75.66, source: hicann/cann-bench@d59d44ca1c, fold: 1}}
- {name: cannbench_w8a16-0018, chip: 910B2, m: 8, n: 10240, k: 8192, a: float16, b: int8, c: float16, antiquant: true, cache: cold,
   measured: {time_us: 90.64, source: hicann/cann-bench@d59d44ca1c, fold: 4}}
- {name: cannbench_w8a16-0016, chip: 910B2, m: 64, n: 4096, k: 14336, a: bfloat16, b: int8, c: bfloat16, antiquant: true, cache: cold,
   measured: {time_us: 128.48, source: hicann/cann-bench@d59d44ca1c, fold: 3}}
- {name: cannbench_w8a16-0020, chip: Ascend950PR_9579, m: 1, n: 2048, k: 2048, a: float16, b: int8, c: float16, antiquant: true, bias: {dtype: float16}, cache: cold,
   measured: {time_us: 7.61, source: hicann/cann-bench@d59d44ca1c, fold: 4}}
- {name: cannbench_w8a16-0022, chip: Ascend950PR_9579, m: 8, n: 2048, k: 4096, a: float16, b: int8, c: float16, antiquant: true, cache: cold,
   measured: {time_us: 11.49, source: hicann/cann-bench@d59d44ca1c, fold: 2}}
- {name: cannbench_w8a16-0024, chip: Ascend950PR_9579, m: 2, n: 1536, k: 5120, a: bfloat16, b: int8, c: bfloat16, antiquant: true, bias: {dtype: float32}, cache: cold,
   measured: {time_us: 14.08, source: hicann/cann-bench@d59d44ca1c, fold: 2}}
- {name: cannbench_w8a16-0030, chip: Ascend950PR_9579, m: 8, n: 4608, k: 3584, a: bfloat16, b: int8, c: bfloat16, antiquant: true, bias: {dtype: float32}, cache: cold,
   measured: {time_us: 16.63, source: hicann/cann-bench@d59d44ca1c, fold: 0}}
- {name: cannbench_w8a16-0026, chip: Ascend950PR_9579, m: 8, n: 6400, k: 4096, a: bfloat16, b: int8, c: bfloat16, antiquant: true, bias: {dtype: float32}, cache: cold,
   measured: {time_us: 23.7, source: hicann/cann-bench@d59d44ca1c, fold: 4}}
- {name: cannbench_w8a16-0031, chip: Ascend950PR_9579, m: 16, n: 11008, k: 4096, a: float16, b: int8, c: float16, antiquant: true, cache: cold,
   measured: {time_us: 38.46, source: hicann/cann-bench@d59d44ca1c, fold: 2}}
- {name: cannbench_w8a16-0033, chip: Ascend950PR_9579, m: 64, n: 14336, k: 4096, a: float16, b: int8, c: float16, antiquant: true, cache: cold,
   measured: {time_us: 49.51, source: hicann/cann-bench@d59d44ca1c, fold: 1}}
- {name: cannbench_w8a16-0037, chip: Ascend950PR_9579, m: 1, n: 8192, k: 8192, a: bfloat16, b: int8, c: bfloat16, antiquant: true, bias: {dtype: float32}, cache: cold,
   measured: {time_us: 64.15, source: hicann/cann-bench@d59d44ca1c, fold: 2}}
- {name: cannbench_w8a16-0039, chip: Ascend950PR_9579, m: 32, n: 8192, k: 28672, a: bfloat16, b: int8, c: bfloat16, antiquant: true, bias: {dtype: float32}, cache: cold,
   measured: {time_us: 216.01, source: hicann/cann-bench@d59d44ca1c, fold: 0}}
- {name: llamacpp_310b-0002, chip: 310B4, m: 1, n: 8960, k: 1536, a: int8, b: {dtype: int8, format: NZ}, c: int32, cache: warm_a,
   measured: {time_us: 1100, source: CreatSthing/llama-cpp-ascend310b4-addon@b08e325ca2, fold: 2}}
