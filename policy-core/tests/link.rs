//! The wire format on literal bytes, and the device's handler on any bytes.

use policy_core::link::{
    Answer, Arithmetic, Command, Costs, Damaged, Description, Device, Event, FromDevice, Greeting,
    MAX_FRAME, Platform, Receiver, Refusal, Request, encode, upload,
};
use policy_core::{Fixed, INPUTS, Settings, State, Trainer};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde::Serialize;

fn bytes(hex: &str) -> Vec<u8> {
    hex.split_whitespace().map(|byte| u8::from_str_radix(byte, 16).unwrap()).collect()
}

fn frame(message: &impl Serialize) -> Vec<u8> {
    encode(message, &mut [0; MAX_FRAME]).unwrap().into()
}

fn messages(stream: &[u8]) -> Vec<Result<Vec<u8>, Damaged>> {
    let mut receiver = Receiver::EMPTY;
    stream.iter().filter_map(|&byte| Some(receiver.push(byte)?.map(Vec::from))).collect()
}

#[derive(Default)]
struct Recorder {
    sent: Vec<u8>,
    events: Vec<Event>,
}

impl Platform for Recorder {
    fn send(&mut self, frame: &[u8]) {
        self.sent.extend(frame);
    }

    fn ticks(&mut self) -> u32 {
        0
    }

    fn take_peak_stack(&mut self) -> u32 {
        0
    }

    fn describe(&mut self) -> Description {
        Description::default()
    }

    fn note(&mut self, event: Event) {
        self.events.push(event);
    }
}

fn feed(device: &mut Device, stream: &[u8]) -> Recorder {
    let mut recorder = Recorder::default();
    stream.iter().for_each(|&byte| device.receive(byte, &mut recorder));
    recorder
}

fn ask(device: &mut Device, sequence: u32, command: &Command) -> Answer {
    let sent = feed(device, &frame(&Request { sequence, command: command.clone() })).sent;
    match postcard::from_bytes(&messages(&sent).pop().unwrap().unwrap()).unwrap() {
        FromDevice::Reply { sequence: echoed, answer } if echoed == sequence => answer,
        other => panic!("{other:?}"),
    }
}

const STATE: State = [Fixed::ratio(1, 2); INPUTS];
const START: Command = Command::Start { settings: Settings::PAPER, seed: 5 };
const STEP: Command = Command::Step { reward: Fixed::ONE, next: STATE };

/// What a trainer that `START` made decides after `Act` and this many `STEP`s.
fn decision_after(steps: usize) -> Answer {
    let mut trainer = Trainer::new(Settings::PAPER, 5).unwrap();
    let mut action = trainer.act(&STATE);
    for _ in 0..steps {
        trainer.learn(Fixed::ONE, &STATE);
        action = trainer.act(&STATE);
    }
    Answer::Decision { action: action as u8, checksum: trainer.weights().checksum() }
}

#[test]
fn the_handshake_has_the_documented_frames() {
    let (request, reply) =
        (bytes("00 02 07 05 38 84 98 0e 00"), bytes("00 01 02 07 09 01 0b 20 08 d2 cb df af 00"));
    assert_eq!(frame(&Request { sequence: 7, command: Command::Hello }), request);
    assert_eq!(feed(&mut { Device::NEW }, &request).sent, reply);
}

#[test]
fn each_command_has_the_documented_bytes() {
    let (tiny, half) = (Fixed::from_bits(1), Fixed::ratio(1, 2));
    let parameters = [Fixed::ONE, -tiny].into_iter().collect();
    let paper = "9e 0a e2 f5 07 e6 cc 07 e6 cc 01 80 80 04 be 14 80 80 08 00 80 80 08 00 01 01";
    let settings = Settings::PAPER;
    for (command, hex) in [
        (Command::Describe, "01".into()),
        (START, format!("02 {paper} 05")),
        (Command::Act([tiny; INPUTS]), format!("03 {}", "02 ".repeat(11))),
        (
            Command::Step { reward: -half, next: STATE },
            format!("04 ff ff 03 {}", "80 80 04 ".repeat(11)),
        ),
        (Command::Upload { first: 672, parameters }, "05 a0 05 02 80 80 08 01".into()),
        (Command::Download { first: 32 }, "06 20".into()),
        (Command::Reseed([1, 2, 3, u32::MAX]), "07 01 02 03 ff ff ff ff 0f".into()),
        (Command::Measure { arithmetic: Arithmetic::Float, settings }, format!("08 01 {paper}")),
    ] {
        let request = Request { sequence: 300, command };
        assert_eq!(messages(&frame(&request)), [Ok(bytes(&format!("ac 02 {hex}")))], "{request:?}");
    }
}

#[test]
fn each_answer_and_a_log_have_the_documented_bytes() {
    let description = Description {
        board: "ab".try_into().unwrap(),
        timer_hertz: 1,
        calibration: [2, 3],
        flash: 4,
        static_ram: 5,
        peak_stack: 6,
    };
    for (answer, hex) in [
        (Answer::Description(description), "01 02 61 62 01 02 03 04 05 06"),
        (Answer::Done(128), "02 80 01"),
        (Answer::Decision { action: 7, checksum: 129 }, "03 07 81 01"),
        (Answer::Parameters([Fixed::ZERO].into_iter().collect()), "04 01 00"),
        (
            Answer::Costs(Costs { forward: 1, decision: 2, update: 3, peak_stack: 4 }),
            "05 01 02 03 04",
        ),
        (Answer::Refused(Refusal::OutOfSequence), "06 00"),
        (Answer::Refused(Refusal::OutOfRange), "06 01"),
        (Answer::Refused(Refusal::Unknown), "06 02"),
    ] {
        let reply = FromDevice::Reply { sequence: 9, answer };
        assert_eq!(messages(&frame(&reply)), [Ok(bytes(&format!("00 09 {hex}")))], "{reply:?}");
    }
    assert_eq!(messages(&frame(&FromDevice::Log(&[3, 0]))), [Ok(bytes("01 02 03 00"))]);
}

