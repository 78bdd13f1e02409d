# The library's norms, activations and other row operators: an even spread by source, chip and time, chosen blind to the error.
# Times are microseconds on real chips; each source is repository@commit. Like runs share a fold.
- {name: cannbench-0104, op: dynamic_quant, chip: 910B2, dtype: bfloat16, rows: 1009, columns: 1021, cache: cold,
   measured: {time_us: 15.3, source: hicann/cann-bench@d59d44ca1c, fold: 1}}
- {name: cannbench-0102, op: dynamic_quant, chip: 910B2, dtype: bfloat16, rows: 8192, columns: 16384, cache: cold,
   measured: {time_us: 360.59, source: hicann/cann-bench@d59d44ca1c, fold: 0}}
- {name: cannbench-0026, op: gelu, chip: 910B2, dtype: bfloat16, rows: 1023, columns: 1023, cache: cold,
   measured: {time_us: 7.18, source: hicann/cann-bench@d59d44ca1c, fold: 0}}
- {name: cannbench-0029, op: gelu, chip: 910B2, dtype: float16, rows: 3003, columns: 1009, cache: cold,
   measured: {time_us: 13.66, source: hicann/cann-bench@d59d44ca1c, fold: 4}}
- {name: cannbench-0054, op: rms_norm, chip: 910B2, dtype: float32, rows: 231, columns: 4096, cache: cold,
   measured: {time_us: 11.1, source: hicann/cann-bench@d59d44ca1c, fold: 0}}
- {name: cannbench-0053, op: rms_norm, chip: 910B2, dtype: float32, rows: 4037, columns: 373, cache: cold,
   measured: {time_us: 24.82, source: hicann/cann-bench@d59d44ca1c, fold: 1}}
- {name: cannbench-0045, op: rms_norm, chip: 910B2, dtype: bfloat16, rows: 4092, columns: 4097, cache: cold,
   measured: {time_us: 81.26, source: hicann/cann-bench@d59d44ca1c, fold: 3}}
- {name: cannbench-0081, op: softmax, chip: 910B2, dtype: float16, rows: 1009, columns: 1021, cache: cold,
   measured: {time_us: 14.2, source: hicann/cann-bench@d59d44ca1c, fold: 3}}
- {name: cannbench-0079, op: softmax, chip: 910B2, dtype: float16, rows: 1023, columns: 2047, cache: cold,
   measured: {time_us: 20.04, source: hicann/cann-bench@d59d44ca1c, fold: 4}}
- {name: cannbench-0080, op: softmax, chip: 910B2, dtype: float32, rows: 2049, columns: 4097, cache: cold,
   measured: {time_us: 58.12, source: hicann/cann-bench@d59d44ca1c, fold: 4}}
- {name: cannbench-0006, op: swiglu, chip: 910B2, dtype: float16, rows: 2049, columns: 1024, cache: cold,
   measured: {time_us: 15.46, source: hicann/cann-bench@d59d44ca1c, fold: 0}}
- {name: cannbench-0124, op: dynamic_quant, chip: Ascend950PR_9579, dtype: float16, rows: 3584, columns: 251, cache: cold,
   measured: {time_us: 5.66, source: hicann/cann-bench@d59d44ca1c, fold: 0}}
- {name: cannbench-0127, op: dynamic_quant, chip: Ascend950PR_9579, dtype: bfloat16, rows: 255, columns: 8193, cache: cold,
   measured: {time_us: 7.57, source: hicann/cann-bench@d59d44ca1c, fold: 3}}
- {name: cannbench-0117, op: dynamic_quant, chip: Ascend950PR_9579, dtype: bfloat16, rows: 8192, columns: 16384, cache: cold,
   measured: {time_us: 340.02, source: hicann/cann-bench@d59d44ca1c, fold: 0}}
