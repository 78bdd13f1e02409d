// Ways of writing that the host side of the vendor's operators has, and its manual does not show.
#include "op_common/op_host/util/platform_util.h"
#include "register/op_def_registry.h"
#include "register/tilingdata_base.h"
#include "util/fp16.h"

namespace optiling {
BEGIN_TILING_DATA_DEF(TanhTiling)
TILING_DATA_FIELD_DEF(int64_t, count);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Tanh, TanhTiling)

void Save(TilingDef& tiling, gert::TilingData& raw) { tiling.SaveToBuffer(raw.GetData(), raw.GetCapacity()); }

ge::graphStatus NameBinary(gert::TilingContext*, char* name) { return strcat_s(name, 8, "tanh"); }

ge::graphStatus TileTanh(gert::TilingContext* context) {
  OP_LOGD("a message with no operator's name");
  const string way = context->GetAttrs()->GetStr(0);
  gert::TilingData& raw = *context->GetRawTilingData();
  static TanhTiling lasting;
  TanhTiling local, &tiling = way == "lasting" ? lasting : local;
  if (way == "local" || way == "lasting") tiling.SetDataPtr(raw.GetData());
  tiling.set_count(Ops::Base::fp16_t(context->GetInputShape(0)->GetStorageShape().GetShapeSize()));
  if (way == "base") Save(tiling, raw);
  if (way == "refuse") {
    char text[8] = "no ";
    const bool fits = strcat_s(text, sizeof text, "way") == EOK, overflows = strcat_s(text, sizeof text, "out") != EOK;
    OP_CHECK_IF(fits && overflows, OP_LOGW(text), return ge::GRAPH_FAILED);
  }
  raw.SetDataSize(tiling.GetDataSize());
  *context->GetWorkspaceSizes(1) = (16 << 20) + 256;
  return context->SetBlockDim(1);
}
IMPL_OP_OPTILING(Tanh).Tiling(TileTanh).GenSimplifiedKey(NameBinary);
}  // namespace optiling

namespace ops {
ge::graphStatus IsSupported(const ge::Operator& op, ge::AscendString&) {
  return op.GetInputDesc(0).GetShape().GetDimNum() ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
}

struct Tanh : OpDef {
  explicit Tanh(const char* name) : OpDef(name) {
    const vector<ge::DataType> types = {ge::DT_FLOAT};
    Input("x").DataType(types);
    Output("y").DataType(types);
    Attr("way").String();
    AICore().SetCheckSupport(IsSupported);
  }
};
OP_ADD(Tanh);
}  // namespace ops
