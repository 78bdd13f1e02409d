#pragma once
#include "ascendc/host_api/tiling/template_argument.h"

constexpr int kShare = 64;

struct AddStepTiling {
  int64_t total;
};

ASCENDC_TPL_ARGS_DECL(AddStep, ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT, C_DT_INT32),
                      ASCENDC_TPL_UINT_DECL(STEP, ASCENDC_TPL_4_BW, ASCENDC_TPL_UI_MIX, 1, 3, 5, 100),
                      ASCENDC_TPL_BOOL_DECL(TWICE, 0, 1));
ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_DATATYPE_SEL(T, C_DT_FLOAT, C_DT_INT32),
                                     ASCENDC_TPL_UINT_SEL(STEP, ASCENDC_TPL_UI_LIST, 4, 100),
                                     ASCENDC_TPL_BOOL_SEL(TWICE, 0, 1)));