- {name: cannbench-0036, op: gelu, chip: Ascend950PR_9579, dtype: float16, rows: 2049, columns: 513, cache: cold,
   measured: {time_us: 4.56, source: hicann/cann-bench@d59d44ca1c, fold: 2}}
- {name: cannbench-0037, op: gelu, chip: Ascend950PR_9579, dtype: float16, rows: 3003, columns: 1009, cache: cold,
   measured: {time_us: 7.78, source: hicann/cann-bench@d59d44ca1c, fold: 4}}
- {name: cannbench-0072, op: rms_norm, chip: Ascend950PR_9579, dtype: float32, rows: 231, columns: 4096, cache: cold,
   measured: {time_us: 5.83, source: hicann/cann-bench@d59d44ca1c, fold: 0}}
- {name: cannbench-0074, op: rms_norm, chip: Ascend950PR_9579, dtype: float16, rows: 1020, columns: 4096, cache: cold,
   measured: {time_us: 10.19, source: hicann/cann-bench@d59d44ca1c, fold: 0}}
- {name: cannbench-0063, op: rms_norm, chip: Ascend950PR_9579, dtype: bfloat16, rows: 4092, columns: 4097, cache: cold,
   measured: {time_us: 31.14, source: hicann/cann-bench@d59d44ca1c, fold: 3}}
- {name: cannbench-0086, op: softmax, chip: Ascend950PR_9579, dtype: float16, rows: 1024, columns: 1024, cache: cold,
   measured: {time_us: 5.51, source: hicann/cann-bench@d59d44ca1c, fold: 1}}
- {name: cannbench-0090, op: softmax, chip: Ascend950PR_9579, dtype: float16, rows: 1023, columns: 2047, cache: cold,
   measured: {time_us: 8.28, source: hicann/cann-bench@d59d44ca1c, fold: 4}}
- {name: cannbench-0087, op: softmax, chip: Ascend950PR_9579, dtype: float32, rows: 2048, columns: 2048, cache: cold,
   measured: {time_us: 15.89, source: hicann/cann-bench@d59d44ca1c, fold: 4}}
- {name: cannbench-0018, op: swiglu, chip: Ascend950PR_9579, dtype: float16, rows: 2049, columns: 1024, cache: cold,
   measured: {time_us: 6.72, source: hicann/cann-bench@d59d44ca1c, fold: 0}}
- {name: cannbench-0016, op: swiglu, chip: Ascend950PR_9579, dtype: float16, rows: 1009, columns: 2016, cache: cold,
   measured: {time_us: 6.99, source: hicann/cann-bench@d59d44ca1c, fold: 2}}
- {name: cannbench_a3-0002, op: add, chip: Ascend910_9362, dtype: float32, rows: 2048, columns: 2048, cache: cold,
   measured: {time_us: 30.32, source: hicann/cann-bench@d59d44ca1c, fold: 2}}
- {name: tilesim_profiles-0031, op: cast, chip: A3, dtype: float32, to_dtype: bfloat16, rows: 1, columns: 4096, cache: warm,
   measured: {time_us: 1.46, source: msopmodeling@1.0.9, fold: 1}}
- {name: tilesim_profiles-0035, op: cast, chip: A3, dtype: float32, to_dtype: bfloat16, rows: 4, columns: 4096, cache: warm,
   measured: {time_us: 2.5, source: msopmodeling@1.0.9, fold: 1}}
- {name: tilesim_profiles-0033, op: cast, chip: A3, dtype: float32, to_dtype: bfloat16, rows: 16, columns: 4096, cache: warm,
   measured: {time_us: 6.7, source: msopmodeling@1.0.9, fold: 1}}
- {name: tilesim_profiles-0028, op: cast, chip: A3, dtype: bfloat16, to_dtype: float32, rows: 384, columns: 2048, cache: warm,
   measured: {time_us: 7.54, source: msopmodeling@1.0.9, fold: 2}}
