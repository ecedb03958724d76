//! `fit_layout`.

use crate::algebra::{Int, Shape, shape};
use crate::analysis::fit::{Unexplained, fit_layout};
use crate::library::call::Call;
use crate::library::{Marks, Result, Value};
use crate::source::{Diagnostic, ErrorKind};

pub(super) fn fit(call: &Call) -> Result<Value> {
    let given = call.arg::<Shape>(0)?.map(|size| Int::fixed(size.value()));
    let table = match call.arg(1)? {
        Value::Tuple(items) => items.iter().map(Value::to).collect::<Result<Vec<i64>>>(),
        other => Err(other.mismatch("a tuple of offsets, or the name of a C++ function")),
    };
    let table = table.map_err(|error| error.at(&call.arguments[1].span))?;
    if given.leaves().iter().any(|size| size.value() < 1)
        || given.size()?.value() != table.len() as i64
    {
        let message = format!("the shape {given} does not have {} coordinates", table.len());
        return Err(
            Diagnostic::new(message).help("give an offset for each, the first mode fastest")
        );
    }
    match fit_layout(&given, &table) {
        Ok(layout) => Ok(layout.into()),
        Err(Unexplained(index)) => {
            let cell = shape::index_to_coord(Int::runtime(index as i64), &given.product_each()?)?;
            let (cell, offset) = (Marks::Hidden.spell(cell), table[index]);
            let error = Diagnostic::new(format!(
                "no layout gives these offsets: the first that none explains is {offset}, at {cell}"
            ));
            Err(error.of_kind(ErrorKind::Refused)
                .note("coordinates are taken with the first mode fastest, under no swizzle or any one; pairs were tried too")
                .help("`banks` needs no layout for it: give the function in a subscript, as in --read 's[f(tid,0)]'"))
        }
    }
}
