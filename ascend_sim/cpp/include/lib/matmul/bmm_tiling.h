#include "ascend_sim/matmul_tilers.h"
