// Sums the columns of a matrix. The kernel, the tiling and the host program are separate sources.
//
// ascend-sim exec examples/cpp/launch_project/*.cpp -D HAVE_WORKSPACE -D HAVE_TILING
#include <cstdio>
#include <vector>

#include "acl/acl.h"
#include "aclrtlaunch_column_sum.h"  // the build makes this from the kernel
#include "tiling.h"

int main() {
  constexpr uint32_t rows = 500, columns = 1024;
  constexpr size_t rowBytes = columns * sizeof(float);
  std::vector<float> matrix(rows * columns), sums(columns), expected(columns);
  for (uint32_t i = 0; i < matrix.size(); i++) {
    matrix[i] = i % 13;  // small integers, whose sum is exact in any order
    expected[i % columns] += matrix[i];
  }

  aclrtStream stream = nullptr;
  aclInit(nullptr);
  aclrtSetDevice(0);
  aclrtCreateStream(&stream);
  const ColumnSumTiling tiling = MakeTiling(rows, columns);
  void *matrixDevice, *sumsDevice, *workspace, *tilingDevice;
  aclrtMalloc(&matrixDevice, rows * rowBytes, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMalloc(&sumsDevice, rowBytes, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMalloc(&workspace, WorkspaceBytes(tiling), ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMalloc(&tilingDevice, sizeof(tiling), ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemcpy(matrixDevice, rows * rowBytes, matrix.data(), rows * rowBytes, ACL_MEMCPY_HOST_TO_DEVICE);
  aclrtMemcpy(tilingDevice, sizeof(tiling), &tiling, sizeof(tiling), ACL_MEMCPY_HOST_TO_DEVICE);

  ACLRT_LAUNCH_KERNEL(column_sum)(tiling.cores, stream, matrixDevice, sumsDevice, workspace, tilingDevice);
  aclrtSynchronizeStream(stream);

  aclrtMemcpy(sums.data(), rowBytes, sumsDevice, rowBytes, ACL_MEMCPY_DEVICE_TO_HOST);
  for (void* allocation : {matrixDevice, sumsDevice, workspace, tilingDevice}) aclrtFree(allocation);
  aclrtDestroyStream(stream);
  aclrtResetDevice(0);
  aclFinalize();
  std::puts(sums == expected ? "the column sums are right" : "the column sums are wrong");
  return sums == expected ? 0 : 1;
}
