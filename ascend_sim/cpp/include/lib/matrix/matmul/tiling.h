#include "ascend_sim/matmul_config.h"
