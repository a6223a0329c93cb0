#!/bin/bash
# Builds nicaff four ways and runs the tests.
#
# Usage: scripts/test.sh [--guest] [--stacks] [PYTEST OPTION...]
#   --guest   also runs the tests on a real kernel, in QEMU
#   --stacks  also runs those with Slurm, torchrun, Open MPI, MPICH, UCX,
#             Intel MPI and NCCL
#
# NICAFF_BUILD names the build directory (build).  NICAFF_LIBFABRICS lists
# further libfabric versions to test, as library directories joined by colons.
# NICAFF_CONDA and NICAFF_SLURM name where --stacks keeps its programs (conda
# and slurm, in the build directory).
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/common.sh

suites=(test/system)
guest_packages=(qemu-system-x86 busybox-static kmod cpio ibverbs-providers
	openmpi-bin libopenmpi-dev)
need "${build_packages[@]}" "${simulator_packages[@]}" g++ libcmocka-dev \
	python3-pytest python3-pytest-xdist hwloc strace valgrind graphviz iproute2
while (($#)); do
	case $1 in
	--guest)
		need "${guest_packages[@]}"
		;;
	--stacks)
		need "${guest_packages[@]}"
		need_slurm
		need_conda pytorch pytorch-cpu
		need_conda openmpi openmpi=5 ucx
		need_conda impi impi_rt
		need_conda mpich mpich
		# --no-deps keeps CUDA's packages out.
		need_conda nccl --no-deps nccl libstdcxx libgcc
		;;
	*)
		break
		;;
	esac
	suites+=("test/${1#--}")
	shift
done
test/nodesim/nodesim test/nodes/nvidia-dgx-1.json true
need_promtool

step "Building"
build plain --enable-werror
build asan --enable-werror \
	CFLAGS="-g -O1 -fsanitize=address,undefined -fno-sanitize-recover=all"
build tsan --enable-werror --disable-command CFLAGS="-g -O1 -fsanitize=thread"
build nohwloc --enable-werror --without-hwloc --enable-static CFLAGS=-O0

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
