// The logging and checking macros of host code.
#pragma once
#include <unistd.h>  // operators count on it coming with these

#include <sstream>

#include "ascend_sim/operator/all.h"
#include "ascend_sim/operator/system_log.h"

namespace sim {
template <typename... Parts>
void logParts(const Parts&... parts) {
  std::ostringstream text;
  ((text << parts << ' '), ...);
  DlogRecord(OP, DLOG_ERROR, "%s", text.str().c_str());
}

template <typename... Arguments>
void dropLine(const Arguments&...) {}

// `who` is a context or an operator's name. Some operators give their message in its place, and nothing after it.
template <typename Who, typename... Message>
void logAbout(int module, int level, const Who& who, const Message&... message) {
  if constexpr (sizeof...(message) > 0) {
    DlogRecord(module, level, message...);
  } else if constexpr (std::is_convertible_v<Who, const char*>) {
    DlogRecord(module, level, "%s", who);
  }
}
}  // namespace sim

#define OpLogSub(...) ::sim::logAbout(__VA_ARGS__)
#define OP_LOGE(...) ::sim::logAbout(OP, DLOG_ERROR, __VA_ARGS__)
#define OP_LOGW(...) ::sim::logAbout(OP, DLOG_WARN, __VA_ARGS__)
#define OP_LOGI(...) ::sim::dropLine(__VA_ARGS__)
#define OP_LOGD OP_LOGI
#define OP_EVENT OP_LOGI
#define OP_LOGE_WITHOUT_REPORT OP_LOGE
#define D_OP_LOGE OP_LOGE
#define D_OP_LOGW OP_LOGW
#define D_OP_LOGI OP_LOGI
#define D_OP_LOGD OP_LOGI

// These take the parameter's name, its value, and what is wrong with it.
#define SIM_LOG_INVALID(what, who, ...) (::sim::dropLine(who), ::sim::logParts("invalid " what ":", __VA_ARGS__))
#define OP_LOGE_FOR_INVALID_DTYPE(...) SIM_LOG_INVALID("dtype", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE_WITH_REASON OP_LOGE_FOR_INVALID_DTYPE
#define OP_LOGE_FOR_INVALID_DTYPES_WITH_REASON OP_LOGE_FOR_INVALID_DTYPE
#define OP_LOGE_FOR_INVALID_FORMAT(...) SIM_LOG_INVALID("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT_WITH_REASON OP_LOGE_FOR_INVALID_FORMAT
#define OP_LOGE_FOR_INVALID_FORMATS_WITH_REASON OP_LOGE_FOR_INVALID_FORMAT
#define OP_LOGE_FOR_INVALID_SHAPE(...) SIM_LOG_INVALID("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE_WITH_REASON OP_LOGE_FOR_INVALID_SHAPE
#define OP_LOGE_FOR_INVALID_SHAPES_WITH_REASON OP_LOGE_FOR_INVALID_SHAPE
#define OP_LOGE_FOR_INVALID_SHAPESIZE OP_LOGE_FOR_INVALID_SHAPE
#define OP_LOGE_FOR_INVALID_SHAPESIZE_WITH_REASON OP_LOGE_FOR_INVALID_SHAPE
#define OP_LOGE_FOR_INVALID_SHAPESIZES_WITH_REASON OP_LOGE_FOR_INVALID_SHAPE
#define OP_LOGE_FOR_INVALID_STRIDE OP_LOGE_FOR_INVALID_SHAPE
#define OP_LOGE_FOR_INVALID_SHAPEDIM(...) SIM_LOG_INVALID("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM_WITH_REASON OP_LOGE_FOR_INVALID_SHAPEDIM
#define OP_LOGE_FOR_INVALID_SHAPEDIMS_WITH_REASON OP_LOGE_FOR_INVALID_SHAPEDIM
#define OP_LOGE_FOR_INVALID_LISTSIZE(...) SIM_LOG_INVALID("length", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUM OP_LOGE_FOR_INVALID_LISTSIZE
#define OP_LOGE_FOR_INVALID_TENSORNUMS_WITH_REASON OP_LOGE_FOR_INVALID_LISTSIZE
#define OP_LOGE_WITH_INVALID_ATTR_SIZE OP_LOGE_FOR_INVALID_LISTSIZE
#define OP_LOGE_FOR_INVALID_VALUE(...) SIM_LOG_INVALID("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE_WITH_REASON OP_LOGE_FOR_INVALID_VALUE
#define OP_LOGE_FOR_INVALID_VALUES_WITH_REASON OP_LOGE_FOR_INVALID_VALUE
#define OP_LOGE_FOR_INVALID_CONFIG_WITH_REASON OP_LOGE_FOR_INVALID_VALUE
#define OP_LOGE_FOR_INVALID_ARGUMENT_WITH_REASON OP_LOGE_FOR_INVALID_VALUE
#define OP_LOGE_WITH_INVALID_ATTR OP_LOGE_FOR_INVALID_VALUE
#define OP_LOGE_WITH_INVALID_INPUT OP_LOGE_FOR_INVALID_VALUE
#define OP_LOGE_WITH_INVALID_INPUT_DTYPE OP_LOGE_FOR_INVALID_DTYPE

#define OP_CHECK_IF(condition, log, action) \
  do {                                      \
    if (condition) {                        \
      log;                                  \
      action;                               \
    }                                       \
  } while (0)
#define OP_CHECK_NULL_WITH_CONTEXT(context, pointer) \
  OP_CHECK_IF((pointer) == nullptr, OP_LOGE(context, "%s is null", #pointer), return ge::GRAPH_FAILED)

namespace Ops::Base {
template <typename Who>
const char* GetOpInfo(const Who&) {
  return "";
}
inline const char* GetSafeStr(const char* text) { return text ? text : ""; }
}  // namespace Ops::Base
