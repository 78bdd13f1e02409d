// The host's tiling API. Each family has a header of its own.
#pragma once
// Host code counts on these coming with it.
#include <iostream>
#include <map>
#include <string>
#include <vector>

#include "ascend_sim/adv_tiling.h"
#include "ascend_sim/graph.h"
#include "ascend_sim/matmul_tilers.h"
#include "register/tilingdata_base.h"
#include "tiling/platform/platform_ascendc.h"
