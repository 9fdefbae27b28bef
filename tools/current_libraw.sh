#!/usr/bin/env bash
# Puts conda-forge's LibRaw into a folder, in the form that CMake's IMFORM_LIBRAW takes, and prints
# the folder's path. Prints nothing if the system's LibRaw is current, or if none can be installed.
set -euo pipefail
CURRENT=0.22
folder=$(realpath -m "$1")

# Only LibRaw and its libjpeg are kept, so that all other libraries remain the system's.
install_libraw() {
  local environment=$1/environment kept=$1/kept library package
  micromamba create --yes --quiet --prefix "$environment" --override-channels \
    --channel conda-forge "libraw>=$CURRENT" >&2
  mkdir -p "$kept"/{include,lib,licences}
  cp -rL "$environment/include/libraw" "$kept/include/"
  for library in libraw_r libjpeg; do
    cp -L "$environment/lib/$(objdump -p "$environment/lib/$library.so" |
      awk '$1 == "SONAME" { print $2 }')" "$kept/lib/"
  done
  for package in libraw libjpeg-turbo; do
    cp -r "$(sed -n 's/.*"extracted_package_dir": "\(.*\)".*/\1/p' \
      "$environment/conda-meta/$package"-[0-9]*.json)/info/licenses" "$kept/licences/$package"
  done
  # It must load with this system's C++ runtime and lcms2.
  if ldd -r "$kept"/lib/libraw_r.so.* 2>&1 | grep -E 'not found|undefined symbol' >&2; then exit 1; fi
  mv -T "$kept" "$folder"
}

pkg-config --atleast-version=$CURRENT libraw_r && exit
if [[ ! -d $folder ]] && command -v micromamba >/dev/null; then
  echo "Installing the current LibRaw from conda-forge into $1" >&2
  mkdir -p "$(dirname "$folder")"
  scratch=$(mktemp -d "$folder.XXXXXX")
  trap 'rm -rf "$scratch"' EXIT
  install_libraw "$scratch" & # in the background, where a failure ends it but not this script
  wait $! || echo "That failed." >&2
fi
if [[ -d $folder ]]; then
  echo "$folder"
else
  echo "Using the system's LibRaw, which lacks recent cameras. With micromamba installed, ./dev" \
    "takes the current one from conda-forge." >&2
fi
