#!/usr/bin/env bash
# Lints and builds the firmware, as firmware/target/BOARD.elf. Installs what it lacks, QEMU too, given Rust.
#
#   scripts/firmware.sh             # every board
#   scripts/firmware.sh microbit
set -euo pipefail
cd "$(dirname "$0")/../firmware"
source ../scripts/install.sh

target_of() {
    sed -n "/^\[package.metadata.targets\]/,/^\$/s/^$1 = \"\(.*\)\"\$/\1/p" Cargo.toml
}

# Where rustup cannot add a target, `core` is built from conda-forge's copy of its source.
# That takes two of cargo's unstable switches, which must not leak out of this script.
use_core_from_source() {
    local version sources
    version=$(rustc --version | cut -d ' ' -f 2)
    sources=$(from_conda_forge "rust-src=$version") || {
        echo "Install the target with: rustup target add $1" >&2
        exit 1
    }
    export RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT=$sources/lib/rustlib/src/rust/library
}

command -v qemu-system-arm >/dev/null || install_packages qemu-system-arm ||
    echo "QEMU could not be installed; a real board needs none" >&2
install_lints
cargo fmt --check

[ $# -gt 0 ] || set -- $(ls src/bin)
for board; do
    target=$(target_of "$board")
    if [ -z "$target" ]; then
        echo "There is no board named $board. The boards are:" $(ls src/bin) >&2
        exit 2
    fi
    options=(--locked --release --target-dir target --target "$target" --features "$board")
    if [ ! -d "$(rustc --print target-libdir --target "$target")" ] &&
        ! timeout 120 rustup target add "$target" 2>/dev/null; then
        use_core_from_source "$target"
        options+=(-Zbuild-std=core)
    fi
    cargo clippy "${options[@]}" -- -D warnings
    cargo build "${options[@]}"
    cp "target/$target/release/$board" "target/$board.elf"
    echo "Wrote firmware/target/$board.elf"
done
