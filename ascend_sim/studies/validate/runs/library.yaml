# Matmuls of the vendor's library, under 5 ms: an even spread by source, chip and time, chosen blind to the error.
# Times are microseconds on real chips; each source is repository@commit. Like runs share a fold.
- {name: a3_decode-0006, chip: A3, m: 6, n: 1280, k: 5120, a: int8, b: {dtype: int8, format: NZ}, c: bfloat16, epilogue: [dequant, per_token_scale], cache: warm_a,
   measured: {time_us: 13.5, source: chiro2001/deepseek-v4.1-flash-ascend910B, fold: 4}}
- {name: a5_grid-0109, chip: '950', m: 4096, n: 8192, k: 8192, a: bfloat16, b: bfloat16, c: bfloat16, cache: cold,
   measured: {time_us: 1313.215, source: Mocchibird/pto-kernels-plots@331eeff1cd, fold: 2}}
- {name: a5_grid-0140, chip: '950', m: 2048, n: 16384, k: 16384, a: bfloat16, b: bfloat16, c: bfloat16, cache: cold,
   measured: {time_us: 2597.37, source: Mocchibird/pto-kernels-plots@331eeff1cd, fold: 3}}
- {name: aic_bf16-0837, chip: 910B2, m: 1024, n: 7168, k: 256, a: bfloat16, b: {dtype: bfloat16, transposed: true}, c: bfloat16, cache: warm,
   measured: {time_us: 20.79, source: hudingyi688/aiconfigurator-npu@e2b238437e, fold: 2}}
- {name: aic_bf16-0944, chip: 910B2, m: 4096, n: 256, k: 2048, a: bfloat16, b: {dtype: bfloat16, transposed: true}, c: bfloat16, cache: warm,
   measured: {time_us: 23.61, source: hudingyi688/aiconfigurator-npu@e2b238437e, fold: 4}}
- {name: aic_bf16-0728, chip: 910B2, m: 512, n: 512, k: 7168, a: bfloat16, b: {dtype: bfloat16, transposed: true}, c: bfloat16, cache: warm,
   measured: {time_us: 24.73, source: hudingyi688/aiconfigurator-npu@e2b238437e, fold: 2}}
- {name: aic_bf16-0729, chip: 910B2, m: 512, n: 512, k: 8192, a: bfloat16, b: {dtype: bfloat16, transposed: true}, c: bfloat16, cache: warm,
   measured: {time_us: 28.23, source: hudingyi688/aiconfigurator-npu@e2b238437e, fold: 2}}
- {name: aic_bf16-0785, chip: 910B2, m: 512, n: 16384, k: 512, a: bfloat16, b: {dtype: bfloat16, transposed: true}, c: bfloat16, cache: warm,
   measured: {time_us: 32.73, source: hudingyi688/aiconfigurator-npu@e2b238437e, fold: 3}}
- {name: aic_bf16-0799, chip: 910B2, m: 1024, n: 256, k: 12288, a: bfloat16, b: {dtype: bfloat16, transposed: true}, c: bfloat16, cache: warm,
   measured: {time_us: 36.51, source: hudingyi688/aiconfigurator-npu@e2b238437e, fold: 2}}
- {name: aic_bf16-0871, chip: 910B2, m: 2048, n: 256, k: 7168, a: bfloat16, b: {dtype: bfloat16, transposed: true}, c: bfloat16, cache: warm,
   measured: {time_us: 41.21, source: hudingyi688/aiconfigurator-npu@e2b238437e, fold: 3}}
- {name: aic_bf16-0446, chip: 910B2, m: 32, n: 7168, k: 4096, a: bfloat16, b: {dtype: bfloat16, transposed: true}, c: bfloat16, cache: warm_a,
   measured: {time_us: 51.36, source: hudingyi688/aiconfigurator-npu@e2b238437e, fold: 0}}
- {name: aic_bf16-0287, chip: 910B2, m: 8, n: 7168, k: 4096, a: bfloat16, b: {dtype: bfloat16, transposed: true}, c: bfloat16, cache: warm_a,
   measured: {time_us: 53.51, source: hudingyi688/aiconfigurator-npu@e2b238437e, fold: 0}}
