//! The values that the suite expects of packages are CPython's.

use crate::figures::tool;
use crate::package_cases::cases;

const AS_A_SCRIPT: &str = "exec(open('main.py').read()); print(R)";

#[test]
#[ignore = "needs python3"]
fn cpython_gives_the_recorded_values() {
    for case in cases() {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in case.files {
            let path = folder.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        let printed = tool(folder.path(), "python3", &["-c", AS_A_SCRIPT]);
        assert_eq!(printed.trim_end().replace(' ', ""), case.value, "{}", case.title);
    }
}
