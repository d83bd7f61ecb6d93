# shellcheck shell=sh
# Sourced by the scripts that need programs from the distribution.

# Each argument is PROGRAM:PACKAGE. Installs the package of each missing program.
need() {
    missing=
    for pair; do
        command -v "${pair%%:*}" >/dev/null || missing="$missing ${pair#*:}"
    done
    # shellcheck disable=SC2086 # A list of words.
    [ -z "$missing" ] || install_packages $missing
}

install_packages() {
    echo "Installing: $*" >&2
    as_root=
    [ "$(id -u)" = 0 ] || as_root=sudo
    $as_root apt-get update -qq &&
        $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >&2
}

# Builds the sudo of Ubuntu 25.10 and later, without installing it, and prints the folder of its programs.
sudo_rs() {
    prefix=${CARGO_TARGET_DIR:-$PWD/target}/tools/sudo-rs
    if [ ! -x "$prefix/bin/visudo" ]; then
        [ -e /usr/include/security/pam_appl.h ] || install_packages libpam0g-dev
        cargo install --quiet --locked --debug --root "$prefix" sudo-rs@0.2.15 >&2
    fi
    echo "$prefix/bin"
}

# Installs Gitea and Django from conda-forge, which the browser's tests drive, and prints their folder.
applications() {
    prefix=${CARGO_TARGET_DIR:-$PWD/target}/tools/applications
    [ -x "$prefix/bin/gitea" ] ||
        micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge gitea=1.25 django=5.2 >&2
    echo "$prefix"
}

# Without udev, only root can open /dev/fuse. This then runs its arguments in this script's
# place, in a mount namespace of their own that has the usual device.
with_fuse() {
    [ "$(id -u)" = 0 ] && [ "$(stat -c %a /dev/fuse)" != 666 ] || return 0
    # shellcheck disable=SC2016 # For the inner shell.
    exec unshare --mount sh -ec 'own=$(mktemp -d)
        mount -t tmpfs tmpfs "$own"; mknod -m 666 "$own/fuse" c 10 229
        mount --bind "$own/fuse" /dev/fuse; umount "$own"; rmdir "$own"
        exec "$@"' sh "$@"
}
