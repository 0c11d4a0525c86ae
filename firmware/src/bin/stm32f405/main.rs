//! An STM32F405 on its internal clock, with USART1 on PA9 (TX) and PA10 (RX).
#![no_std]
#![no_main]

use cortex_m::interrupt::InterruptNumber;
use covhound_firmware::{Board, serve};
use stm32f4::stm32f405::{Interrupt, Peripherals};

const BAUD: u32 = 115_200;

struct Stm32(Peripherals);

#[cortex_m_rt::entry]
fn main() -> ! {
    let chip = Peripherals::take().unwrap();
    let Peripherals { RCC: clocks, GPIOA: pins, USART1: uart, TIM2: timer, .. } = &chip;
    clocks.ahb1enr().modify(|_, w| w.gpioaen().enabled());
    clocks.apb1enr().modify(|_, w| w.tim2en().enabled());
    clocks.apb2enr().modify(|_, w| w.usart1en().enabled());
    // A peripheral ignores writes for two cycles after its clock starts.
    cortex_m::asm::dsb();
    pins.afrh().modify(|_, w| w.afrh9().af7().afrh10().af7());
    pins.pupdr().modify(|_, w| w.pupdr10().pull_up());
    pins.moder().modify(|_, w| w.moder9().alternate().moder10().alternate());
    let sixteenths = (Stm32::HERTZ + BAUD / 2) / BAUD;
    uart.brr().write(|w| {
        w.div_mantissa().set((sixteenths / 16) as u16).div_fraction().set((sixteenths % 16) as u8)
    });
    uart.cr1().write(|w| w.ue().enabled().te().enabled().re().enabled().rxneie().enabled());
    timer.cr1().write(|w| w.cen().enabled());
    serve(Stm32(chip))
}

impl Board for Stm32 {
    const NAME: &str = "STM32F405 (Cortex-M4F)";
    const HERTZ: u32 = 16_000_000;

    fn wake_up(&self) -> impl InterruptNumber {
        Interrupt::USART1
    }

    fn read(&mut self) -> Option<u8> {
        // Reading the status and then the data also clears an overrun.
        let (uart, status) = (&self.0.USART1, self.0.USART1.sr().read());
        (status.rxne().bit_is_set() || status.ore().bit_is_set())
            .then(|| uart.dr().read().dr().bits() as u8)
    }

    fn write(&mut self, byte: u8) {
        while self.0.USART1.sr().read().txe().bit_is_clear() {}
        self.0.USART1.dr().write(|w| w.dr().set(byte.into()));
    }

    fn ticks(&mut self) -> u32 {
        self.0.TIM2.cnt().read().bits()
    }
}
