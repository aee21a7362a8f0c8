// How collbench launches its own kernels.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <type_traits>

namespace collbench::detail::kernels {

constexpr unsigned threads = 256;

inline unsigned grid_extent(std::size_t wanted, std::size_t most) {
  return static_cast<unsigned>(std::clamp<std::size_t>(wanted, 1, most));
}

/// Unlike <<<>>> with cudaGetLastError, this neither reports nor clears an error of the user's.
template <std::copyable... Parameters>
cudaError_t launch(void (*kernel)(Parameters...), dim3 grid, cudaStream_t stream,
                   std::type_identity_t<Parameters>... arguments) {
  void* pointers[] = {&arguments...};
  return cudaLaunchKernel(reinterpret_cast<const void*>(kernel), grid, threads, pointers, 0, stream);
}

}  // namespace collbench::detail::kernels
