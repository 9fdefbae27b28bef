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

# Shows pkg-config the environment's LibRaw, and none of its other libraries.
isolate_libraw() {
  local environment=$1 view=$1/libraw-alone
  mkdir -p "$view"
  ln -sfn "$environment/include/libraw" "$environment/lib/libraw_r.so" "$view/"
  {
    grep -E '^(Name|Description|Version|Requires):' "$environment/lib/pkgconfig/libraw_r.pc"
    echo "Cflags: -I$view"
    echo "Libs: -L$view -lraw_r -Wl,-rpath,$environment/lib"
  } >"$view/libraw_r.pc"
}

test_libraw() {
  local environment
  environment=$(realpath -m "$BUILD-libraw-conda")
  if [[ ! -f $environment/lib/libraw_r.so ]]; then
    command -v micromamba >/dev/null ||
      { echo "LibRaw 0.22 comes from conda-forge: install micromamba first." >&2 && exit 1; }
    micromamba create --yes --quiet --prefix "$environment" --channel conda-forge libraw=0.22
  fi
  isolate_libraw "$environment"
  PKG_CONFIG_PATH=$environment/libraw-alone configure cpu -B "$BUILD-libraw"
  PKG_CONFIG_PATH=$environment/libraw-alone compile libraw
  ldd "$BUILD-libraw/imform" | grep "libraw_r.* => $environment"
  c_tests libraw --tests-regex unit
  cli_tests libraw tests/cli/test_{colour_model,decoding_workers,dng_*,mosaic_input}.py \
    tests/cli/test_raw_{outputs,safety}.py
}

make_package() {
  install_packages dpkg-dev file
  build "$@"
  rm -f "$BUILD"/imform_*.deb
  cpack --config "$BUILD/CPackConfig.cmake" -B "$BUILD"
}

test_package() {
  make_package
  tests/package/check.sh "$BUILD"/imform_*.deb
}
