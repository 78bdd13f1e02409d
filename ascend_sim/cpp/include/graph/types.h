#pragma once
#include "ascend_sim/graph.h"
