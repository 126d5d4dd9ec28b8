#!/bin/sh
# Prints the Rust target that links with Rtools, whatever toolchain rustup chose for itself: Rtools
# has GCC on x86_64, and LLVM on ARM.
case $("$R_HOME/bin${R_ARCH_BIN:-}/Rscript" --vanilla -e 'cat(R.version$arch)') in
  aarch64) echo aarch64-pc-windows-gnullvm ;;
  *) echo x86_64-pc-windows-gnu ;;
esac
