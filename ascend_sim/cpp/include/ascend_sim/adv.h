// The vector library, a header for each group of its calls. Its host helpers are in adv_tiling.h.
#pragma once
#include "ascend_sim/adv_maths.h"
#include "ascend_sim/adv_matrices.h"
#include "ascend_sim/adv_norms.h"
#include "ascend_sim/adv_quantisation.h"
#include "ascend_sim/adv_softmax.h"
