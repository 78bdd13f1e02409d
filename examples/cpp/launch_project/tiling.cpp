#include "tiling.h"

#include "tiling/platform/platform_ascendc.h"

ColumnSumTiling MakeTiling(uint32_t rows, uint32_t columns) {
  const uint32_t available = platform_ascendc::PlatformAscendCManager::GetInstance()->GetCoreNumAiv();
  const uint32_t rowsPerCore = (rows + available - 1) / available;
  return {rows, columns, rowsPerCore, (rows + rowsPerCore - 1) / rowsPerCore};
}

// The system's part comes first, then one row of partial sums for each core.
uint64_t WorkspaceBytes(const ColumnSumTiling& tiling) {
  const uint64_t system = platform_ascendc::PlatformAscendCManager::GetInstance()->GetLibApiWorkSpaceSize();
  return system + uint64_t{tiling.cores} * tiling.columns * sizeof(float);
}
