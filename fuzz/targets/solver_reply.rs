#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| cec::fuzzing::solver_reply(bytes));
