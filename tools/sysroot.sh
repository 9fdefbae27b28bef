#!/usr/bin/env bash
# sysroot.sh ARCHITECTURE FOLDER PACKAGE...
# Unpacks another architecture's Debian packages, and all that they depend on, into a folder. apt
# works on lists of its own, so this needs no root and leaves the installed packages alone.
set -euo pipefail
architecture=$1 root=$(realpath -m "$2")
shift 2
[[ -f $root/packages && $(<"$root/packages") == "$*" ]] && exit

state=$(mktemp -d)
trap 'rm -rf "$state"' EXIT
mkdir -p "$root" "$state/lists/partial" "$state/archives/partial"
touch "$state/status"
apt=(apt-get -qq -o APT::Architecture="$architecture" -o APT::Architectures="$architecture"
  -o APT::Sandbox::User="$(id -un)" -o Dir::State="$state" -o Dir::State::status="$state/status"
  -o Dir::Cache="$state" -o Debug::NoLocking=true)

echo "Unpacking for $architecture: $*"
"${apt[@]}" update
"${apt[@]}" install --download-only --no-install-recommends -y "$@"
for package in "$state"/archives/*.deb; do
  dpkg-deb --extract "$package" "$root"
done

# An absolute link would lead to this machine's own file.
find "$root" -type l -lname '/*' -print0 | while read -rd '' link; do
  ln -sfnr "$root$(readlink "$link")" "$link"
done
echo "$*" >"$root/packages"
