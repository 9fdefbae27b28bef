#!/usr/bin/env bash
# Copies the program, its tests and their libraries into a folder that needs only the host's C and
# C++ runtimes. For the GPU it needs the host's driver too.
set -euo pipefail
build=$1 bundle=$2
programs=(imform imform-unit-tests imform-parity-tests imform-faults-tests)
left_to_host='/(ld-linux[^/]*|lib(c|m|dl|rt|pthread|resolv|stdc\+\+|gcc_s))\.so'

if [[ -e $bundle && ! -e $bundle/run-tests && -n $(ls -A "$bundle") ]]; then
  echo "$bundle is there and is not a bundle; name another folder" >&2
  exit 1
fi
mkdir -p "$bundle/lib" "$bundle/licences"
cat >"$bundle/run-tests" <<'TEXT'
#!/bin/sh
# IMFORM_REQUIRE=gpu,avx512 makes a test fail, not skip, if the machine lacks one of those.
cd "$(dirname "$0")" && ./imform devices && ./imform-unit-tests && ./imform-parity-tests &&
  ./imform-faults-tests
TEXT
chmod +x "$bundle/run-tests"
cp LICENSE "$bundle/licences/imform"

needed_by() { ldd "$@" | awk '$2 == "=>" && $3 ~ /^\// { print $3 }'; }

# ldd does not see the libraries that are loaded at run time.
mapfile -t loaded <"$build/loaded-libraries.txt"

for library in $({ printf '%s\n' "${loaded[@]}"; needed_by "${programs[@]/#/$build/}" "${loaded[@]}"; } |
  grep -Ev "$left_to_host" | sort -u); do
  install -m 644 "$library" "$bundle/lib/"
  real=$(realpath "$library")
  if [[ -d ${real%/lib/*}/licences ]]; then # from tools/current_libraw.sh
    cp -r "${real%/lib/*}/licences" "$bundle/"
    continue
  fi
  package=$({ dpkg-query -S "$real" || dpkg-query -S "${real#/usr}"; } 2>/dev/null | cut -d: -f1) &&
    cp "/usr/share/doc/$package/copyright" "$bundle/licences/$package" ||
    echo "No licence notice was found for $library; add it before passing the bundle on." >&2
done

for program in "${programs[@]}" libimform.so; do # the last is for tests/python
  install -s "$build/$program" "$bundle/"
  # An RPATH, unlike a RUNPATH, also finds what the libraries themselves need.
  patchelf --force-rpath --set-rpath '$ORIGIN/lib' "$bundle/$program"
done
echo "The bundle is in $bundle ($(du -sh "$bundle" | cut -f1)). Try $bundle/run-tests on the host."
