//! Plain libFuzzer on a program that reads `nondet` values, as a baseline for covhound's speed.

use covhound_tests::Project;

const BUILD: &str = "\
    clang -O0 -w -fno-builtin -fno-pie -fsanitize=fuzzer-no-link -c subject.c && \
    objcopy --redefine-sym main=program_main --redefine-sym printf=program_print \
        --redefine-sym abort=program_stop --rename-section .data=program_data \
        --rename-section .bss=program_bss subject.o && \
    objcopy --redefine-sym exit=program_stop --redefine-sym puts=program_print subject.o && \
    clang -O2 -c harness.c && clang -no-pie -fsanitize=fuzzer subject.o harness.o -o fuzzer";

pub struct LibFuzzer(Project);

impl LibFuzzer {
    /// The error is what clang or the linker said.
    pub fn build(source: &[u8]) -> Result<Self, String> {
        let project = Project::with(&["tests/benches/libfuzzer/harness.c"]);
        project.write("subject.c", source);
        let built = project.shell(BUILD);
        if built.code == Some(0) { Ok(Self(project)) } else { Err(built.stderr) }
    }

    /// Inputs a second, from a corpus of one input that is long enough to get the program going.
    pub fn rate(&self, seed: u64, seconds: u64) -> f64 {
        self.0.write(format!("corpus-{seed}/zeros"), [0; 256]);
        let options = format!("-seed={seed} -max_total_time={seconds} -max_len=4096");
        let ran = self.0.shell(&format!("./fuzzer corpus-{seed} {options} -print_final_stats=1"));
        let log = ran.success().stderr;
        let rate = log.lines().find_map(|line| line.strip_prefix("stat::average_exec_per_sec:"));
        rate.unwrap().trim().parse().unwrap()
    }
}
