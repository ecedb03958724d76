//! What Nsight Compute has counted for whole kernels.

use crate::support::run;

#[derive(Debug)]
pub struct Counted {
    pub file: &'static str,
    pub flags: &'static str,
    /// The wavefronts and the conflicts of loads, of stores and of atomic operations.
    counts: Vec<i64>,
}

pub fn all() -> impl Iterator<Item = Counted> {
    include_str!("../inputs/counts.txt").lines().filter(|line| !line.starts_with('#')).map(|line| {
        let ((file, flags), counts) =
            line.split_once(" | ").map(|it| (it.0.split_once(' ').unwrap(), it.1)).unwrap();
        Counted { file, flags, counts: counts.split(' ').map(|it| it.parse().unwrap()).collect() }
    })
}

impl Counted {
    #[track_caller]
    pub fn assert_holds_for(&self, file: &str) {
        let arguments: Vec<_> =
            ["audit", "--json", file].into_iter().chain(self.flags.split(' ')).collect();
        let (report, mut counts) = (run(&arguments).json(), [0; 6]);
        for site in report["kernels"][0]["sites"].as_array().unwrap_or_else(|| panic!("{report}")) {
            let name = site["instruction"].as_str().unwrap();
            let at = 2 * ["ld", "st", "atom"].iter().position(|it| name.starts_with(it)).unwrap();
            counts[at] += site["wavefronts"].as_i64().unwrap();
            counts[at + 1] += site["conflicts"].as_i64().unwrap();
        }
        assert_eq!(counts[..], self.counts, "{self:?}");
    }
}
