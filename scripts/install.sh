# How the other scripts install what they lack. They source this file.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/covhound-tests

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "Install these with your package manager: $*" >&2
        return 1
    fi
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

install_lints() {
    cargo fmt --version >/dev/null 2>&1 || rustup component add rustfmt
    cargo clippy --version >/dev/null 2>&1 || rustup component add clippy
}

# Prints the folder that holds a package, such as gcc=11. Fails without micromamba, mamba or conda.
from_conda_forge() {
    local conda prefix=$cache/${1//[=*]/-}
    if [ ! -e "$prefix/complete" ]; then
        conda=$(command -v micromamba || command -v mamba || command -v conda) &&
            "$conda" create -q -y -p "$prefix" -c conda-forge "$1" >/dev/null &&
            touch "$prefix/complete" || return 1
    fi
    echo "$prefix"
}