#[test]
fn the_longest_command_fits_and_every_flipped_bit_is_noticed() {
    let parameters = std::iter::repeat_n(Fixed::from_bits(i32::MIN), 32).collect();
    let sound = frame(&Request {
        sequence: u32::MAX,
        command: Command::Upload { first: u16::MAX, parameters },
    });
    for bit in 8..8 * (sound.len() - 1) {
        let mut damaged = sound.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        assert!(messages(&damaged).iter().all(Result::is_err), "bit {bit}");
    }
    let after_a_flood = messages(&[vec![1; 5000], sound].concat());
    assert!(matches!(after_a_flood[..], [Err(Damaged), Ok(_)]));
}

#[test]
fn a_repeat_gets_the_stored_reply_and_a_stray_request_changes_nothing() {
    let device = &mut { Device::NEW };
    let refused = Answer::Refused(Refusal::OutOfSequence);
    assert_eq!(ask(device, 0, &STEP), refused);
    ask(device, u32::MAX - 1, &START);
    assert_eq!(ask(device, u32::MAX, &Command::Act(STATE)), decision_after(0));
    for _ in 0..3 {
        assert_eq!(ask(device, 0, &STEP), decision_after(1));
        assert_eq!(ask(device, u32::MAX, &STEP), refused);
        assert_eq!(ask(device, 2, &STEP), refused);
        assert_eq!(ask(device, 77, &Command::Hello), Answer::Hello(Greeting::OURS));
    }
    assert_eq!(ask(device, 1, &STEP), decision_after(2));
    ask(device, 2, &Command::Measure { arithmetic: Arithmetic::Fixed, settings: Settings::PAPER });
    assert_eq!(ask(device, 3, &STEP), refused);
}

#[test]
fn what_is_out_of_range_is_refused_whole() {
    let (device, mut settings) = (&mut { Device::NEW }, Settings::PPO);
    settings.window = 0;
    let refused = Answer::Refused(Refusal::OutOfRange);
    assert_eq!(ask(device, 0, &Command::Start { settings, seed: 1 }), refused);
    ask(device, 1, &START);
    for (first, weight) in [(680, Fixed::ONE), (0, Fixed::ratio(65, 1))] {
        let parameters = [Fixed::ONE, weight].into_iter().collect();
        assert_eq!(ask(device, 2, &Command::Upload { first, parameters }), refused);
    }
    assert_eq!(ask(device, 2, &Command::Download { first: 681 }), refused);
    assert_eq!(ask(device, 2, &Command::Act(STATE)), decision_after(0));

    let events = feed(device, &[&[1, 2, 3][..], &frame(&(3u32, 99u8))].concat()).events;
    assert_eq!(
        events,
        [Event::Discarded { frames: 1 }, Event::Refused { sequence: 3, why: Refusal::Unknown }]
    );
}

/// Sound frames get past the CRC, so most pieces are commands with a few bytes changed before it is added.
fn any_piece() -> impl Strategy<Value = Vec<u8>> {
    let weights = Trainer::new(Settings::PAPER, 1).unwrap().weights().clone();
    let measure = |arithmetic| Command::Measure { arithmetic, settings: Settings::PAPER };
    let mut commands = vec![START, STEP, STEP, STEP, Command::Act(STATE), Command::Reseed([0; 4])];
    commands.extend([Command::Download { first: 672 }, Command::Hello, Command::Describe]);
    commands.extend(
        upload(&weights).step_by(21).chain([Arithmetic::Fixed, Arithmetic::Float].map(measure)),
    );
    let changes = prop::collection::vec(any::<(prop::sample::Index, u8)>(), 0..3);
    (prop::sample::select(commands), changes).prop_map(|(command, changes)| {
        let mut message = postcard::to_slice(&command, &mut [0; MAX_FRAME]).unwrap().to_vec();
        for (place, byte) in changes {
            *place.get_mut(&mut message) = byte;
        }
        message
    })
}

/// Bytes with no length before them.
struct Raw(Vec<u8>);

impl Serialize for Raw {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeTuple;
        let mut tuple = serializer.serialize_tuple(self.0.len())?;
        self.0.iter().try_for_each(|byte| tuple.serialize_element(byte))?;
        tuple.end()
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn after_any_bytes_the_device_serves_a_new_session(
        pieces in prop::collection::vec((any_piece(), prop::collection::vec(any::<u8>(), 0..300)), 0..40),
    ) {
        let (device, mut sequence) = (&mut { Device::NEW }, 0u32);
        ask(device, sequence, &START);
        for (message, noise) in pieces {
            let heard = feed(device, &frame(&(sequence + 1, Raw(message))));
            let replies = messages(&heard.sent);
            prop_assert_eq!(replies.len(), 1);
            // The sequence follows the device's, so that most commands reach the trainer.
            let reply = postcard::from_bytes(replies[0].as_ref().unwrap()).unwrap();
            use Answer::{Description, Hello, Refused};
            if !matches!(reply, FromDevice::Reply { answer: Refused(_) | Hello(_) | Description(_), .. }) {
                sequence += 1;
            }
            prop_assert!(feed(device, &noise).sent.is_empty());
        }
        ask(device, 1000, &START);
        ask(device, 1001, &Command::Act(STATE));
        prop_assert_eq!(ask(device, 1002, &STEP), decision_after(1));
    }
}
