#!/bin/bash
# Builds the committed tree in every way that a site might, deletes the
# sources, and scores what was installed.  Nothing is installed on this machine.
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/common.sh

need "${build_packages[@]}" "${simulator_packages[@]}" git libcmocka-dev clang \
	build-essential debhelper fakeroot rpm gcc-aarch64-linux-gnu \
	libc6-dev-arm64-cross
top=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export MAKEFLAGS
MAKEFLAGS=-j$(nproc)
score=("$top/test/nodesim/score" "$top/test/nodes/nvidia-dgx-a100.json")

# install_from DIRECTORY [CONFIGURE OPTION...]
install_from() {
	quietly env -C "$1" ./configure --enable-werror --prefix="$work/installed" "${@:2}"
	quietly make -C "$1" install
}

score_installed() {
	FI_PROVIDER_PATH=$work/installed/lib/libfabric "${score[@]}"
	rm -r installed
}

step "From a clone, and make distcheck"
git clone -q "file://$top" clone
quietly clone/autogen.sh
install_from clone
quietly make -C clone distcheck
mv clone/nicaff-*.tar.gz .
rm -rf clone
score_installed
tarball=$(echo nicaff-*.tar.gz)
source=${tarball%.tar.gz}

step "From the tarball, with clang"
tar xf "$tarball"
install_from "$source" CC=clang
rm -r "$source"
score_installed

# An overlay shows the package's files in /usr to one command alone.
step "From the Debian packages, with no variable set"
tar xf "$tarball"
quietly env -C "$source" dpkg-buildpackage --build=binary --no-sign
rm -r "$source"
dpkg-deb -x nicaff_*.deb deb
# shellcheck disable=SC2016 # the inner shell expands them
env -u FI_PROVIDER_PATH unshare --map-root-user --mount sh -c \
	'mount -t overlay overlay -o "lowerdir=$0/usr/lib:/usr/lib" /usr/lib &&
	exec "$@"' "$work/deb" "${score[@]}"

# --nodeps, since RPM does not know Debian's packages.
step "The RPM packages"
quietly rpmbuild -tb --nodeps --define "_topdir $work/rpm" "$tarball"
rpm -qlp rpm/RPMS/*/nicaff-[0-9]*.rpm | grep '/libfabric/libverbs-affinity-fi.so$'

step "For arm64"
mkdir -p arm64/{lists/partial,root}
apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
	-o Dir::State::Lists="$work/arm64/lists" -o Dir::Cache="$work/arm64"
	-o Dir::State::Status=/dev/null)
quietly "${apt[@]}" update
quietly env -C arm64 "${apt[@]}" download libfabric{1,-dev} libhwloc{15,-dev} \
	libexpat1{,-dev} libsmartcols{1,-dev} libjansson{4,-dev}
root=$work/arm64/root
for package in arm64/*.deb; do
	dpkg-deb -x "$package" "$root"
done
find "$root" -lname '/*' -printf '%l\0%p\0' |
	while read -rd '' target && read -rd '' link; do
		ln -sf "$root$target" "$link"
	done

# The libraries' own dependencies are not there, and need not be.
tar xf "$tarball"
install_from "$source" --host=aarch64-linux-gnu PKG_CONFIG=true \
	CPPFLAGS="-I$root/usr/include -I$root/usr/include/aarch64-linux-gnu" \
	SMARTCOLS_CFLAGS="-I$root/usr/include/libsmartcols" \
	LDFLAGS="-L$root/usr/lib/aarch64-linux-gnu -Wl,--allow-shlib-undefined" \
	FABRIC_LIBS=-lfabric HWLOC_LIBS=-lhwloc EXPAT_LIBS=-lexpat \
	SMARTCOLS_LIBS=-lsmartcols JANSSON_LIBS=-ljansson
readelf -h installed/lib/libfabric/libverbs-affinity-fi.so | grep AArch64
