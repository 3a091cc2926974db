//! `specrev.lock` after a merge that kept both sides.

use super::{Bench, assert_says};

#[test]
fn a_criterion_is_confirmed_and_pinned_as_either_side_had_it_and_in_no_other_way() {
    let bench = Bench::new();
    let sandbox = &bench.sandbox;
    let set_fee = |fee| sandbox.write("spec.md", crate::trace::SPEC.replace("25 cents", fee));
    bench.pass_all(&["fees.py", "spec.md"], &["AC-1", "AC-2"]);
    let [ours, theirs] = ["30 cents", "35 cents"].map(|fee| {
        set_fee(fee);
        sandbox.run_json(&["trace", "--accept"]).ended("pass", 0);
        bench.gate(&[]).ended("approved", 0);
        sandbox.read("specrev.lock")
    });
    let gate = || sandbox.run_json(&["gate", "--model", &bench.script.model]);

    sandbox.write("specrev.lock", format!("<<<<<<< HEAD\n{ours}=======\n{theirs}>>>>>>> other\n"));
    assert_says(&gate().ended("error", 2)["error"], "line 1 is a marker of a merge conflict");

    sandbox.write("specrev.lock", format!("{ours}{theirs}"));
    sandbox.run_json(&["gate", "--verify"]).ended("approved", 0);
    set_fee("40 cents");
    sandbox.run_json(&["trace"]).ended("fail", 1);
    gate().ended("needs-input", 1);
    for fee in ["30 cents", "35 cents"] {
        set_fee(fee);
        sandbox.run_json(&["trace"]).ended("pass", 0);
        gate().ended("approved", 0);
    }
}
