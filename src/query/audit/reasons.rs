//! Why something cannot be told, and what to do about it.

use crate::ptx::Cause;

/// What the cause leaves open.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Open {
    Addresses,
    Count,
}

pub(super) fn why(cause: &Cause, open: Open) -> String {
    let depends = |on: &str| match open {
        Open::Addresses => format!("the addresses depend on {on}"),
        Open::Count => format!("the count depends on {on}"),
    };
    match cause {
        Cause::Block { most_threads: None } => {
            "it needs a block size, and the PTX states none".to_owned()
        }
        Cause::Block { most_threads: Some(most) } => {
            format!("it needs a block size, of at most {most} threads")
        }
        Cause::Limit if open == Open::Count => "the launch runs too long to be counted".to_owned(),
        Cause::Limit => "the kernel runs too long or nests too deep to be followed".to_owned(),
        Cause::UnknownOpcode(mnemonic) => format!("`{mnemonic}` is not known, and may do anything"),
        Cause::Call => {
            "the call is recursive or through a pointer, or its function is not in this PTX"
                .to_owned()
        }
        Cause::Unmeasured(mnemonic) => format!("the cost of `{mnemonic}` has not been measured"),
        Cause::Remote => {
            "it may reach another block's shared memory, whose cost has not been measured"
                .to_owned()
        }
        Cause::Contended => {
            "all lanes update one word, which ptxas may do at once or in turn".to_owned()
        }
        Cause::Retried => {
            "ptxas makes this atomic operation a loop, whose rounds depend on timing".to_owned()
        }
        Cause::Misaligned => "an address is not a multiple of the width".to_owned(),
        Cause::Narrowed if open == Open::Count => {
            depends("whether ptxas finds a part of this load unused")
        }
        Cause::Narrowed => {
            "ptxas may find a part of this load unused, and the narrower load would conflict"
                .to_owned()
        }
        Cause::Data => depends("data in memory"),
        Cause::NotComputed => depends("a result that is not computed, such as a sum of floats"),
        Cause::Cluster => depends("the shape of the cluster"),
        Cause::Unset => depends("a value that may not have been written"),
        Cause::Launch { parameters, grid } => {
            let parameters = parameters.iter().map(|number| format!("parameter {number}"));
            let mut parts: Vec<_> = parameters.chain(grid.then(|| "the grid".to_owned())).collect();
            let last = parts.pop().unwrap_or_default();
            depends(&if parts.is_empty() {
                last
            } else {
                format!("{} and {last}", parts.join(", "))
            })
        }
    }
}

pub(super) fn help(cause: &Cause) -> Option<String> {
    Some(match cause {
        Cause::Block { .. } => "pass the launch's --block X[,Y[,Z]]".to_owned(),
        Cause::Limit => {
            "pass a smaller --grid, or --param values that make its loops shorter".to_owned()
        }
        Cause::Call => "let the compiler inline it, or compile without -rdc".to_owned(),
        Cause::Narrowed => "`cuobjdump -sass` shows the width that it kept".to_owned(),
        Cause::Cluster => "declare it with __cluster_dims__".to_owned(),
        Cause::Data
        | Cause::NotComputed
        | Cause::Unmeasured(_)
        | Cause::Remote
        | Cause::Contended => "Nsight Compute can count it for one run".to_owned(),
        Cause::Launch { parameters, grid } => {
            let flags = parameters.iter().map(|number| format!("--param {number}=VALUE"));
            let flags: Vec<_> = flags.chain(grid.then(|| "--grid X[,Y[,Z]]".to_owned())).collect();
            format!("pass {}", flags.join(" "))
        }
        Cause::UnknownOpcode(_) | Cause::Retried | Cause::Misaligned | Cause::Unset => return None,
    })
}
