// The tiling structs that kernels are given. Each family has a header of its own.
#pragma once
#include "ascend_sim/adv_types.h"
#include "ascend_sim/cube_tiling.h"
