# shellcheck shell=bash
# Installs what ./dev needs: the Debian packages of packages.txt, and conda-forge's for what Debian lacks.

cache=${XDG_CACHE_HOME:-~/.cache}/tumble

say() {
    echo "dev: $*" >&2
}

has() {
    command -v "$1" >/dev/null
}

is_debian_12() {
    grep -qsx 'ID=debian' /etc/os-release && grep -qsx 'VERSION_ID="12"' /etc/os-release
}

has_node() {
    has npm && has node && node -e 'process.exit(parseInt(process.versions.node) >= 18 ? 0 : 1)'
}

# missing_packages JOB... prints the packages that dpkg does not have: all of them, where there is no dpkg.
missing_packages() {
    local job package
    while read -r job package _; do
        if [[ -z $package || " $* " != *" $job "* ]] || { [[ $job == node ]] && has_node; }; then
            continue
        fi
        if [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) != installed* ]]; then
            echo "$package"
        fi
    done <"$(dirname "${BASH_SOURCE[0]}")/packages.txt"
}

# install_packages JOB...
install_packages() {
    local missing as_root=(env DEBIAN_FRONTEND=noninteractive)
    read -ra missing <<<"$(missing_packages "$@" | tr '\n' ' ')"
    if ((${#missing[@]} == 0)); then
        return 0
    fi
    if ! is_debian_12; then
        say "This is not Debian 12, so nothing will be installed. You need the like of: ${missing[*]}"
        return 0
    fi
    if ((EUID != 0)); then
        if ! has sudo; then
            say "Packages are missing and there is no sudo. As root, run: apt-get install ${missing[*]}"
            return 1
        fi
        as_root=(sudo "${as_root[@]}")
    fi
    say "Installing ${missing[*]}"
    # One broken source of the user's fails the update, though Debian's own lists may have arrived.
    "${as_root[@]}" apt-get update -qq >&2 || say "apt-get update failed; trying with the lists at hand."
    "${as_root[@]}" apt-get install -qq --yes --no-install-recommends -o DPkg::Lock::Timeout=120 "${missing[@]}" >&2
}

# install_from_conda NAME VERSION FILE leaves the package in $cache/NAME-VERSION, unless its FILE is there already.
install_from_conda() {
    local prefix=$cache/$1-$2
    if [[ -e $prefix/$3 ]]; then
        return 0
    fi
    if ! has micromamba; then
        say "Debian has no $1. Put micromamba on PATH, and ./dev will fetch $1 $2 from conda-forge. Or run:"
        say "  conda create --prefix '$prefix' --channel conda-forge $1=$2"
        return 1
    fi
    say "Installing $1 $2 from conda-forge into $prefix"
    rm -rf "$prefix" # micromamba refuses what an interrupted install left
    mkdir -p "$cache"
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$1=$2" >&2
}
