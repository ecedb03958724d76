// Every construct that the C++ reader should follow or skip.
#pragma once
#include <cute/tensor.hpp>
#define PAD(n) ((n) + kPad)
#ifndef STAGES
#  define STAGES (2)
#endif

namespace demo::tiles {
using namespace cute;
enum class Order { Rows, Columns };
constexpr int kPad = 8, kUnit = 1;

template <class T> struct Width { static constexpr int value = 4; };
template <> struct Width<half_t> { static constexpr int value = 8; };
template <int N, Order O> struct Pitch { using type = Stride<Int<PAD(N)>, _1>; };
template <int N> struct Pitch<N, Order::Columns> { typedef Stride<_1, Int<N>> type; };
template <int N> using Square = Shape<Int<N>, Int<N>>;

template <int N> CUTE_HOST_DEVICE constexpr auto page() {
  if constexpr (N < 64) { return Layout<Square<N>>{}; }
  else { return composition(Swizzle<3,3,3>{}, Layout<Square<N>>{}); }
}

template <int kSide_, class Element = half_t> struct Base {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  static constexpr int kVector = Width<Element>::value;
#else
  static constexpr int kVector = kUnit;
#endif
  static constexpr int kSide = kSide_;
  static_assert(kSide % 8 == 0, "whole vectors");
};

template <int kSide, Order O = Order::Rows, typename Parent = Base<kSide>>
struct Traits : public Parent {
 public:
  using Tile = Layout<Square<kSide>, typename Pitch<kSide, O>::type>;
  using Vector = Layout<Shape<Int<Parent::kVector>, Int<STAGES>>>;
  using Page = decltype(page<kSide>());
  static constexpr auto kOdd = [](int x) { return x; }(3);
  using Needy = Layout<Int<kOdd>>;
  __device__ void step() const { for (int i = 0; i < 4; ++i) { asm volatile("nop;"); } }
};
}

template <class T> __global__ void __launch_bounds__(128) kernel(T const* in, int rows) {
  auto tile = make_layout(make_shape(rows, _8{}));
  int pitch = 8;
  CUTE_UNROLL
  for (int i = 0; i < rows; ++i) { pitch += 1; auto inner = Layout<_4>{}; }
  auto late = make_layout(_4{}, pitch);
}
void launch(int m) { auto tile = Layout<_2>{}; }
void launch(int m, int n) { auto tile = Layout<_3>{}; kernel<<<1, 128>>>(nullptr, m); }
#define SHOW(x) printf(#x "\n")
#ifdef WIDE
using Hidden = Layout<_64>;
#endif
