//! The built-in copies: every instruction and swizzle mode, with and without conflicts.

use super::{Operand, Options, mma_cases};
use crate::atoms::Side;
use crate::query::{AccessRequest, GivenTile, Input};
use crate::read::Settings;
use crate::source::{Result, Source};

/// One copy, in the words of the command line.
#[derive(Clone, Debug)]
pub(super) struct Case {
    /// What it and its neighbours test.
    pub group: &'static str,
    tile: String,
    dtype: &'static str,
    write: String,
    read: String,
    read_layout: Option<String>,
    operand: Option<Operand>,
    /// A planted mistake, which passes only if the tensor core's product shows it.
    pub must_fail: bool,
}

impl Case {
    pub fn new(
        group: &'static str,
        tile: &str,
        dtype: &'static str,
        write: &str,
        read: &str,
    ) -> Case {
        let [tile, write, read] = [tile, write, read].map(str::to_owned);
        Case { group, tile, dtype, write, read, read_layout: None, operand: None, must_fail: false }
    }

    pub fn with_operand(self, operand: Operand) -> Case {
        Case { operand: Some(operand), ..self }
    }

    pub fn read_through(self, layout: &str) -> Case {
        Case { read_layout: Some(layout.to_owned()), ..self }
    }

    pub fn planted(self) -> Case {
        Case { must_fail: true, ..self }
    }

    /// The arguments of `cute-viz verify` that run it alone.
    pub fn arguments(&self) -> Vec<String> {
        let always =
            [&self.tile, "--dtype", self.dtype, "--write", &self.write, "--read", &self.read];
        let layout = self.read_layout.clone().map(|it| ["--read-layout".to_owned(), it]);
        let operand = self.operand.map(|it| ["--operand".to_owned(), it.to_string()]);
        always
            .map(String::from)
            .into_iter()
            .chain([layout, operand].into_iter().flatten().flatten())
            .collect()
    }

    pub fn options(&self) -> Options {
        Options { operand: self.operand, pitch_bytes: None }
    }

    pub fn given(&self) -> Result<GivenTile> {
        let mut input = Input::new(Settings::default())?;
        let tile = input.value(Some(Source::new("<suite>", &self.tile)))?;
        let accesses =
            vec![(Side::Destination, self.write.clone()), (Side::Source, self.read.clone())];
        let dtype = Some(self.dtype.to_owned());
        let given =
            input.tile(&tile, &AccessRequest { accesses, dtype, ..AccessRequest::default() })?;
        match &self.read_layout {
            Some(layout) => input.read_through(given, Source::new("<suite>", layout)),
            None => Ok(given),
        }
    }
}

