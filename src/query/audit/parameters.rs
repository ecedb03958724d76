//! `--param INDEX=VALUE`.

use std::collections::BTreeMap;
use std::str::FromStr;

use super::names;
use crate::analysis::verdict::count;
use crate::source::{Diagnostic, ErrorKind, Result};

#[derive(Clone, Debug)]
pub(crate) struct Parameter {
    index: usize,
    value: Given,
}

#[derive(Clone, Debug)]
enum Given {
    Integer(i128),
    Float(f64),
    /// The first ones, in the order of memory.
    Bytes(Vec<u8>),
}

impl FromStr for Parameter {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Parameter, Self::Err> {
        let parsed = || {
            let (index, value) = text.split_once('=')?;
            let value = value.trim();
            let value = if let Some(digits) = value.strip_prefix("hex:") {
                let digit = |byte: u8| char::from(byte).to_digit(16);
                let byte = |pair: &[u8]| Some((digit(pair[0])? << 4 | digit(*pair.get(1)?)?) as u8);
                Given::Bytes(digits.as_bytes().chunks(2).map(byte).collect::<Option<_>>()?)
            } else if let Some(digits) = value.strip_prefix("0x") {
                Given::Integer(u64::from_str_radix(digits, 16).ok()?.into())
            } else if value.contains('.') {
                Given::Float(value.parse().ok()?)
            } else {
                Given::Integer(value.parse().ok()?)
            };
            Some(Parameter { index: index.trim().parse().ok()?, value })
        };
        parsed().ok_or("expected a parameter's index from 0 and its value, such as 2=4096, 3=1.0 or 0=hex:00010000")
    }
}

/// The bytes of each that is given, for a kernel whose parameters have these `sizes`, and
/// are floats or not.
pub(super) fn bytes(
    given: &[Parameter],
    sizes: &[(u64, bool)],
    kernel: &str,
) -> Result<BTreeMap<usize, Vec<u8>>> {
    let of_one = |Parameter { index, value }: &Parameter| {
        let refusal = |why: String| {
            Diagnostic::new(format!(
                "--param {index} does not fit `{}`: {why}",
                names::short(kernel)
            ))
            .of_kind(ErrorKind::Usage)
            .help("--param counts from 0 and goes to every kernel; --kernel picks one")
        };
        let &(size, is_float) = sizes
            .get(*index)
            .ok_or_else(|| refusal(format!("it has {}", count(sizes.len() as i64, "parameter"))))?;
        let value = match *value {
            Given::Integer(number) if is_float => &Given::Float(number as f64),
            _ => value,
        };
        let bytes = match (value, size as usize) {
            (&Given::Integer(number), size @ 1..=8)
                if (-1 << (8 * size - 1)..1 << (8 * size)).contains(&number) =>
            {
                number.to_le_bytes()[..size].to_vec()
            }
            (&Given::Float(number), 4) => (number as f32).to_le_bytes().to_vec(),
            (&Given::Float(number), 8) => number.to_le_bytes().to_vec(),
            (Given::Bytes(bytes), size) if bytes.len() <= size => bytes.clone(),
            (_, size) => {
                let error = refusal(format!("that parameter has {}", count(size as i64, "byte")));
                return Err(error.help("give a struct as `hex:` and its first bytes"));
            }
        };
        Ok((*index, bytes))
    };
    let mut all = BTreeMap::new();
    for parameter in given {
        let (index, bytes) = of_one(parameter)?;
        if all.insert(index, bytes).is_some() {
            let error = Diagnostic::new(format!("--param {index} is given twice"));
            return Err(error.of_kind(ErrorKind::Usage).help("audit once for each value"));
        }
    }
    Ok(all)
}

/// Each as `INDEX=hex:BYTES`.
pub(super) fn spelled(parameters: &BTreeMap<usize, Vec<u8>>) -> Vec<String> {
    let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    parameters.iter().map(|(index, bytes)| format!("{index}=hex:{}", hex(bytes))).collect()
}