- {name: aic_bf16-0848, chip: 910B2, m: 1024, n: 8192, k: 1024, a: bfloat16, b: {dtype: bfloat16, transposed: true}, c: bfloat16, cache: warm,
   measured: {time_us: 58.23, source: hudingyi688/aiconfigurator-npu@e2b238437e, fold: 3}}
- {name: aic_bf16-0995, chip: 910B2, m: 4096, n: 8192, k: 256, a: bfloat16, b: {dtype: bfloat16, transposed: true}, c: bfloat16, cache: warm,
   measured: {time_us: 61.19, source: hudingyi688/aiconfigurator-npu@e2b238437e, fold: 1}}
- {name: aic_bf16-0512, chip: 910B2, m: 64, n: 2048, k: 16384, a: bfloat16, b: {dtype: bfloat16, transposed: true}, c: bfloat16, cache: warm_a,
   measured: {time_us: 71.56, source: hudingyi688/aiconfigurator-npu@e2b238437e, fold: 2}}
- {name: aic_bf16-0771, chip: 910B2, m: 512, n: 8192, k: 2048, a: bfloat16, b: {dtype: bfloat16, transposed: true}, c: bfloat16, cache: warm_a,
   measured: {time_us: 85.48, source: hudingyi688/aiconfigurator-npu@e2b238437e, fold: 4}}
- {name: aic_bf16-0360, chip: 910B2, m: 16, n: 4096, k: 12288, a: bfloat16, b: {dtype: bfloat16, transposed: true}, c: bfloat16, cache: warm_a,
   measured: {time_us: 94.88, source: hudingyi688/aiconfigurator-npu@e2b238437e, fold: 3}}
- {name: aic_bf16-0448, chip: 910B2, m: 32, n: 7168, k: 8192, a: bfloat16, b: {dtype: bfloat16, transposed: true}, c: bfloat16, cache: warm_a,
   measured: {time_us: 101.26, source: hudingyi688/aiconfigurator-npu@e2b238437e, fold: 4}}
- {name: aic_bf16-0376, chip: 910B2, m: 16, n: 8192, k: 7168, a: bfloat16, b: {dtype: bfloat16, transposed: true}, c: bfloat16, cache: warm_a,
   measured: {time_us: 107.95, source: hudingyi688/aiconfigurator-npu@e2b238437e, fold: 0}}
- {name: aic_bf16-1052, chip: 910B2, m: 8192, n: 4096, k: 512, a: bfloat16, b: {dtype: bfloat16, transposed: true}, c: bfloat16, cache: warm,
   measured: {time_us: 111.96, source: hudingyi688/aiconfigurator-npu@e2b238437e, fold: 4}}
- {name: aic_bf16-0608, chip: 910B2, m: 128, n: 7168, k: 8192, a: bfloat16, b: {dtype: bfloat16, transposed: true}, c: bfloat16, cache: warm_a,
   measured: {time_us: 117.06, source: hudingyi688/aiconfigurator-npu@e2b238437e, fold: 4}}
- {name: aic_bf16-0149, chip: 910B2, m: 2, n: 12288, k: 7168, a: bfloat16, b: {dtype: bfloat16, transposed: true}, c: bfloat16, cache: warm_a,
   measured: {time_us: 143.43, source: hudingyi688/aiconfigurator-npu@e2b238437e, fold: 2}}
- {name: aic_bf16-0290, chip: 910B2, m: 8, n: 7168, k: 12288, a: bfloat16, b: {dtype: bfloat16, transposed: true}, c: bfloat16, cache: warm_a,
   measured: {time_us: 156.74, source: hudingyi688/aiconfigurator-npu@e2b238437e, fold: 0}}
- {name: aic_bf16-0142, chip: 910B2, m: 2, n: 8192, k: 12288, a: bfloat16, b: {dtype: bfloat16, transposed: true}, c: bfloat16, cache: warm_a,
   measured: {time_us: 166.1, source: hudingyi688/aiconfigurator-npu@e2b238437e, fold: 1}}
