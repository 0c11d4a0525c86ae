//! A serial port, with the firmware's request handler at its other end in a thread.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;

use covhound_tests::Ran;
use policy_core::link::{
    Answer, Description, Device, Event, FromDevice, Greeting, MAX_FRAME, Platform, Receiver, encode,
};
use rustix::pty::{self, OpenptFlags};

use super::assert_same_run;
use crate::triangle;

struct Uart(File);

impl Platform for Uart {
    fn send(&mut self, frame: &[u8]) {
        self.0.write_all(frame).unwrap();
    }

    fn ticks(&mut self) -> u32 {
        0
    }

    fn take_peak_stack(&mut self) -> u32 {
        0
    }

    fn describe(&mut self) -> Description {
        Description { board: "a \x1b[31mthread".try_into().unwrap(), ..Description::default() }
    }

    fn note(&mut self, _: Event) {}
}

/// The board's thread ends when this is dropped.
struct Port {
    path: String,
    held_open: File,
}

/// `serve` gets each frame with its number, and returns false to pull the cable.
fn port(mut serve: impl FnMut(usize, &[u8], &mut Uart) -> bool + Send + 'static) -> Port {
    let far_end =
        pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
    pty::unlockpt(&far_end).unwrap();
    let path = pty::ptsname(&far_end, []).unwrap().into_string().unwrap();
    let flags = rustix::fs::OFlags::RDWR | rustix::fs::OFlags::NOCTTY | rustix::fs::OFlags::CLOEXEC;
    let held_open = rustix::fs::open(&path, flags, rustix::fs::Mode::empty()).unwrap().into();
    let mut uart = Uart(far_end.into());
    std::thread::spawn(move || {
        let (mut frame, mut frames, mut byte) = (Vec::new(), 0.., [0]);
        while uart.0.read_exact(&mut byte).is_ok() {
            frame.extend(byte);
            if frame.len() > 1
                && byte == [0]
                && !serve(frames.next().unwrap(), &std::mem::take(&mut frame), &mut uart)
            {
                return;
            }
        }
    });
    Port { path, held_open }
}

enum Mishap {
    Reset,
    Silence,
    Unplugged,
}

fn board(mishap: impl Fn(usize) -> Option<Mishap> + Send + 'static) -> Port {
    let mut device = Device::NEW;
    port(move |index, frame, uart| {
        match mishap(index) {
            Some(Mishap::Reset) => device = Device::NEW,
            Some(Mishap::Silence) => return true,
            Some(Mishap::Unplugged) => return false,
            None => {}
        }
        frame.iter().for_each(|&byte| device.receive(byte, uart));
        true
    })
}

#[test]
fn a_board_that_resets_gives_the_same_run_as_the_host() {
    let (project, port) = (triangle(), board(|index| (index % 61 == 60).then_some(Mishap::Reset)));
    project.generate("triangle.c --episodes 100");
    let said = project
        .run(&format!("gen triangle.c --episodes 100 --out board --device {}", port.path))
        .success()
        .stdout;
    assert_same_run(&project, "out", "board");
    assert!(project.results("board").report["device"]["resets"].as_u64() >= Some(2));
    assert!(said.contains("device    a \\x1b[31mthread on /dev/pts/"), "{said}");
}

#[test]
fn a_board_that_falls_silent_or_is_unplugged_ends_the_run_with_its_suite_saved() {
    let silent = board(|index| (index >= 40).then_some(Mishap::Silence));
    let unplugged = board(|index| (index >= 40).then_some(Mishap::Unplugged));
    for (port, advice) in [(silent, "Check its cable"), (unplugged, "Its port has failed")] {
        let project = triangle();
        project
            .run(&format!("gen triangle.c --episodes 100 --out board --device {}", port.path))
            .refused(3, &[&port.path, "has not answered for 4 s", advice]);
        let results = project.results("board");
        assert_eq!(results.report["stopped_by"], "device-failure");
        assert!(results.tests().len() > 3);
        project.run("policy replay board").success();
        project
            .generate(&format!("triangle.c {}", results.report["repeat_with"].as_str().unwrap()));
        assert_eq!(project.read("out/suite.json"), project.read("board/suite.json"));
    }
}

fn greeting(greeting: Greeting) -> Port {
    port(move |_, frame, uart| {
        let mut receiver = Receiver::EMPTY;
        let request = frame.iter().find_map(|&byte| Some(receiver.push(byte)?.unwrap().to_vec()));
        let sequence = postcard::from_bytes(&request.unwrap()).unwrap();
        // A later version may add to its greeting.
        let reply = (FromDevice::Reply { sequence, answer: Answer::Hello(greeting) }, "more");
        uart.send(encode(&reply, &mut [0; MAX_FRAME]).unwrap());
        true
    })
}

#[test]
fn each_unusable_port_has_its_own_message_before_any_work() {
    let project = triangle();
    let run = |path: &str| project.run(&format!("gen triangle.c --device {path}"));
    run("/dev/ttyNone").refused(2, &["there is no port /dev/ttyNone", "covhound devices"]);
    run("triangle.c").refused(2, &["cannot use triangle.c as a serial port"]);
    run(&greeting(Greeting { protocol: 2, ..Greeting::OURS }).path)
        .refused(3, &["speaks version 2 of the protocol, and this covhound version 1"]);
    run(&greeting(Greeting { shape: [11, 64, 8], ..Greeting::OURS }).path)
        .refused(3, &["has the shape 11-64-8, and this covhound's 11-32-8"]);
    run(&port(|_, _, uart| uart.0.write_all(b"MicroPython\r\n>>> ").is_ok()).path)
        .refused(3, &["bytes that hold no reply", "115,200 baud"]);

    let busy = board(|_| None);
    busy.held_open.lock().unwrap();
    run(&busy.path).refused(3, &["is busy"]);

    let private = board(|_| None);
    private.held_open.set_permissions(PermissionsExt::from_mode(0o000)).unwrap();
    let as_a_plain_user = || {
        // Only root has this to lose, and only in this thread.
        let _ = rustix::thread::remove_capability_from_bounding_set(
            rustix::thread::CapabilitySet::DAC_OVERRIDE,
        );
        run(&private.path)
    };
    let ran: Ran = std::thread::scope(|scope| scope.spawn(as_a_plain_user).join().unwrap());
    ran.refused(3, &["you have no permission to open", "dialout"]);
    assert_eq!(project.list(""), ["triangle.c"]);
}

#[test]
fn options_that_do_not_fit_a_device_are_refused() {
    let project = triangle();
    for (options, phrase) in [
        ("--device qemu:pico", "the emulated boards are qemu:microbit and qemu:stm32f405"),
        ("--device qemu:microbit", "name it with --firmware"),
        ("--device qemu:microbit --firmware triangle.c", "not an ELF file for 32-bit Arm"),
        ("--device qemu:microbit --firmware /dev/zero", "it is not a file"),
        ("--device qemu:microbit --policy bandit", "bandit has none"),
        ("--firmware a.elf", "--device"),
    ] {
        project.run(&format!("gen triangle.c {options}")).refused(2, &[phrase]);
    }
    let listed = project.run("devices").success().stdout;
    assert!(listed.contains("qemu:microbit") && listed.contains("emulated STM32F405"), "{listed}");
}

#[test]
fn the_hosts_costs_are_labelled_as_time() {
    let said = triangle().run("policy bench").success().stdout;
    assert!(
        said.contains("costs in    nanoseconds")
            && said.contains("update, ppo (window 4, epochs 4)"),
        "{said}"
    );
}