pub(super) fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    let mut add = |group, tile: &str, dtype, write: &str, read: &str| {
        cases.push(Case::new(group, tile, dtype, write, read));
    };
    for bytes in [1, 2, 4, 8, 16] {
        let [rows, columns] = ["rows", "columns"].map(|sweep| format!("{sweep}:{bytes}"));
        add("ld and st", "(32,128):(128,1)", "u8", &rows, &columns);
        add("ld and st", "(32,128):(144,1)", "u8", &columns, &rows);
    }
    for read in [
        "((2,16),(4,16)):((0,4),(1,64))",
        "((2,2,8),(4,16)):((4,0,8),(1,64))",
        "((4,8),(4,64)):((4,0),(1,16))",
        "((2,16),(2,2,16)):((0,4),(1,2,64))",
        "((2,16),(2,16)):((0,4),(1,64))",
        "((8,4),(4,4)):((32,0),(1,4))",
    ] {
        add("lanes that share addresses", "1024:1", "f32", "rows:16", read);
    }
    for lanes in [8, 20] {
        let access = format!("({lanes},(4,8)):(32,(1,4))");
        add("partial warps", &format!("{}:1", 32 * lanes), "f32", &access, &access);
    }
    for form in [".x1", ".x2", ".x4", ".x1.trans", ".x2.trans", ".x4.trans"] {
        for tile in ["Sw<3,3,3> o (32,64):(64,1)", "Sw<1,3,3> o (64,32):(1,64)"] {
            add("ldmatrix", tile, "f16", "rows:16", &format!("ldmatrix{form}"));
            add("stmatrix", tile, "f16", &format!("stmatrix{form}"), "rows:16");
        }
    }
    for (cache, bits) in [("ALWAYS", 32), ("ALWAYS", 64), ("ALWAYS", 128), ("GLOBAL", 128)] {
        let (values, across) = (bits / 16, 1024 / bits);
        let copy = format!(
            "make_tiled_copy(Copy_Atom<SM80_CP_ASYNC_CACHE{cache}<uint{bits}_t>, half_t>{{}}, \
             (_{},_{across}):(_{across},_1), (_1,_{values}):(_0,_1))",
            128 / across
        );
        add("cp.async", "Sw<3,3,3> o (64,64):(64,1)", "f16", &copy, "ldmatrix");
    }
    for (bits, line) in [(0, 8), (1, 16), (2, 32), (3, 64)] {
        let along_k = format!("tile_to_shape(Sw<{bits},3,3> o (8,{line}):({line},1), (32,128))");
        let along_m = format!("tile_to_shape(Sw<{bits},3,3> o ({line},8):(1,{line}), (128,16,2))");
        add("TMA", &along_k, "f16", "tma", "ldmatrix");
        add("TMA", &along_m, "f16", "tma", "ldmatrix.trans");
    }
    for (tile, write, read) in [
        ("float s[32][32]", "s[j][lane] for j in 0..32", "s[lane][j] for j in 0..32"),
        ("float s[32][33]", "s[j][lane] for j in 0..32", "s[lane][j] for j in 0..32"),
        ("float s[32][8]", "s[lane][4 * j]:16 for j in 0..2", "s[lane * 7 % 32][lane % 3 * 2]:8"),
    ] {
        add("index expressions", tile, "f32", write, read);
    }
    let (tile, view) = ("Sw<3,3,3> o (32,64):(64,1)", "via Sw<3,3,3> o (64,32):(1,64)");
    add("views and places", tile, "f16", "rows:16", &format!("ldmatrix.trans {view}"));
    add("views and places", tile, "f16", &format!("stmatrix {view}"), "threads:(8,16):(16,1)");
    add("views and places", tile, "f16", &format!("tma {view}"), "ldmatrix");
    add("views and places", "smem_ptr[16b](0x402) o (32,66):(66,1)", "f16", "rows", "columns");
    add(
        "views and places",
        "Sw<3,4,3>_smem_ptr[16b](0x580) o (16,64):(64,1)",
        "f16",
        "tma",
        "ldmatrix",
    );
    for (tile, write) in [
        ("(33,17):(19,1)", "rows"),
        ("(32,32):(-32,1)", "rows:16"),
        ("Sw<3,2,-3> o (32,32):(32,1)", "rows:16"),
        ("Sw<2,0,7> o Sw<3,2,3> o (32,32):(32,1)", "rows"),
        ("Sw<3,2,3> o 96 o ((4,8),(8,4)):((8,128),(1,32))", "rows:16"),
        ("(32,32):(32,1)", "(1024,1):(1,0)"),
    ] {
        add("unusual layouts", tile, "f32", write, "columns");
    }
    for (dtype, line) in [("b1", 1024), ("i4", 256), ("e4m3", 128), ("f64", 16), ("u128", 8)] {
        let tile = format!("Sw<3,{},3> o (16,{line}):({line},1)", i64::ilog2(line / 8));
        add("narrow and wide types", &tile, dtype, "rows:16", "columns:16");
    }
    cases.extend(mma_cases::cases());
    let first_of = |group| cases.iter().position(|case| case.group == group);
    let mut grouped = cases.clone();
    grouped.sort_by_key(|case| first_of(case.group));
    grouped
}