- {name: tilesim_profiles-0030, op: cast, chip: A3, dtype: bfloat16, to_dtype: float32, rows: 512, columns: 1024, cache: warm,
   measured: {time_us: 7.82, source: msopmodeling@1.0.9, fold: 1}}
- {name: tilesim_profiles-0078, op: rms_norm, chip: A3, dtype: bfloat16, rows: 1, columns: 4096, cache: warm,
   measured: {time_us: 3.14, source: msopmodeling@1.0.9, fold: 0}}
- {name: tilesim_profiles-0009, op: add, chip: 910B4-1, dtype: bfloat16, rows: 64, columns: 64, cache: warm,
   measured: {time_us: 2.04, source: msopmodeling@1.0.9, fold: 4}}
- {name: tilesim_profiles-0011, op: add, chip: 910B4-1, dtype: bfloat16, rows: 8, columns: 4096, cache: warm,
   measured: {time_us: 3.23, source: msopmodeling@1.0.9, fold: 2}}
- {name: tilesim_profiles-0003, op: add, chip: 910B4-1, dtype: bfloat16, rows: 32768, columns: 64, cache: warm,
   measured: {time_us: 11.9, source: msopmodeling@1.0.9, fold: 4}}
- {name: tilesim_profiles-0008, op: add, chip: 910B4-1, dtype: bfloat16, rows: 4096, columns: 7168, cache: warm,
   measured: {time_us: 138.09, source: msopmodeling@1.0.9, fold: 4}}
- {name: tilesim_profiles-0022, op: add_rms_norm, chip: 910B4-1, dtype: bfloat16, rows: 8, columns: 4096, cache: warm,
   measured: {time_us: 3.92, source: msopmodeling@1.0.9, fold: 2}}
- {name: tilesim_profiles-0015, op: add_rms_norm, chip: 910B4-1, dtype: bfloat16, rows: 16, columns: 7168, cache: warm,
   measured: {time_us: 5.82, source: msopmodeling@1.0.9, fold: 3}}
- {name: tilesim_profiles-0018, op: add_rms_norm, chip: 910B4-1, dtype: bfloat16, rows: 4096, columns: 4096, cache: warm,
   measured: {time_us: 163.14, source: msopmodeling@1.0.9, fold: 2}}
- {name: tilesim_profiles-0019, op: add_rms_norm, chip: 910B4-1, dtype: bfloat16, rows: 4096, columns: 7168, cache: warm,
   measured: {time_us: 249.74, source: msopmodeling@1.0.9, fold: 3}}
- {name: tilesim_profiles-0039, op: dynamic_quant, chip: 910B4-1, dtype: bfloat16, rows: 1, columns: 7168, cache: warm,
   measured: {time_us: 3.7, source: msopmodeling@1.0.9, fold: 4}}
- {name: tilesim_profiles-0051, op: dynamic_quant, chip: 910B4-1, dtype: bfloat16, rows: 8, columns: 7168, cache: warm,
   measured: {time_us: 5.26, source: msopmodeling@1.0.9, fold: 4}}
- {name: tilesim_profiles-0047, op: dynamic_quant, chip: 910B4-1, dtype: bfloat16, rows: 64, columns: 256, cache: warm,
   measured: {time_us: 7.0, source: msopmodeling@1.0.9, fold: 1}}
- {name: tilesim_profiles-0042, op: dynamic_quant, chip: 910B4-1, dtype: bfloat16, rows: 32, columns: 7168, cache: warm,
   measured: {time_us: 10.02, source: msopmodeling@1.0.9, fold: 4}}
- {name: tilesim_profiles-0043, op: dynamic_quant, chip: 910B4-1, dtype: bfloat16, rows: 4096, columns: 2304, cache: warm,
   measured: {time_us: 53.48, source: msopmodeling@1.0.9, fold: 4}}
- {name: tilesim_profiles-0054, op: layer_norm, chip: 910B4-1, dtype: bfloat16, rows: 32, columns: 4608, cache: warm,
   measured: {time_us: 10.94, source: msopmodeling@1.0.9, fold: 0}}
