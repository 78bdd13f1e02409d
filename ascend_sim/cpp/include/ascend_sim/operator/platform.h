// The older ways to ask about the chip. PlatformAscendC, which is made from the first, has the rest.
#pragma once
#include "ascend_sim/graph.h"
#include "tiling/platform/platform_ascendc.h"

namespace fe {
using ge::FAILED, ge::SUCCESS;
using LocalMemType = platform_ascendc::CoreMemType;

class PlatFormInfos {
 public:
  uint32_t GetCoreNum() const { return chip().GetCoreNum(); }
  uint32_t GetCoreNumByType(const std::string& type) const {
    return type == "VectorCore" ? chip().GetCoreNumAiv() : chip().GetCoreNumAic();
  }
  void GetLocalMemSize(LocalMemType memory, uint64_t& size) const { chip().GetCoreMemSize(memory, size); }
  bool GetPlatformRes(const std::string& section, const std::string& key, std::string& value) const {
    value = sim::ask<const char*>("platform_entry", section.c_str(), key.c_str());
    return !value.empty();
  }
  bool GetPlatformResWithLock(const std::string& section, const std::string& key, std::string& value) const {
    return GetPlatformRes(section, key, value);
  }

 private:
  platform_ascendc::PlatformAscendC chip() const { return platform_ascendc::PlatformAscendC(this); }
};

struct OptionalInfo {
  std::string soc_version;
};
struct PlatformInfo {
  struct {
    std::string short_soc_version;
  } str_info;
};

struct PlatformInfoManager {
  static PlatformInfoManager Instance() { return {}; }
  uint32_t GetPlatformInfoWithOutSocVersion(PlatformInfo& info, OptionalInfo& more) const {
    PlatFormInfos().GetPlatformRes("version", "SoC_version", more.soc_version);
    return !PlatFormInfos().GetPlatformRes("version", "Short_SoC_version", info.str_info.short_soc_version);
  }
};
}  // namespace fe
