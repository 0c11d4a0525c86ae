//! What all boards share. The policy and the protocol are `policy_core`'s; this only moves bytes.
#![no_std]

mod logger;
mod memory;

use cortex_m::interrupt::InterruptNumber;
use cortex_m::peripheral::{NVIC, SCB};
use policy_core::link::{
    self, Description, Device, Event, FromDevice, MAX_FRAME, Platform, Refusal,
};
use static_cell::ConstStaticCell;

/// A UART at 115,200 baud, 8N1, and a 32-bit timer that counts the core's cycles.
pub trait Board {
    /// At most 32 bytes.
    const NAME: &str;
    const HERTZ: u32;

    /// The interrupt that the UART raises when it has a byte. It only wakes the core, and needs no handler.
    fn wake_up(&self) -> impl InterruptNumber;
    fn read(&mut self) -> Option<u8>;
    fn write(&mut self, byte: u8);
    fn ticks(&mut self) -> u32;
}

/// Answers the host for ever.
pub fn serve<B: Board>(board: B) -> ! {
    static DEVICE: ConstStaticCell<Device> = ConstStaticCell::new(Device::NEW);

    memory::paint_stack();
    cortex_m::interrupt::disable();
    // SAFETY: interrupts stay disabled, so no handler can run.
    unsafe { NVIC::unmask(board.wake_up()) };
    let (device, mut firmware) = (DEVICE.take(), Firmware { board, peak_stack: 0 });
    defmt::info!("covhound's firmware has started on {=str}", B::NAME);
    firmware.send_log();
    loop {
        // Cleared before the UART is read, so that a byte which comes just after still ends the sleep.
        NVIC::unpend(firmware.board.wake_up());
        match firmware.board.read() {
            Some(byte) => device.receive(byte, &mut firmware),
            None => cortex_m::asm::wfi(),
        }
    }
}

struct Firmware<B> {
    board: B,
    peak_stack: u32,
}

impl<B: Board> Firmware<B> {
    #[inline(never)]
    fn send_log(&mut self) {
        if let Ok(frame) = link::encode(&FromDevice::Log(&logger::take()), &mut [0; MAX_FRAME]) {
            self.send(frame);
        }
    }

    fn time_known_loop(&mut self) -> u32 {
        let started = self.board.ticks();
        // SAFETY: it changes only the register that it is given, and the flags.
        unsafe {
            core::arch::asm!(
                "2: subs {turns}, #1",
                "bne 2b",
                turns = inout(reg) Description::CALIBRATION_TURNS => _,
                options(nostack),
            );
        }
        self.board.ticks().wrapping_sub(started)
    }
}

impl<B: Board> Platform for Firmware<B> {
    fn send(&mut self, frame: &[u8]) {
        frame.iter().for_each(|&byte| self.board.write(byte));
    }

    fn ticks(&mut self) -> u32 {
        self.board.ticks()
    }

    fn take_peak_stack(&mut self) -> u32 {
        let peak = memory::peak_stack();
        self.peak_stack = self.peak_stack.max(peak);
        memory::paint_stack();
        peak
    }

    fn describe(&mut self) -> Description {
        Description {
            board: B::NAME.try_into().unwrap_or_default(),
            timer_hertz: B::HERTZ,
            calibration: [self.time_known_loop(), self.time_known_loop()],
            flash: memory::flash(),
            static_ram: memory::static_ram(),
            peak_stack: self.peak_stack.max(memory::peak_stack()),
        }
    }

    fn note(&mut self, event: Event) {
        match event {
            Event::Started { window, epochs, seed } => {
                defmt::info!("new session: seed {}, window {}, epochs {}", seed, window, epochs);
            }
            Event::Discarded { frames } => defmt::warn!("damaged frames discarded: {}", frames),
            Event::Repeated { sequence } => defmt::info!("request {} came again", sequence),
            Event::Refused { sequence, why } => {
                let why = match why {
                    Refusal::OutOfSequence => defmt::intern!("it belongs to no session"),
                    Refusal::OutOfRange => defmt::intern!("a number is out of range"),
                    Refusal::Unknown => defmt::intern!("its command is unknown"),
                };
                defmt::warn!("refused request {}: {}", sequence, why);
            }
        }
        self.send_log();
    }
}

// After a reset the host restores the session, and it reports a board that keeps resetting.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    SCB::sys_reset()
}

#[cortex_m_rt::exception(trampoline = false)]
unsafe fn HardFault() -> ! {
    SCB::sys_reset()
}
