#!/bin/bash
# Builds nicaff four ways and runs the tests.
#
# Usage: scripts/test.sh [--guest] [PYTEST OPTION...]
#   --guest  also runs the tests on a real kernel, in QEMU
#
# NICAFF_BUILD names the build directory (build).  NICAFF_LIBFABRICS lists
# further libfabric versions to test, as library directories joined by colons.
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/common.sh

suites=(test/system)
need "${build_packages[@]}" "${simulator_packages[@]}" g++ libcmocka-dev \
	python3-pytest python3-pytest-xdist hwloc strace valgrind graphviz
if [[ ${1-} == --guest ]]; then
	shift
	suites+=(test/guest)
	need qemu-system-x86 busybox-static iproute2 kmod cpio \
		ibverbs-providers openmpi-bin libopenmpi-dev
fi
test/nodesim/nodesim test/nodes/nvidia-dgx-1.json true

step "Building"
build plain --enable-werror
build asan --enable-werror \
	CFLAGS="-g -O1 -fsanitize=address,undefined -fno-sanitize-recover=all"
build tsan --enable-werror --disable-command CFLAGS="-g -O1 -fsanitize=thread"
build nohwloc --enable-werror --without-hwloc CFLAGS=-O0

for name in plain asan nohwloc; do
	step "Unit tests: $name"
	quietly make -C "$build_dir/$name" -j"$(nproc)" check
	grep -rh --include='*.log' --exclude=test-suite.log '^\[  PASSED  \]' \
		"$build_dir/$name/test/unit"
done

# Twice the cores, because Debian's libfabric sleeps as it starts.
step "System tests"
NICAFF_BUILD=$build_dir /usr/bin/python3 -m pytest -q \
	-n "$((2 * $(nproc)))" --dist loadgroup "${suites[@]}" "$@"
