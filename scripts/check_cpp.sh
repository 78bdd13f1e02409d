#!/usr/bin/env bash
# Hold our C++ to clang-format, and to -Wall -Werror for each generation of chip. The argument is the tools' folder.
set -euo pipefail
bin=$(realpath "$1")
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export ZIG_LOCAL_CACHE_DIR=$scratch

git ls-files -z '*.h' '*.cpp' '*.asc' | xargs -0 "$bin/clang-format" --dry-run --Werror

include=ascend_sim/cpp/include
compile() { "$bin/python" -m ziglang c++ -std=c++17 -Wall -Werror -I$include -c -o "$scratch/unit.o" "$@"; }
for source in ascend_sim/cpp/runtime/*.cpp; do compile "$source"; done

others=$("$bin/python" -c 'from ascend_sim.cpp.header_names import other_headers; print(other_headers())')
printf '#include "%s"\n' kernel_operator.h lib/matmul_intf.h tiling/tiling_api.h acl/acl.h tikicpulib.h opdev/fp16_t.h \
  ascend_sim/operator/all.h > "$scratch/headers.cpp"
for arch in 2002 2201 3510; do
  compile -I"$others" -include ascend_sim/builtin.h -D__NPU_ARCH__=$arch -DASCEND_SIM_{UB,L1,L0A,L0B,L0C}_BYTES=65536 \
    "$scratch/headers.cpp"
done
