// The host's tiling API. Each family has a header of its own.
#pragma once
#include "ascend_sim/graph.h"
#include "register/tilingdata_base.h"
#include "tiling/platform/platform_ascendc.h"
