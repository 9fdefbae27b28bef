# Sourced by ./dev: the parts of `./dev test` that run only when named. Each checks another way of
# building or delivering imform.

test_clang() {
  install_packages clang libomp-dev
  configure clang -DCMAKE_CUDA_ARCHITECTURES="$(gpu_architecture)"
  compile clang
  c_tests clang
}

cross_compile() {
  install_packages g++-aarch64-linux-gnu qemu-user # LibRaw links the C++ runtime
  tools/sysroot.sh arm64 "$BUILD-sysroot" libc6-dev libgomp1 "${LIBRARY_PACKAGES[@]}"
  configure aarch64 -DCMAKE_SYSROOT="$(realpath "$BUILD-sysroot")"
  compile aarch64
}

test_aarch64() {
  cross_compile
  qemu-aarch64 -L "$BUILD-sysroot" "$BUILD-aarch64/imform" devices | grep NEON
  c_tests aarch64 --tests-regex 'unit|parity'
}

make_package() {
  install_packages dpkg-dev file
  IMFORM_LIBRAW= build "$@" # a package depends on its distribution's libraries
  rm -f "$BUILD"/imform_*.deb
  cpack --config "$BUILD/CPackConfig.cmake" -B "$BUILD"
}

test_package() {
  make_package
  tests/package/check.sh "$BUILD"/imform_*.deb
}
