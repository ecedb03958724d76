// Lists the offsets of a layout that is known at compile time.
// Prints the best time of several runs, in seconds, and a checksum.
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cute/tensor.hpp>
#include <vector>

using namespace cute;

int main() {
  auto atom = composition(Swizzle<3, 3, 3>{}, Layout<Shape<_8, _64>, Stride<_64, _1>>{});
  auto layout = tile_to_shape(atom, Shape<_4096, _4096>{});
  std::vector<int> offsets(size(layout));
  double best = 1e9;
  for (int run = 0; run < 15; ++run) {
    auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < size(layout); ++i) offsets[i] = layout(i);
    asm volatile("" : : "r"(offsets.data()) : "memory");
    best = std::min(best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  uint64_t checksum = 0;
  for (int offset : offsets) checksum = checksum * 31 + offset;
  std::printf("%f %llu\n", best, static_cast<unsigned long long>(checksum));
}
