// What a user compiles to see FlashAttention's tile.
#include <cute/tensor.hpp>

using namespace cute;

int main() {
  auto atom = composition(Swizzle<3, 3, 3>{}, Layout<Shape<_8, _64>, Stride<_64, _1>>{});
  print_layout(tile_to_shape(atom, Shape<_128, _64>{}));
}
