# Sourced by the other scripts: goes to the repository's root, and installs what is missing.
# shellcheck shell=bash

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# install_packages PACKAGE...: installs Debian's packages, or else names them and fails.
install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "Install what Debian calls $*, and run this again." >&2
        return 1
    fi
    echo "Installing $*" >&2
    local as_root=()
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "$@" >&2
}

# need COMMAND[=PACKAGE]...: installs the package of each command that is missing.
need() {
    local missing=() tool
    for tool in "$@"; do
        command -v "${tool%%=*}" >/dev/null || missing+=("${tool#*=}")
    done
    [ ${#missing[@]} = 0 ] || install_packages "${missing[@]}"
}

# need_packages PACKAGE...: installs those that are missing. Without dpkg they are taken to be there.
need_packages() {
    command -v dpkg-query >/dev/null || return 0
    local missing=() package
    for package in "$@"; do
        dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' ||
            missing+=("$package")
    done
    [ ${#missing[@]} = 0 ] || install_packages "${missing[@]}"
}

# has_driver LIBRARIES: whether an entry names a library that is there. Removing a package leaves its entry.
has_driver() {
    local entry library
    for entry in /etc/OpenCL/vendors/*.icd; do
        library=$(head -n 1 "$entry" 2>/dev/null) || continue
        # A listed name may be that of one version, where the linker's list has only the major one.
        [ -e "$library" ] || [[ $library != /* && $1 = *"${library%%.so*}.so"* ]] || continue
        return 0
    done
    return 1
}

# Makes sure of a linker, the OpenCL loader and a driver. Only Linux lists its drivers in a folder.
need_opencl() {
    if ! command -v cargo >/dev/null; then
        echo "Install Rust (https://rustup.rs), and run this again." >&2
        return 1
    fi
    [ "$(uname)" = Linux ] || return 0
    need cc=build-essential
    local libraries missing=()
    libraries=$(PATH=$PATH:/sbin:/usr/sbin ldconfig -p 2>/dev/null) || libraries=libOpenCL.so.1
    [[ $libraries = *libOpenCL.so.1* ]] || missing+=(ocl-icd-libopencl1)
    [ -n "${OCL_ICD_VENDORS:-}${OCL_ICD_FILENAMES:-}" ] ||
        has_driver "$libraries" || missing+=(pocl-opencl-icd)
    [ ${#missing[@]} = 0 ] || install_packages "${missing[@]}"
}

# need_conda FOLDER PACKAGE...: installs conda-forge's packages there, unless these already are.
need_conda() {
    local folder=$1 conda
    shift
    [ "$(cat "$folder/installed" 2>/dev/null)" != "$*" ] || return 0
    if ! conda=$(type -P micromamba || type -P mamba || type -P conda); then
        echo "Install micromamba, mamba or conda, which fetches $1, and run this again." >&2
        return 1
    fi
    echo "Installing $* into $folder" >&2
    rm -rf "$folder"
    timeout 600 "$conda" create --yes --quiet --prefix "$folder" --override-channels \
        --channel conda-forge "$@" >&2
    echo "$*" >"$folder/installed"
}

# build CARGO-ARGUMENT...: prints the path of the one program that this builds.
build() {
    cargo "$@" --quiet --message-format json-render-diagnostics | sed -n 's/.*"executable":"\([^"]*\)".*/\1/p'
}

# bundle_program PROGRAM FOLDER: copies it there, and its libraries into lib/.
bundle_program() {
    mkdir -p "$2/lib"
    strip -o "$2/${1##*/}" "$1"
    # The driver needs its own machine's loader and system libraries.
    ldd "$1" | awk '$3 ~ /^\// && $1 !~ /^lib(c|m|z|gcc_s|stdc\+\+|OpenCL)\./ { print $3 }' |
        xargs cp --dereference --target-directory "$2/lib"
}

# build_algorithms TARGET...: builds one test of ocl-algorithms, on the library as the other tests have it.
build_algorithms() {
    build test --no-run --package ocl-core-ext-algorithms --package ocl-core-ext-workspace "$@"
}
