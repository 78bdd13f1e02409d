// What host code can ask about the chip. It is always the chip being simulated, whichever SoC is named.
#pragma once
#include "ascend_sim/builtin.h"

namespace fe {
class PlatFormInfos;
}  // namespace fe

enum class NpuArch : uint32_t {
  DAV_1001 = 1001,
  DAV_2002 = 2002,
  DAV_2201 = 2201,
  DAV_3002 = 3002,
  DAV_3003 = 3003,
  DAV_3102 = 3102,
  DAV_3113 = 3113,
  DAV_3510 = 3510,
  DAV_5102 = 5102,
  DAV_RESV = 0xffff
};

namespace platform_ascendc {

SIM_ENUM(CoreMemType, int, L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED)
SIM_ENUM(SocVersion, int, ASCEND910, ASCEND910B, ASCEND310P, ASCEND310B, ASCEND950, ASCEND910_95 = ASCEND950,
         ASCEND910_55, AS31XM1, ASCEND031, ASCEND035, ASCEND310, ASCEND610, ASCEND610Lite, ASCEND910_93, BS9SX1A,
         BS9SX2A, HI3796CV300CS, HI3796CV300ES, MC61AM21A, MC62, SD3403, KIRINX90, KIRIN9030, MC32DM11A, ASCEND350,
         RESERVED_VERSION = 99999)

class PlatformAscendC {
 public:
  explicit PlatformAscendC(const fe::PlatFormInfos*) {}
  uint32_t GetCoreNum() const { return GetCoreNumAiv(); }
  uint32_t GetCoreNumAic() const { return sim::ask<uint32_t>("cube_core_count"); }
  uint32_t GetCoreNumAiv() const { return sim::ask<uint32_t>("vector_core_count"); }
  uint32_t GetCoreNumVector() const { return 0; }
  uint32_t CalcTschBlockDim(uint32_t sliceNum, uint32_t aicCoreNum, uint32_t aivCoreNum) const {
    return sim::ask<uint32_t>("blocks_for_slices", sliceNum, aicCoreNum, aivCoreNum);
  }
  uint32_t CalcTschNumBlocks(uint32_t sliceNum, uint32_t aicCoreNum, uint32_t aivCoreNum) const {
    return CalcTschBlockDim(sliceNum, aicCoreNum, aivCoreNum);
  }
  uint32_t GetLibApiWorkSpaceSize() const { return sim::ask<uint32_t>("system_workspace_bytes"); }
  uint32_t GetResCubeGroupWorkSpaceSize() const { return 1 << 20; }
  uint32_t GetResGroupBarrierWorkSpaceSize() const { return 1 << 20; }
  void GetCoreMemSize(CoreMemType memory, uint64_t& size) const { size = sim::ask<uint64_t>("memory_bytes", memory); }
  SocVersion GetSocVersion() const { return sim::ask<SocVersion>("soc_version"); }
  NpuArch GetCurNpuArch() const { return NpuArch(__NPU_ARCH__); }
  uint32_t GetVecRegLen() const { return 256; }
};

class PlatformAscendCManager {
 public:
  static PlatformAscendC* GetInstance(const char* = nullptr) {
    static PlatformAscendC platform(nullptr);
    return &platform;
  }
};

}  // namespace platform_ascendc