- {name: aic_bf16-0687, chip: 910B2, m: 256, n: 7168, k: 8192, a: bfloat16, b: {dtype: bfloat16, transposed: true}, c: bfloat16, cache: warm_a,
   measured: {time_us: 185.15, source: hudingyi688/aiconfigurator-npu@e2b238437e, fold: 4}}
- {name: aic_bf16-0393, chip: 910B2, m: 16, n: 16384, k: 7168, a: bfloat16, b: {dtype: bfloat16, transposed: true}, c: bfloat16, cache: warm_a,
   measured: {time_us: 200.33, source: hudingyi688/aiconfigurator-npu@e2b238437e, fold: 2}}
- {name: aic_bf16-0997, chip: 910B2, m: 4096, n: 8192, k: 1024, a: bfloat16, b: {dtype: bfloat16, transposed: true}, c: bfloat16, cache: warm_a,
   measured: {time_us: 218.76, source: hudingyi688/aiconfigurator-npu@e2b238437e, fold: 3}}
- {name: aic_bf16-0467, chip: 910B2, m: 32, n: 12288, k: 12288, a: bfloat16, b: {dtype: bfloat16, transposed: true}, c: bfloat16, cache: warm_a,
   measured: {time_us: 243.89, source: hudingyi688/aiconfigurator-npu@e2b238437e, fold: 1}}
- {name: aic_bf16-0627, chip: 910B2, m: 128, n: 12288, k: 12288, a: bfloat16, b: {dtype: bfloat16, transposed: true}, c: bfloat16, cache: warm_a,
   measured: {time_us: 280.63, source: hudingyi688/aiconfigurator-npu@e2b238437e, fold: 1}}
- {name: aic_bf16-1134, chip: 910B2, m: 16384, n: 7168, k: 512, a: bfloat16, b: {dtype: bfloat16, transposed: true}, c: bfloat16, cache: warm_a,
   measured: {time_us: 392.15, source: hudingyi688/aiconfigurator-npu@e2b238437e, fold: 3}}
- {name: aic_bf16-0706, chip: 910B2, m: 256, n: 12288, k: 12288, a: bfloat16, b: {dtype: bfloat16, transposed: true}, c: bfloat16, cache: warm_a,
   measured: {time_us: 441.38, source: hudingyi688/aiconfigurator-npu@e2b238437e, fold: 1}}
- {name: aic_bf16-0775, chip: 910B2, m: 512, n: 8192, k: 12288, a: bfloat16, b: {dtype: bfloat16, transposed: true}, c: bfloat16, cache: warm_a,
   measured: {time_us: 508.69, source: hudingyi688/aiconfigurator-npu@e2b238437e, fold: 1}}
- {name: aic_bf16-1149, chip: 910B2, m: 16384, n: 12288, k: 512, a: bfloat16, b: {dtype: bfloat16, transposed: true}, c: bfloat16, cache: warm_a,
   measured: {time_us: 668.22, source: hudingyi688/aiconfigurator-npu@e2b238437e, fold: 2}}
- {name: aic_bf16-1055, chip: 910B2, m: 8192, n: 4096, k: 4096, a: bfloat16, b: {dtype: bfloat16, transposed: true}, c: bfloat16, cache: warm_a,
   measured: {time_us: 844.18, source: hudingyi688/aiconfigurator-npu@e2b238437e, fold: 0}}
- {name: aic_bf16-0918, chip: 910B2, m: 2048, n: 7168, k: 12288, a: bfloat16, b: {dtype: bfloat16, transposed: true}, c: bfloat16, cache: warm_a,
   measured: {time_us: 1240.87, source: hudingyi688/aiconfigurator-npu@e2b238437e, fold: 0}}
- {name: aic_bf16-1073, chip: 910B2, m: 8192, n: 8192, k: 4096, a: bfloat16, b: {dtype: bfloat16, transposed: true}, c: bfloat16, cache: warm_a,
   measured: {time_us: 1742.47, source: hudingyi688/aiconfigurator-npu@e2b238437e, fold: 4}}
