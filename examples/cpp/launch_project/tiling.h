#pragma once
#include <cstdint>

// How the rows of the matrix are shared out. The host fills it in, and the kernel reads it from global memory.
struct ColumnSumTiling {
  uint32_t rows;
  uint32_t columns;
  uint32_t rowsPerCore;
  uint32_t cores;
};

ColumnSumTiling MakeTiling(uint32_t rows, uint32_t columns);
uint64_t WorkspaceBytes(const ColumnSumTiling& tiling);
