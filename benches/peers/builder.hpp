// A Hopper mainloop, whose layouts only a compiler can work out.
#include <cutlass/cutlass.h>
#include <cutlass/gemm/collective/collective_builder.hpp>

namespace collective = cutlass::gemm::collective;
using Mainloop = collective::CollectiveBuilder<
    cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp,
    cute::bfloat16_t, cutlass::layout::RowMajor, 8,
    cute::bfloat16_t, cutlass::layout::ColumnMajor, 8,
    float, cute::Shape<cute::_128, cute::_128, cute::_64>, cute::Shape<cute::_1, cute::_1, cute::_1>,
    collective::StageCountAuto, collective::KernelScheduleAuto>::CollectiveOp;
