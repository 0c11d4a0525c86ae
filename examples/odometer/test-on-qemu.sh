#!/bin/sh
# Runs the module's tests on an emulated Cortex-M4. It needs arm-none-eabi-gcc with newlib, and qemu-system-arm.
set -eu
cd "$(dirname "$0")"
covhound=${COVHOUND:-covhound}

# The tests are made only once. After that they judge the code, whatever has become of it.
if [ ! -e tests/run.sh ]; then
    "$covhound" gen -p compile_commands.json --execs 30000
    said=$("$covhound" export covhound-out --format c --bare-metal --out tests --no-verify)
    # The last line is the command that builds the tests and starts QEMU.
    printf '%s\n' "$said" | tail -n 1 >tests/run.sh
fi
exec sh tests/run.sh
