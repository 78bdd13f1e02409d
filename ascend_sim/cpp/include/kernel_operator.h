// The device API. Each family has a header of its own.
#pragma once
#include <cassert>
#ifndef ASCEND_SIM_OWN_FLOAT_LIMITS  // some toolkits lack them, so a kernel may define its own FLT_MAX
#include <cfloat>
#endif
#include <climits>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <limits>
#include <utility>

#include "ascend_sim/adv.h"
#include "ascend_sim/cores.h"
#include "ascend_sim/internals.h"
#include "ascend_sim/intrinsics.h"
#include "ascend_sim/layout.h"
#include "ascend_sim/numeric_limits.h"
#include "ascend_sim/queues.h"
#include "ascend_sim/tensor_lists.h"
#include "ascend_sim/memory_sync.h"
#include "ascend_sim/printing.h"
#include "ascend_sim/system.h"
#include "ascend_sim/rearranging.h"
#include "ascend_sim/reductions.h"
#include "ascend_sim/scalar_calls.h"
#include "ascend_sim/copies.h"
#include "ascend_sim/cube.h"
#include "ascend_sim/cube_tiling.h"
#include "ascend_sim/loads.h"
#if __NPU_ARCH__ == 3510
#include "ascend_sim/bit_modes.h"
#endif
