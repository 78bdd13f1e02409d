// y = x * scale + residual, in float16 or float32. The residual may be left out.
#include <algorithm>

#include "log/log.h"
#include "register/op_def_registry.h"
#include "scale_add_tiling.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {
constexpr uint32_t TILE_BYTES = 16 * 1024;
constexpr uint64_t PLAIN = 0, WITH_RESIDUAL = 1;  // the tiling keys

static ge::graphStatus TilingFunc(gert::TilingContext* context) {
  const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
  const gert::StorageShape* residual = context->GetOptionalInputShape(1);
  if (residual != nullptr && residual->GetStorageShape() != shape) {
    OP_LOGE(context, "residual must have the shape of x");
    return ge::GRAPH_FAILED;
  }

  // Whole tiles for each core, on as many cores as have work.
  const uint32_t cores = platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreNumAiv();
  const uint32_t total = shape.GetShapeSize();
  const uint32_t tile = TILE_BYTES / ge::GetSizeByDataType(context->GetInputDesc(0)->GetDataType());
  const uint32_t tiles = std::max(1u, (total + tile - 1) / tile);
  const uint32_t tilesPerCore = (tiles + cores - 1) / cores;
  context->SetBlockDim((tiles + tilesPerCore - 1) / tilesPerCore);
  context->SetTilingKey(residual != nullptr ? WITH_RESIDUAL : PLAIN);
  context->GetWorkspaceSizes(1)[0] = 0;

  ScaleAddTilingData tiling;
  tiling.set_total(total);
  tiling.set_share(tilesPerCore * tile);
  tiling.set_tile(tile);
  tiling.set_scale(*context->GetAttrs()->GetFloat(0));
  tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
  context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
  return ge::GRAPH_SUCCESS;
}
}  // namespace optiling

namespace ge {
static graphStatus InferShape(gert::InferShapeContext* context) {
  *context->GetOutputShape(0) = *context->GetInputShape(0);
  return GRAPH_SUCCESS;
}

static graphStatus InferDataType(gert::InferDataTypeContext* context) {
  return context->SetOutputDataType(0, context->GetInputDataType(0));
}
}  // namespace ge

namespace ops {
class ScaleAdd : public OpDef {
 public:
  explicit ScaleAdd(const char* name) : OpDef(name) {
    const std::vector<ge::DataType> types = {ge::DT_FLOAT16, ge::DT_FLOAT};
    const std::vector<ge::Format> formats = {ge::FORMAT_ND, ge::FORMAT_ND};
    Input("x").ParamType(REQUIRED).DataType(types).Format(formats);
    Input("residual").ParamType(OPTIONAL).DataType(types).Format(formats);
    Output("y").ParamType(REQUIRED).DataType(types).Format(formats);
    Attr("scale").AttrType(OPTIONAL).Float(1.0f);
    SetInferShape(ge::InferShape).SetInferDataType(ge::InferDataType);
    AICore().SetTiling(optiling::TilingFunc).AddConfig("ascend910b");
  }
};

OP_ADD(ScaleAdd);
}  // namespace ops
