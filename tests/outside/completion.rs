//! The completion script, called as bash calls it.

use std::process::Command;

const SCRIPT: &str = r#"
source <("$0" completions bash)
COMP_WORDS=(cute-viz "$@")
COMP_CWORD=$#
function=$(complete -p cute-viz | sed 's/.*-F \([^ ]*\).*/\1/')
"$function" cute-viz "${COMP_WORDS[$#]}" "${COMP_WORDS[$# - 1]}"
echo "${COMPREPLY[*]}"
"#;

#[test]
#[ignore = "needs bash"]
fn bash_completes_commands_and_then_their_flags_and_values() {
    for (typed, offered) in [
        ("ban", "banks"),
        ("banks --pre", "--predicated"),
        ("--color never verify --su", "--suite"),
        ("eval --as py", "python"),
    ] {
        let mut bash = Command::new("bash");
        bash.args(["-c", SCRIPT, env!("CARGO_BIN_EXE_cute-viz")]).args(typed.split(' '));
        assert_eq!(String::from_utf8_lossy(&bash.output().unwrap().stdout).trim(), offered);
    }
}
