#!/usr/bin/env bash
# Everything that CI checks: format, lints and tests. Installs what it lacks, given Rust.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/install.sh
# A fresh machine has no earlier build to gain from, and keeping one takes time. So does debugging information.
[ -d target ] || export CARGO_INCREMENTAL=0 CARGO_PROFILE_DEV_DEBUG=false

if ! command -v objcopy >/dev/null || ! echo '#include <stdio.h>' | gcc -E - >/dev/null 2>&1; then
    install_packages gcc libc6-dev binutils
fi
install_lints

# One test runs in a locale with a decimal comma, which shows something only if the locale exists.
if [ "$(LC_ALL=de_DE.UTF-8 locale decimal_point 2>/dev/null)" != , ]; then
    { install_packages locales && as_root localedef -i de_DE -f UTF-8 de_DE.UTF-8; } ||
        echo "SKIPPED the German locale: it could not be installed"
fi

# The oldest gcc that covhound supports and the newest that conda-forge has, beside the system's.
if [ -z "${COVHOUND_TEST_GCCS:-}" ]; then
    for package in gcc=11 gcc; do
        prefix=$(from_conda_forge "$package") || continue
        export COVHOUND_TEST_GCCS=${COVHOUND_TEST_GCCS:+$COVHOUND_TEST_GCCS:}$prefix/bin/gcc
    done
fi

[ -e /usr/include/cmocka.h ] || install_packages libcmocka-dev
command -v clang >/dev/null || install_packages clang
command -v clang-format >/dev/null || install_packages clang-format
command -v llvm-cov-19 >/dev/null || install_packages clang-19 llvm-19 libclang-rt-19-dev ||
    echo "SKIPPED clang 19, which checks the figures for MC/DC: it could not be installed"
[ -d /usr/include/csmith ] || install_packages csmith libcsmith-dev
command -v cmake >/dev/null || install_packages cmake
command -v git >/dev/null || install_packages git
command -v genhtml >/dev/null || install_packages lcov
command -v make >/dev/null || install_packages make
command -v g++ >/dev/null || install_packages g++
if [ "$(uname -m)" = x86_64 ]; then
    echo '#include <cerrno>' | g++ -m32 -fsyntax-only -x c++ - 2>/dev/null || install_packages gcc-multilib g++-multilib
fi
echo '#include <stdio.h>' | arm-none-eabi-gcc -fsyntax-only -x c - 2>/dev/null ||
    install_packages gcc-arm-none-eabi libnewlib-arm-none-eabi

python=$cache/python
if [ ! -e "$python/complete" ]; then
    python3 -c 'import ensurepip' 2>/dev/null || install_packages python3 python3-venv
    python3 -m venv --clear "$python"
    "$python/bin/pip" -q install 'coverage>=7,<8' 'pytest>=8,<10' 'ruff==0.14.*' 'mypy==1.18.*'
    touch "$python/complete"
fi
export COVHOUND_TEST_PYTHON=$python/bin/python

"$python/bin/ruff" check --no-cache
"$python/bin/ruff" format --no-cache --check
"$python/bin/mypy" --cache-dir "$cache/mypy"
find host/runtime -name '*.[ch]' -print0 | xargs -0 clang-format --dry-run --Werror
cargo fmt --all --check
cargo clippy --locked --workspace --all-targets -- -D warnings
scripts/firmware.sh
export COVHOUND_TEST_FIRMWARE=$PWD/firmware/target

# One test asks a real model. Exit code 69 means that it could not be downloaded.
tests=(cargo test --locked --workspace --no-fail-fast)
MODEL_SIZE=135M MODEL_THREADS=1 scripts/local-model.sh "${tests[@]}" || case $? in
69)
    "${tests[@]}"
    printf '\n%s\n' "*** SKIPPED the test against a real model: it could not be downloaded or started ***"
    ;;
*) exit 1 ;;
esac
