//! One program for all the targets, as linking takes longer than compiling. `TARGET` picks one.
#![no_main]

use std::sync::LazyLock;

use specrev_workflows::fuzzing;

static TARGET: LazyLock<fn(&[u8])> = LazyLock::new(|| match std::env::var("TARGET").as_deref() {
    Ok("dialects") => fuzzing::dialects,
    Ok("syntax") => fuzzing::syntax,
    Ok("questions") => fuzzing::questions,
    Ok("answers") => fuzzing::answers,
    Ok("reports") => fuzzing::reports,
    Ok("quotations") => fuzzing::quotations,
    _ => panic!("set TARGET to dialects, syntax, questions, answers, reports or quotations"),
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| TARGET(bytes));