- {name: tilesim_profiles-0053, op: layer_norm, chip: 910B4-1, dtype: bfloat16, rows: 1920, columns: 1152, cache: warm,
   measured: {time_us: 38.3, source: msopmodeling@1.0.9, fold: 1}}
- {name: tilesim_profiles-0067, op: mul, chip: 910B4-1, dtype: bfloat16, rows: 8, columns: 64, cache: warm,
   measured: {time_us: 1.48, source: msopmodeling@1.0.9, fold: 4}}
- {name: tilesim_profiles-0064, op: mul, chip: 910B4-1, dtype: bfloat16, rows: 64, columns: 128, cache: warm,
   measured: {time_us: 2.9, source: msopmodeling@1.0.9, fold: 2}}
- {name: tilesim_profiles-0062, op: mul, chip: 910B4-1, dtype: bfloat16, rows: 4096, columns: 1024, cache: warm,
   measured: {time_us: 21.01, source: msopmodeling@1.0.9, fold: 0}}
- {name: tilesim_profiles-0075, op: quant, chip: 910B4-1, dtype: bfloat16, rows: 8, columns: 2048, cache: warm,
   measured: {time_us: 8.7, source: msopmodeling@1.0.9, fold: 1}}
- {name: tilesim_profiles-0070, op: quant, chip: 910B4-1, dtype: bfloat16, rows: 4095, columns: 1536, cache: warm,
   measured: {time_us: 34.16, source: msopmodeling@1.0.9, fold: 1}}
- {name: tilesim_profiles-0073, op: quant, chip: 910B4-1, dtype: bfloat16, rows: 4096, columns: 7168, cache: warm,
   measured: {time_us: 101.72, source: msopmodeling@1.0.9, fold: 4}}
- {name: tilesim_profiles-0094, op: rms_norm, chip: 910B4-1, dtype: bfloat16, rows: 8, columns: 4096, cache: warm,
   measured: {time_us: 6.28, source: msopmodeling@1.0.9, fold: 0}}
- {name: tilesim_profiles-0087, op: rms_norm, chip: 910B4-1, dtype: bfloat16, rows: 4096, columns: 4096, cache: warm,
   measured: {time_us: 77.59, source: msopmodeling@1.0.9, fold: 0}}
- {name: tilesim_profiles-0099, op: swiglu, chip: 910B4-1, dtype: bfloat16, rows: 16, columns: 512, cache: warm,
   measured: {time_us: 3.56, source: msopmodeling@1.0.9, fold: 3}}
- {name: tilesim_profiles-0115, op: swiglu, chip: 910B4-1, dtype: bfloat16, rows: 8, columns: 512, cache: warm,
   measured: {time_us: 3.8, source: msopmodeling@1.0.9, fold: 3}}
- {name: tilesim_profiles-0109, op: swiglu, chip: 910B4-1, dtype: bfloat16, rows: 45, columns: 512, cache: warm,
   measured: {time_us: 4.24, source: msopmodeling@1.0.9, fold: 3}}
- {name: tilesim_profiles-0112, op: swiglu, chip: 910B4-1, dtype: bfloat16, rows: 6, columns: 4608, cache: warm,
   measured: {time_us: 5.34, source: msopmodeling@1.0.9, fold: 1}}
- {name: tilesim_profiles-0104, op: swiglu, chip: 910B4-1, dtype: bfloat16, rows: 32, columns: 4608, cache: warm,
   measured: {time_us: 7.74, source: msopmodeling@1.0.9, fold: 1}}
- {name: tilesim_profiles-0107, op: swiglu, chip: 910B4-1, dtype: bfloat16, rows: 3585, columns: 512, cache: warm,
   measured: {time_us: 16.22, source: msopmodeling@1.0.9, fold: 3}}
