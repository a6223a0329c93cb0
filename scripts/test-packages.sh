#!/bin/bash
# Builds the committed tree in every way that a site might, and tests what was
# built.  Nothing is installed on this machine.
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

step "The tarball, from a clone"
git clone -q "file://$top" clone
quietly clone/autogen.sh
quietly env -C clone ./configure
quietly make -C clone dist
cp clone/nicaff-*.tar.gz .
tarball=$(echo nicaff-*.tar.gz)
source=${tarball%.tar.gz}
tar xf "$tarball"
git -C clone ls-files -- . ':!.*' ':!*/.git*' | while read -r file; do
	[[ -e $source/$file ]] || die "make dist leaves out $file"
done

step "make distcheck, with clang"
quietly make -C clone distcheck DISTCHECK_CONFIGURE_FLAGS="CC=clang --enable-werror"
rm -rf clone

# An overlay shows the packages' files in /usr to one command alone.
step "The Debian packages, with no variable set"
quietly env -C "$source" dpkg-buildpackage --build=binary --no-sign
rm -r "$source"
dpkg-deb -x nicaff_*.deb deb
dpkg-deb -x nicaff-utils_*.deb deb
# shellcheck disable=SC2016 # the inner shell expands them
env -u FI_PROVIDER_PATH unshare --map-root-user --mount sh -c \
	'mount -t overlay overlay -o "lowerdir=$0/usr/lib:/usr/lib" /usr/lib &&
	PATH=$0/usr/bin:$PATH exec "$@"' "$work/deb" \
	"$top/test/nodesim/score" "$top/test/nodes/nvidia-dgx-a100.json"
"$top/test/check-links" deb/usr/share/doc/nicaff
[[ $(dpkg-deb --field nicaff-utils_*.deb Depends) != *libfabric* ]] ||
	die "nicaff-utils must install where there is no libfabric"

step "An upgrade keeps the site's edits"
mkdir -p site/var/lib/dpkg
dpkg=(env "PATH=$PATH:/usr/sbin:/sbin" dpkg --root="$work/site" --log=/dev/null
	--force-depends --force-not-root --force-confdef)
quietly "${dpkg[@]}" --install ./*.deb
cmp site/etc/nicaff.conf "$top/examples/nicaff.conf"
sed -i 's/^#FI_/FI_/' site/etc/nicaff.conf
cp site/etc/nicaff.conf edited.conf
dpkg-deb --raw-extract nicaff_*.deb next
sed -i 's/^Version: .*/&+next/' next/DEBIAN/control
echo "# A later release's line" >>next/etc/nicaff.conf
quietly dpkg-deb --build next next.deb
quietly "${dpkg[@]}" --install next.deb
cmp site/etc/nicaff.conf edited.conf
cmp site/etc/nicaff.conf.dpkg-dist next/etc/nicaff.conf

# --nodeps, since RPM does not know Debian's packages.  Nothing here is run.
step "The RPM packages"
quietly rpmbuild -tb --nodeps --define "_topdir $work/rpm" --define "optflags -O0" \
	"$tarball"
rpm -qp --queryformat '[%{FILEFLAGS:fflags} %{FILENAMES}\n]' \
	rpm/RPMS/*/nicaff-[0-9]*.rpm >rpm/files
grep '/libfabric/libverbs-affinity-fi.so$' rpm/files
grep -x 'cn /etc/nicaff.conf' rpm/files # config, noreplace

step "For arm64"
mkdir -p arm64/{lists/partial,root}
apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
	-o Dir::State::Lists="$work/arm64/lists" -o Dir::Cache="$work/arm64"
	-o Dir::State::Status=/dev/null)
quietly "${apt[@]}" update
quietly env -C arm64 "${apt[@]}" download libfabric{1,-dev} libhwloc{15,-dev} \
	libexpat1{,-dev} libsmartcols{1,-dev} libjansson{4,-dev} libnl-3-{200,dev} \
	zlib1g{,-dev}
root=$work/arm64/root lib=lib/aarch64-linux-gnu
for package in arm64/*.deb; do
	dpkg-deb -x "$package" "$root"
done
find "$root" -lname '/*' -printf '%l\0%p\0' |
	while read -rd '' target && read -rd '' link; do
		ln -sf "$root$target" "$link"
	done

# The libraries' own dependencies are not there, and need not be.
tar xf "$tarball"
quietly env -C "$source" ./configure --enable-werror --host=aarch64-linux-gnu \
	PKG_CONFIG=true CFLAGS=-O2 \
	CPPFLAGS="-I$root/usr/include -I$root/usr/include/aarch64-linux-gnu" \
	SMARTCOLS_CFLAGS="-I$root/usr/include/libsmartcols" \
	LIBNL_CFLAGS="-I$root/usr/include/libnl3" \
	LDFLAGS="-L$root/usr/$lib -L$root/$lib -Wl,--allow-shlib-undefined" \
	FABRIC_LIBS=-lfabric HWLOC_LIBS=-lhwloc EXPAT_LIBS=-lexpat \
	LIBNL_LIBS=-lnl-3 SMARTCOLS_LIBS=-lsmartcols JANSSON_LIBS=-ljansson \
	ZLIB_LIBS=-lz
quietly make -C "$source" install DESTDIR="$work/arm64/installed"
readelf -h arm64/installed/usr/local/lib/libfabric/libverbs-affinity-fi.so | grep AArch64
