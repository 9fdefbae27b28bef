#!/usr/bin/env bash
# check.sh PACKAGE.deb
# Runs both jobs in a root that holds only the package and what it says it depends on.
set -euo pipefail
package=$(realpath "$1")
cd "$(dirname "$0")/../.."
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT

tools/sysroot.sh "$(dpkg-deb --field "$package" Architecture)" "$root" "$package"
dpkg-deb --extract "$package" "$root"
mkdir -p "$root"/{dev,proc,tmp}
touch "$root/dev/null"

inside() {
  echo "\$ $*"
  unshare --map-root-user --mount sh -c 'mount --bind /dev/null "$0/dev/null" &&
    unshare --pid --fork --mount-proc --root "$0" --wd /tmp "$@"' "$root" "$@"
}

inside imform simulate raw -o chart.dng --size 600x400 >/dev/null
inside imform raw chart.dng -o own.png --quiet
inside imform raw chart.dng -o libraw.png --quiet --decoder libraw
inside imform compare own.png libraw.png
inside imform simulate sar -o echoes.cphd --scene points >/dev/null
inside imform sar echoes.cphd -o radar.png -o radar.tif --quiet

# A MAT file needs matio, which is not linked.
.venv/bin/python -c 'import sys, numpy, scipy.io
scipy.io.savemat(sys.argv[1], {"samples": numpy.ones((64, 48), complex)})' "$root/tmp/rail.mat"
inside imform sar rail.mat --scan-x 0.01 --freq 5e9:1e7 -o rail.png --quiet

# MPI works only once its packages are configured, so this uses the host's.
if [[ -e $root/usr/bin/imform-mpi ]]; then
  mpirun --allow-run-as-root --oversubscribe -n 2 -wdir "$root/tmp" \
    "$root/usr/bin/imform-mpi" sar echoes.cphd -o shared.tif --quiet
  inside imform compare shared.tif radar.tif
fi
ls "$root"/usr/share/{man/man1/imform.1.gz,zsh/vendor-completions/_imform,doc/imform/copyright}
echo "The package works with its dependencies alone."
