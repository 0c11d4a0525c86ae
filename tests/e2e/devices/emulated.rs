//! The real firmware, under QEMU.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use covhound_tests::mock::{Mock, tests};
use covhound_tests::{Project, skip};

use super::assert_same_run;

const BOARDS: [&str; 2] = ["microbit", "stm32f405"];

/// With the firmware, as BOARD.elf.
fn project(test: &str) -> Option<Project> {
    let Ok(folder) = std::env::var("COVHOUND_TEST_FIRMWARE") else {
        skip(
            test,
            "run scripts/firmware.sh, and set COVHOUND_TEST_FIRMWARE to the full path of firmware/target",
        );
        return None;
    };
    let project = Project::with(&["examples/ring.c", "examples/triangle.c"]);
    for name in BOARDS.map(|board| format!("{board}.elf")) {
        project.write(&name, std::fs::read(format!("{folder}/{name}")).unwrap());
    }
    Some(project)
}

fn on(board: &str) -> String {
    format!("--device qemu:{board} --firmware {board}.elf")
}

fn inventive(mut before_each: impl FnMut(usize) + Send + 'static) -> Mock {
    Mock::start(move |index, request| {
        before_each(index);
        request.answer(tests(&[&format!("{} {} 5", index % 11, index % 7)]))
    })
}

#[test]
fn both_boards_give_the_hosts_suite_and_trace_with_both_policies() {
    let Some(project) = project("runs on emulated boards") else { return };
    for policy in ["ppo", "paper"] {
        let options = format!("ring.c --episodes 200 --policy {policy}");
        project.generate(&options);
        assert_eq!(project.read("out/trace.jsonl").lines().count(), 200);
        for board in BOARDS {
            let ran = project.run(&format!("gen {options} --out {board} {}", on(board))).success();
            assert_same_run(&project, "out", board);
            assert!(ran.stderr.contains("device: INFO new session: seed 1, window"), "{ran:?}");
            let round_trips = &project.results(board).report["device"]["round_trips"];
            assert_eq!(round_trips, if policy == "ppo" { 200 + 4 + 22 } else { 200 + 4 });

            project
                .run(&format!("policy replay out --out {board}.weights {}", on(board)))
                .success();
        }
        let [first, second] =
            BOARDS.map(|board| std::fs::read(project.path(format!("{board}.weights"))).unwrap());
        assert_eq!(first, second);
    }
}

#[test]
fn both_boards_choose_the_recorded_prompts() {
    let Some(project) = project("prompts chosen on emulated boards") else { return };
    let options = "triangle.c --method ppo-llm --episodes 200";
    project.generate(&format!("{options} {}", inventive(|_| {}).options("openai")));
    assert_eq!(project.read("out/trace.jsonl").lines().count(), 200);
    for board in BOARDS {
        project.run(&format!("gen {options} --replay out --out {board} {}", on(board))).success();
        assert_same_run(&project, "out", board);
    }
}

/// A QEMU of the test's own, with its UART on a pty and its monitor on stdin.
struct Qemu(Child);

impl Drop for Qemu {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

#[test]
fn firmware_on_a_serial_port_is_brought_back_after_a_reset() {
    let Some(project) = project("a reset of an emulated board") else { return };
    let mut command = Command::new("qemu-system-arm");
    command.args(
        "-M microbit -display none -monitor stdio -serial pty -kernel microbit.elf".split(' '),
    );
    let mut qemu = Qemu(
        command
            .current_dir(project.path(""))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap(),
    );
    let (mut monitor, mut said) =
        (qemu.0.stdin.take().unwrap(), BufReader::new(qemu.0.stdout.take().unwrap()).lines());
    let mut wait_for =
        move |text: &str| said.find(|line| line.as_ref().unwrap().contains(text)).unwrap().unwrap();
    let line = wait_for("/dev/pts/");
    let port = line.split(' ').find(|word| word.starts_with("/dev/pts/")).unwrap();
    let mock = inventive(move |call| {
        if call == 8 {
            monitor.write_all(b"system_reset\ninfo status\n").unwrap();
            wait_for("VM status");
        }
    });

    let options = "triangle.c --method ppo-llm --policy ppo --episodes 30";
    let device = format!("--device {port} --firmware microbit.elf");
    let ran = project
        .run(&format!("gen {options} --out board {device} {}", mock.options("openai")))
        .success();
    assert!(ran.stderr.contains("it belongs to no session"), "{ran:?}");
    assert_eq!(project.results("board").report["device"]["resets"], 1);
    project.generate(&format!("{options} --replay board"));
    assert_same_run(&project, "out", "board");

    let ran = project
        .run(&format!("policy replay board --device {port} --firmware stm32f405.elf"))
        .success();
    assert!(ran.stderr.contains("it runs another build than stm32f405.elf"), "{ran:?}");
    project
        .run("policy bench --device qemu:microbit --firmware stm32f405.elf")
        .refused(2, &["is not built for the micro:bit v1"]);
}

/// QEMU's counts are exact, so no figure here depends on the machine.
#[test]
fn the_firmware_fits_the_cortex_m0_and_beats_floats_threefold() {
    let Some(project) = project("the firmware's costs") else { return };
    let said = project.run(&format!("policy bench {}", on("microbit"))).success().stdout;
    assert!(said.contains("instructions under an emulator, not cycles"), "{said}");
    let figures = |label: &str| -> Vec<u64> {
        let line = said.lines().find(|line| line.starts_with(label)).unwrap();
        let cells = line.rsplit(')').next().unwrap().split_whitespace();
        cells.filter_map(|cell| cell.replace(',', "").parse().ok()).collect()
    };
    assert!((10_000..=48 << 10).contains(&figures("flash")[0]), "{said}");
    assert!((6000..=12 << 10).contains(&figures("RAM in all")[0]), "{said}");
    assert!((5000..=25_000).contains(&figures("forward pass")[0]), "{said}");
    for update in ["update, paper", "update, ppo"].map(figures) {
        assert!(3 * update[0] <= update[1], "{said}");
    }
}
