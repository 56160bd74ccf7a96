//! Verdicts, and the assumptions that they rest on.

use crate::support::*;

#[test]
fn only_a_strict_run_fails_on_an_assumption() {
    let folder = Folder::with(&["testbins/verdicts"]);
    folder.padscan("verify hidden.o").exits(0).prints(&["Pragma is under #pragma pack(2)"]);
    folder.padscan("verify hidden.o --strict").exits(1);
    folder.padscan("verify hidden.o --strict --type Plain").exits(0);
}
