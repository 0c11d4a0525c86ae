//! How much flash, static RAM and stack the firmware uses.

// Only their addresses mean anything. cortex-m-rt's linker script defines them.
unsafe extern "C" {
    static __vector_table: u32;
    static __sidata: u32;
    static __sdata: u32;
    static __edata: u32;
    static _ram_start: u32;
    static _stack_end: u32;
    static _stack_start: u32;
}

const PAINT: u32 = 0xc07e_57ac;
/// Left unpainted below the stack pointer, for the painter's own calls.
const MARGIN: u32 = 64;

pub fn flash() -> u32 {
    let initial_data = &raw const __edata as u32 - &raw const __sdata as u32;
    &raw const __sidata as u32 + initial_data - &raw const __vector_table as u32
}

pub fn static_ram() -> u32 {
    &raw const _stack_end as u32 - &raw const _ram_start as u32
}

fn unused_words() -> impl Iterator<Item = *mut u32> {
    let addresses = &raw const _stack_end as u32..cortex_m::register::msp::read() - MARGIN;
    addresses.step_by(4).map(|address| address as *mut u32)
}

pub fn paint_stack() {
    for word in unused_words() {
        // SAFETY: nothing lives between the statics and the stack pointer, and no interrupt handler runs.
        unsafe { word.write_volatile(PAINT) };
    }
}

/// The deepest that the stack has been since it was painted.
pub fn peak_stack() -> u32 {
    // SAFETY: these words are RAM that `paint_stack` has written.
    let untouched = unused_words().take_while(|word| unsafe { word.read_volatile() } == PAINT);
    &raw const _stack_start as u32 - &raw const _stack_end as u32 - 4 * untouched.count() as u32
}