- {name: aic_bf16-1014, chip: 910B2, m: 4096, n: 16384, k: 7168, a: bfloat16, b: {dtype: bfloat16, transposed: true}, c: bfloat16, cache: warm_a,
   measured: {time_us: 3111.05, source: hudingyi688/aiconfigurator-npu@e2b238437e, fold: 2}}
- {name: cannbench-0009, chip: 910B2, op: grouped_matmul, groups: [32, 32], n: 512, k: 256, a: float16, b: float16, c: float16, bias: {dtype: float16}, cache: cold,
   measured: {time_us: 7.92, source: hicann/cann-bench@d59d44ca1c, fold: 4}}
- {name: cannbench-0024, chip: 910B2, m: 1024, n: 2048, k: 2048, a: int8, b: int8, c: float16, cache: cold,
   measured: {time_us: 31.88, source: hicann/cann-bench@d59d44ca1c, fold: 4}}
- {name: cannbench-0019, chip: 910B2, m: 1024, n: 11008, k: 4096, a: int8, b: int8, c: float16, epilogue: [dequant, per_token_scale], cache: cold,
   measured: {time_us: 242.66, source: hicann/cann-bench@d59d44ca1c, fold: 2}}
- {name: cannbench-0049, chip: Ascend950PR_9579, op: grouped_matmul, groups: [256, 256, 256, 256], n: 256, k: 127, a: bfloat16, b: bfloat16, c: bfloat16, bias: {dtype: float32}, cache: cold,
   measured: {time_us: 7.615, source: hicann/cann-bench@d59d44ca1c, fold: 4}}
- {name: cannbench-0067, chip: Ascend950PR_9579, m: 32, n: 512, k: 256, a: int8, b: int8, c: float16, cache: cold,
   measured: {time_us: 2.67, source: hicann/cann-bench@d59d44ca1c, fold: 4}}
- {name: cannbench-0055, chip: Ascend950PR_9579, m: 999, n: 4096, k: 4096, a: int8, b: int8, c: float16, cache: cold,
   measured: {time_us: 56.23, source: hicann/cann-bench@d59d44ca1c, fold: 0}}
- {name: cannbench_gemm-0011, chip: 910B2, m: 1, n: 4096, k: 8192, a: float16, b: float16, c: float16, cache: cold,
   measured: {time_us: 56.59, source: hicann/cann-bench@d59d44ca1c, fold: 1}}
- {name: cannbench_gemm-0008, chip: 910B2, m: 8192, n: 8192, k: 1024, a: bfloat16, b: bfloat16, c: bfloat16, cache: cold,
   measured: {time_us: 502.93, source: hicann/cann-bench@d59d44ca1c, fold: 3}}
- {name: msinsight_llm-0003, chip: 910B4, m: 4096, n: 2048, k: 1024, a: bfloat16, b: bfloat16, c: bfloat16, cache: warm_a,
   measured: {time_us: 79.21, core_time_us: 75.712, cube_us: 64.656, mte1_us: 55.054, mte2_us: 60.57, fixpipe_us: 42.537, scalar_us: 33.044, source: Ascend/msinsight@4e16fca1f1, fold: 3}}
- {name: ocr_vision-0004, chip: 910B2, m: 512, n: 1152, k: 1152, a: float16, b: {dtype: float16, format: NZ, transposed: true}, c: float16, bias: {dtype: float16}, cache: warm_a,
   measured: {time_us: 13.543, source: lukaIvanic/paddle_ocr_vl_npu@d714616e16, fold: 2}}
- {name: ocr_vision-0016, chip: 910B2, m: 2048, n: 1152, k: 4352, a: float16, b: {dtype: float16, transposed: true}, c: float16, bias: {dtype: float16}, cache: warm_a,
   measured: {time_us: 71.99, source: lukaIvanic/paddle_ocr_vl_npu@d714616e16, fold: 4}}
- {name: p3_rawmath-0015, chip: 310P3, m: 128, n: 4096, k: 4096, a: int8, b: {dtype: int8, format: NZ, transposed: true}, c: float16, cache: warm,
   measured: {time_us: 94.486, source: opensensor/vllm-ascend@d224f93a3b, fold: 0}}
