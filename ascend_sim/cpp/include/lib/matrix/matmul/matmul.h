#include "ascend_sim/matmul.h"
