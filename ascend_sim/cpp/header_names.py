"""The many names under which programs include our few headers. The build writes a short file for each."""

from pathlib import Path

from ascend_sim.cpp.cache import cache_folder, digest, kept


def _named(pattern: str, names: str) -> list[str]:
    return [pattern.format(name) for name in names.split()]


_BASIC = [
    *_named("kernel_{}.h", "base_types common event log macros pop_stack_buffer tensor tpipe type utils"),
    *_named("kernel_{}_intf.h", "basic cube operator prof_trace vec"),
    *_named("kernel_struct_{}.h", "binary brcb data_copy fixpipe gather mm proposal transpose unary vdeq"),
    *_named(
        "kernel_operator_{}_intf.h",
        """atomic block_sync cache common data_copy determine_compute_sync dump_tensor fixpipe limits list_tensor mm
        proposal scalar set_atomic sys_var utils vec_binary vec_binary_scalar vec_brcb vec_cmpsel vec_createvecindex
        vec_duplicate vec_gather vec_gather_mask vec_mulcast vec_reduce vec_scatter vec_ternary_scalar vec_transpose
        vec_unary vec_vconv""",
    ),
]
_MATHS = """acos acosh asin asinh atan atanh axpy ceil clamp cos cosh cumsum digamma erf erfc exp floor fmod frac lgamma
    log power round sign sin sinh tan tanh trunc xor"""
_FAMILIES = [
    *_named("math/{}", _MATHS),
    *_named(
        "activation/{}", "geglu gelu logsoftmax reglu sigmoid silu softmax softmaxflashv2 softmaxgrad swiglu swish"
    ),
    *_named("normalization/{}", "deepnorm groupnorm layernorm normalize rmsnorm"),
    *_named("quantization/ascend_{}", "antiquant dequant quant"),
    *_named("{}", "index/arithprogression pad/broadcast pad/pad reduce/mean reduce/reduce reduce/sum sort/topk"),
]
_RUNTIME = """continuous_vector infer_datatype_context infer_shape_context runtime_attrs shape storage_format
    storage_shape tensor tiling_context tiling_parse_context"""
_UTILITIES = [
    *_named("util/{}_util.h", "const math platform shape"),
    *_named("infershape_{}_util.h", "broadcast elewise"),
]

_NAMES = {
    "kernel_operator.h": [
        *(folder + name for folder in ("", "basic_api/") for name in _BASIC),
        *(f"{folder}/{name}.h" for folder in ("lib", "adv_api") for name in _FAMILIES),
        *_named("lib/math/kernel_operator_{}_intf.h", _MATHS),
        *_named("{}/std/tuple.h", "lib utils"),
        *_named("utils/std/{}.h", "algorithm cmath type_traits utility"),
        "adv_api/kernel_api.h",
        "adv_api/utils/init_global_memory.h",
        "impl/dav_c220/kernel_operator_reg_others_impl.h",
        "lib/sigmoid/kernel_operator_sigmoid_intf.h",
    ],
    "tiling/tiling_api.h": ["adv_api/tiling_api.h", *(f"tiling/{name}_tiling.h" for name in _FAMILIES)],
    "tiling/platform/platform_ascendc.h": [
        "platform/platform_ascendc.h",
        "platform/soc_spec.h",
        "utils/tiling/platform/platform_ascendc.h",
    ],
    "acl/acl.h": _named("acl/acl_{}.h", "base prof rt"),
    "ascend_sim/graph.h": _named("graph/{}.h", "ascend_string ge_error_codes tensor types utils/type_utils"),
    "ascend_sim/operator/template_keys.h": _named("{}/tiling/template_argument.h", "ascendc/host_api utils"),
    "ascend_sim/operator/all.h": [
        *_named("exe_graph/runtime/{}.h", _RUNTIME),
        *_named("runtime/{}.h", _RUNTIME),
        *(folder + name for folder in ("", "op_host/", "op_common/op_host/") for name in _UTILITIES),
        *_named("platform/platform_{}.h", "info info_def infos_def"),
        *_named("register/{}.h", "device_op_impl_registry op_def op_def_registry op_impl_registry register_types"),
        "graph/operator.h",
    ],
    "ascend_sim/operator/system_log.h": [
        *_named("base/{}.h", "alog_pub dlog_pub err_msg log_types"),
        *_named("{}.h", "alog_pub dlog_pub slog toolchain/log_types toolchain/slog"),
    ],
    # Operators that do without these often define the same macros themselves.
    "ascend_sim/operator/logging.h": ["log/log.h", "log/error_code.h", "op_common/log/log.h"],
}


def other_headers() -> Path:
    """The folder of those files."""

    def write(entry: Path) -> None:
        for header, names in _NAMES.items():
            for path in (entry / "include" / name for name in names):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(f'#include "{header}"\n')

    return kept(cache_folder("header_names") / digest(repr(_NAMES)), write) / "include"