- {name: p_qwen-0007, chip: 310P1, m: 2, n: 2048, k: 512, a: float16, b: {dtype: float16, format: NZ, transposed: true}, c: float16, cache: warm,
   measured: {time_us: 6.12, core_time_us: 5.71, cube_us: 0.6, mte1_us: 1.957, mte2_us: 2.414, scalar_us: 1.455, source: ychy7001/ascend310p-llm@f36f9ce5ec, fold: 3}}
- {name: tilesim_profiles-0145, chip: A3, m: 512, n: 512, k: 4096, a: int8, b: {dtype: int8, format: NZ}, c: bfloat16, bias: {dtype: int32}, epilogue: [dequant], cache: warm_a,
   measured: {time_us: 20.31, core_time_us: 18.438, cube_us: 4.853, mte1_us: 5.668, mte2_us: 6.36, fixpipe_us: 0.468, scalar_us: 15.074, source: msopmodeling@1.0.9, fold: 1}}
- {name: tilesim_profiles-0144, chip: A3, m: 256, n: 32768, k: 1024, a: int8, b: {dtype: int8, format: NZ}, c: bfloat16, bias: {dtype: int32}, epilogue: [dequant], cache: warm_a,
   measured: {time_us: 58.022, core_time_us: 52.511, cube_us: 24.625, mte1_us: 16.377, mte2_us: 19.118, fixpipe_us: 9.931, scalar_us: 44.916, source: msopmodeling@1.0.9, fold: 1}}
- {name: tilesim_profiles-0011, chip: 910B4-1, op: batch_matmul, batch: 16, m: 4096, n: 512, k: 128, a: bfloat16, b: bfloat16, c: bfloat16, cache: warm_a,
   measured: {time_us: 53.181, source: msopmodeling@1.0.9, fold: 0}}
- {name: tilesim_profiles-0061, chip: 910B4-1, m: 128, n: 538, k: 1152, a: bfloat16, b: {dtype: bfloat16, transposed: true}, c: bfloat16, bias: {dtype: float32}, cache: warm_a,
   measured: {time_us: 8.26, source: msopmodeling@1.0.9, fold: 2}}
- {name: tilesim_profiles-0049, chip: 910B4-1, m: 8, n: 4096, k: 1024, a: bfloat16, b: {dtype: bfloat16, transposed: true}, c: bfloat16, cache: warm_a,
   measured: {time_us: 13.361, source: msopmodeling@1.0.9, fold: 3}}
- {name: tilesim_profiles-0114, chip: 910B4-1, m: 1, n: 3072, k: 1536, a: int8, b: {dtype: int8, format: NZ}, c: bfloat16, bias: {dtype: int32}, epilogue: [dequant], cache: warm_a,
   measured: {time_us: 18.16, source: msopmodeling@1.0.9, fold: 3}}
- {name: tilesim_profiles-0110, chip: 910B4-1, m: 4096, n: 7168, k: 256, a: bfloat16, b: {dtype: bfloat16, transposed: true}, c: bfloat16, cache: warm_a,
   measured: {time_us: 78.24, source: msopmodeling@1.0.9, fold: 2}}
- {name: tilesim_profiles-0076, chip: 910B4-1, m: 3585, n: 512, k: 7168, a: bfloat16, b: {dtype: bfloat16, transposed: true}, c: bfloat16, cache: warm_a,
   measured: {time_us: 122.092, source: msopmodeling@1.0.9, fold: 2}}
- {name: tilesim_profiles-0104, chip: 910B4-1, m: 4096, n: 2560, k: 2048, a: bfloat16, b: {dtype: bfloat16, transposed: true}, c: bfloat16, cache: warm_a,
   measured: {time_us: 189.354, source: msopmodeling@1.0.9, fold: 1}}
- {name: tilesim_profiles-0029, chip: 910B4-1, m: 3, n: 18992, k: 4096, a: bfloat16, b: {dtype: bfloat16, transposed: true}, c: bfloat16, cache: warm_a,
   measured: {time_us: 273.025, source: msopmodeling@1.0.9, fold: 1}}
