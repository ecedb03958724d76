//! The text that a compiler is given, and the answers in its messages.
//!
//! Each question declares a variable whose type is an undefined template. The error then spells out
//! the template's arguments: the question's number, and the type or the value that was asked for.

use std::collections::BTreeSet;
use std::fmt::Write;

use foldhash::HashMap;

use crate::hardware::Arch;
use crate::read::paste::is_word_char;

/// What a host compiler needs in order to take CUTLASS's device code, in the order that it needs it.
const HOST_PRELUDE: &str = "\
#if __has_include(<cutlass/cutlass.h>)
#include <cutlass/arch/wmma.h>
#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 9
#include <cute/config.hpp>
#include <cutlass/cutlass.h>
extern const uint3 threadIdx, blockIdx;
extern const dim3 blockDim, gridDim;
void __syncthreads();
#endif
";

/// `--in` may name one of these where the files do not.
const TAGS: &str =
    "#if __has_include(<cutlass/arch/arch.h>)\n#include <cutlass/arch/arch.h>\n#endif\n";

const DECLARATIONS: &str = "\
namespace cute {}
namespace cute_viz {
using namespace cute;
template <int, class> struct cute_viz_type;
template <int, class> struct cute_viz_object;
template <int, long long> struct cute_viz_value;
";

/// Starts the name of a struct that carries a member's name into the messages.
const NAMES_MARK: &str = "cute_viz_name_";

#[derive(Clone, Debug, Default)]
pub(super) struct Answer {
    /// As the compiler spells it.
    pub ty: String,
    /// Whether it is surely a variable's type.
    pub is_object: bool,
    pub value: Option<i64>,
}

/// The user's files with the macros that they are to see.
pub(super) fn head(files: &[String], defines: &[&str], arch: Arch) -> String {
    let lines = |defines: &mut dyn Iterator<Item = &str>| -> String {
        let line = |define: &str| {
            let (name, value) = define.split_once('=').unwrap_or((define, "1"));
            format!("#undef {name}\n#define {name} {}\n", value.replace(['\n', '\r'], " "))
        };
        defines.map(line).collect()
    };
    let (own, of_arch) =
        (lines(&mut defines.iter().copied()), lines(&mut arch.macros().iter().map(String::as_str)));
    let includes: String = files.iter().map(|file| format!("#include \"{file}\"\n")).collect();
    format!("{own}#ifndef __NVCC__\n{HOST_PRELUDE}{of_arch}#endif\n{includes}{TAGS}")
}

/// Asks for types or constants, each of which is an error of its own if it does not exist.
pub(super) fn direct(paths: &[String]) -> String {
    let mut text = DECLARATIONS.to_owned();
    for (n, path) in paths.iter().enumerate() {
        let _ = writeln!(
            text,
            "cute_viz_type<{n}, __typeof__({path})> t{n};\ncute_viz_value<{n}, (long long)({path})> v{n};"
        );
    }
    text + "}\n"
}

/// Asks a struct for each of the names that it has.
pub(super) fn members(scope: &str, names: &BTreeSet<&str>) -> String {
    let mut text = format!(
        "{DECLARATIONS}using cute_viz_scope = __typeof__({scope});\ncute_viz_type<-1, cute_viz_scope> whole;\n"
    );
    for (n, name) in names.iter().enumerate() {
        let _ = writeln!(
            text,
            "struct {NAMES_MARK}{name}; template <class S> auto t{n}(int) -> cute_viz_type<{n}, {NAMES_MARK}{name}(typename S::{name}*)>;
template <class S> auto t{n}(long) -> cute_viz_object<{n}, {NAMES_MARK}{name}(decltype(S::{name})*)>;
template <class S> auto v{n}(int) -> cute_viz_value<{n}, (long long)(S::{name})>;
template <class S> int t{n}(...); template <class S> int v{n}(...);
decltype(t{n}<cute_viz_scope>(0)) a{n};\ndecltype(v{n}<cute_viz_scope>(0)) b{n};"
        );
    }
    text + "}\n"
}

/// Every name in preprocessed C++ that may be a struct's type or constant.
pub(super) fn candidates(preprocessed: &str) -> BTreeSet<&str> {
    const KEYWORDS: &[&str] = &[
        "operator", "const", "int", "bool", "class", "typename", "unsigned", "long", "noexcept",
        "void", "char", "short", "float", "double", "__int128",
    ];
    let mut names = BTreeSet::new();
    for statement in preprocessed.split([';', '{']) {
        let has = |word: &str| statement.split(|c| !is_word_char(c)).any(|it| it == word);
        let head = match statement.split_once('=') {
            Some((head, _))
                if head.contains("using ") || (head.contains("static") && has("static")) =>
            {
                head
            }
            None if statement.contains("typedef ") => statement,
            _ => continue,
        };
        let name = head.trim_end().rsplit(|c| !is_word_char(c)).next().unwrap_or_default();
        names.extend(
            Some(name)
                .filter(|name| name.starts_with(char::is_alphabetic) && !KEYWORDS.contains(name)),
        );
    }
    names
}

/// The answers by their numbers. The last spelling in a line is the one without aliases.
pub(super) fn answers(messages: &str) -> HashMap<i64, Answer> {
    let mut answers = HashMap::<i64, Answer>::default();
    for line in messages.lines().filter(|line| {
        line.contains("error")
            && (line.contains("incomplete type") || line.contains("undefined template"))
    }) {
        let found = ["type<", "object<", "value<"]
            .into_iter()
            .filter_map(|kind| Some((line.rfind(&format!("cute_viz_{kind}"))?, kind)))
            .max();
        let Some((start, kind)) = found else { continue };
        let (inside, mut depth) = (&line[start + "cute_viz_".len() + kind.len()..], 1);
        let end = inside.find(|c| {
            depth += i32::from(c == '<') - i32::from(c == '>');
            depth == 0
        });
        let Some((Ok(number), text)) = end
            .and_then(|end| inside[..end].split_once(','))
            .map(|(number, text)| (number.trim().parse(), text.trim()))
        else {
            continue;
        };
        let answer = answers.entry(number).or_default();
        if kind == "value<" {
            answer.value = text.trim_end_matches(['L', 'l']).parse().ok();
        } else {
            (answer.ty, answer.is_object) = (text.to_owned(), kind == "object<");
        }
    }
    answers.retain(|_, answer| !answer.ty.is_empty());
    answers
}

/// A member's name and type, from the function type in which [`members`] wraps them.
pub(super) fn unwrapped(ty: &str) -> Option<(&str, &str)> {
    let (name, rest) = ty.split_once(NAMES_MARK)?.1.split_once('(')?;
    Some((name.trim(), rest.strip_suffix(')')?.trim_end().strip_suffix('*')?.trim_end()))
}

/// The errors that are no answers.
pub(super) fn errors(messages: &str) -> impl Iterator<Item = &str> {
    const ANSWERS: [&str; 3] = ["cute_viz_type<", "cute_viz_object<", "cute_viz_value<"];
    // A type that is asked for as a value is an error too, and says nothing.
    const NOISE: [&str; 7] = [
        "primary-expression",
        "expected expression",
        "type name is not allowed",
        "expected '('",
        "template argument 2 is invalid",
        "errors generated",
        "errors detected",
    ];
    messages.lines().filter(|line| {
        (line.contains("error") || line.contains("fatal"))
            && !ANSWERS.iter().chain(&NOISE).any(|it| line.contains(it))
    })
}

pub(super) fn is_assertion(error: &str) -> bool {
    error.contains("static assertion failed") || error.contains("static_assert failed")
}
