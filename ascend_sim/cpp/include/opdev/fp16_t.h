#include "ascend_sim/host_floats.h"
