// Matmul and REGIST_MATMUL_OBJ, which depend on whether ASCENDC_CUBE_ONLY is defined before this header.
#pragma once
#include "ascend_sim/matmul.h"

#if defined(ASCENDC_CUBE_ONLY) || (__NPU_ARCH__ != 2201 && __NPU_ARCH__ != 3510 && !defined(ASCENDC_MATMUL_AICORE))
#define SIM_MATMUL_IN_PLACE true
#else
#define SIM_MATMUL_IN_PLACE false
#endif

namespace AscendC {
SIM_MATMUL(Matmul, SIM_MATMUL_IN_PLACE)
}

#define REGIST_CUBE_OBJ(...) \
  if (!::sim::registerMatmul(SIM_MATMUL_IN_PLACE, __VA_ARGS__)) return
#define REGIST_MATMUL_OBJ REGIST_CUBE_OBJ
#define REGIST_MATMUL_OBJ_STATIC REGIST_CUBE_OBJ
