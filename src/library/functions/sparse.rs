//! Sparse elements and their pointers.

use crate::atoms::{Engine, SparsePointer, TmemFragment};
use crate::hardware::ValueType;
use crate::library::call::Call;
use crate::library::registry::Function;
use crate::library::{Result, Value};
use crate::source::Diagnostic;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new(
        "sparse_elem<sparsity, type>",
        "One stored element that stands for several logical ones. Layouts count the logical ones.",
        "recast<half_t>(make_tensor<sparse_elem<2, half_t>>((_8,_4):(_1,_8))).layout()",
        |call| Ok(ValueType { sparsity: sparsity(call.arg(0)?)?, stored: call.arg(1)? }.into()),
    ),
    Function::new(
        "make_sparse_ptr<sparsity>(pointer)",
        "Makes a bare pointer to sparse elements divide its offsets, as `recast_ptr`'s does.",
        "make_sparse_ptr<2>((sparse_elem<2, half_t>*) nullptr) + 8",
        |call| dividing(call.template(0)?, call, 0),
    ),
    Function::new(
        "sparse_ptr<sparsity, pointer>",
        "The type of that pointer.",
        "sparse_ptr<2, sparse_elem<2, half_t>*>",
        |call| dividing(call.arg(0)?, call, 1),
    ),
    Function::new(
        "UMMA::tmem_e_frg<type>",
        "A sparse tcgen05 MMA's `FrgTypeE`: its metadata in tensor memory, for an A of this type.",
        "make_tensor<UMMA::tmem_e_frg<uint8_t>>(((_128,_64),_1,_2)).layout()",
        |call| Ok(Value::TmemFragment(TmemFragment::of_metadata(call.arg(0)?))),
    ),
];

fn sparsity(count: i64) -> Result<i64> {
    if (2..=1 << 16).contains(&count) {
        return Ok(count);
    }
    Err(Diagnostic::new(format!("cute-viz takes a sparsity from 2 to 65536, not {count}"))
        .help("for dense elements, name the stored type itself"))
}

fn dividing(sparsity: i64, call: &Call, position: usize) -> Result<Value> {
    match call.arg(position)? {
        any if sparsity == 1 => Ok(Value::Engine(any)),
        Engine::Sparse(bare @ SparsePointer { divides: false, .. })
            if bare.sparsity == sparsity =>
        {
            Ok(Engine::over(bare.value_type(), &bare.stored)?.into())
        }
        other => Err(Diagnostic::new(format!(
            "{} needs a bare pointer to sparse_elem<{sparsity}, T>, not {other}",
            call.name
        ))
        .help(format!("recast_ptr<sparse_elem<{sparsity}, T>>(pointer) takes any pointer"))),
    }
}
