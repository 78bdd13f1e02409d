// The host side of a custom operator. The vendor spreads it over many headers that include one another, and operators
// count on that, so each of those names includes the whole. They count on these standard headers too.
#pragma once
#include <array>
#include <cmath>
#include <iostream>
#include <numeric>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "ascend_sim/constants.h"
#include "ascend_sim/operator/definition.h"
#include "ascend_sim/operator/helpers.h"
#include "securec.h"

#define FMK_FUNC_HOST_VISIBILITY

namespace ge {
using std::map, std::string, std::vector;
}
using std::string, std::vector;
