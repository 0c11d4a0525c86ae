//! Keeps the latest defmt message until the link sends it.

use core::cell::RefCell;

use critical_section::Mutex;

type Message = heapless::Vec<u8, 64>;

static LATEST: Mutex<RefCell<Message>> = Mutex::new(RefCell::new(Message::new()));

pub fn take() -> Message {
    critical_section::with(|section| LATEST.take(section))
}

#[defmt::global_logger]
struct Logger;

// SAFETY: no interrupt handler runs, so no message can start inside another.
unsafe impl defmt::Logger for Logger {
    fn acquire() {
        take();
    }

    unsafe fn write(bytes: &[u8]) {
        // The host reports a message that is cut short.
        critical_section::with(|section| {
            _ = LATEST.borrow_ref_mut(section).extend_from_slice(bytes)
        });
    }

    unsafe fn flush() {}

    unsafe fn release() {}
}
