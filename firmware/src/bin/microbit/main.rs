//! The micro:bit v1: an nRF51822, whose UART reaches the host through the board's USB port.
#![no_std]
#![no_main]

use cortex_m::interrupt::InterruptNumber;
use covhound_firmware::{Board, serve};
use nrf51_pac::{Interrupt, Peripherals};

const TX_PIN: usize = 24;
const RX_PIN: usize = 25;

struct MicroBit(Peripherals);

#[cortex_m_rt::entry]
fn main() -> ! {
    let chip = Peripherals::take().unwrap();
    let Peripherals { CLOCK: clock, GPIO: pins, UART0: uart, TIMER0: timer, .. } = &chip;
    pins.outset.write(|w| w.pin24().set());
    pins.pin_cnf[TX_PIN].write(|w| w.dir().output());
    pins.pin_cnf[RX_PIN].write(|w| w.input().connect().pull().pullup());
    timer.bitmode.write(|w| w.bitmode()._32bit());
    // SAFETY: 1 starts a task, the pins exist, and a prescaler of 0 is the full 16 MHz.
    unsafe {
        // The internal oscillator is too loose for a UART.
        clock.tasks_hfclkstart.write(|w| w.bits(1));
        while clock.events_hfclkstarted.read().bits() == 0 {}
        timer.prescaler.write(|w| w.bits(0));
        timer.tasks_start.write(|w| w.bits(1));
        uart.pseltxd.write(|w| w.bits(TX_PIN as u32));
        uart.pselrxd.write(|w| w.bits(RX_PIN as u32));
        uart.baudrate.write(|w| w.baudrate().baud115200());
        uart.enable.write(|w| w.enable().enabled());
        uart.intenset.write(|w| w.rxdrdy().set());
        uart.tasks_starttx.write(|w| w.bits(1));
        uart.tasks_startrx.write(|w| w.bits(1));
    }
    serve(MicroBit(chip))
}

impl Board for MicroBit {
    const NAME: &str = "micro:bit v1 (Cortex-M0)";
    const HERTZ: u32 = 16_000_000;

    fn wake_up(&self) -> impl InterruptNumber {
        Interrupt::UART0
    }

    fn read(&mut self) -> Option<u8> {
        let uart = &self.0.UART0;
        (uart.events_rxdrdy.read().bits() != 0).then(|| {
            uart.events_rxdrdy.reset();
            uart.rxd.read().rxd().bits()
        })
    }

    fn write(&mut self, byte: u8) {
        let uart = &self.0.UART0;
        uart.events_txdrdy.reset();
        // SAFETY: any byte may be sent.
        uart.txd.write(|w| unsafe { w.txd().bits(byte) });
        while uart.events_txdrdy.read().bits() == 0 {}
    }

    fn ticks(&mut self) -> u32 {
        // SAFETY: 1 starts a task.
        self.0.TIMER0.tasks_capture[0].write(|w| unsafe { w.bits(1) });
        self.0.TIMER0.cc[0].read().bits()
    }
}
