# shellcheck shell=bash
# What the other scripts share.  They source it from the top of the tree.

build_dir=$(realpath -m "${NICAFF_BUILD:-build}")

# shellcheck disable=SC2034 # each script picks the lists that it needs
build_packages=(gcc libc6-dev make autoconf automake libtool pkg-config
	libfabric-dev libhwloc-dev libexpat1-dev libsmartcols-dev
	libjansson-dev)
# shellcheck disable=SC2034
simulator_packages=(libfabric-bin libibverbs-dev librdmacm-dev python3 mount)

die() {
	echo "${0##*/}: $*" >&2
	exit 1
}

[[ $PWD$build_dir != *[[:space:]]* ]] ||
	die "autotools cannot build in a path with a space; move the tree"

step() {
	printf '\n== %s\n' "$*"
}

# need PACKAGE...: installs the missing ones, which alone takes root.
need() {
	local package missing=() sudo=()

	if ! command -v dpkg-query >/dev/null; then
		echo "Not a Debian system: install your equivalents of $*" >&2
		return
	fi
	for package; do
		[[ $(dpkg-query -Wf '${db:Status-Status}\n' "$package" 2>&1) =~ \
			(^|$'\n')installed ]] || missing+=("$package")
	done
	((${#missing[@]})) || return 0

	if ((EUID)); then
		command -v sudo >/dev/null ||
			die "as root, run: apt-get install ${missing[*]}"
		sudo=(sudo)
	fi
	step "Installing ${missing[*]}"
	"${sudo[@]}" apt-get update -qq
	"${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq \
		--no-install-recommends "${missing[@]}" >/dev/null
}

# quietly COMMAND...: shows its output only if it fails.
quietly() {
	local output

	output=$("$@" 2>&1) || die "$output"$'\n'"failed: $*"
}

# build NAME [CONFIGURE OPTION...]: builds in $build_dir/NAME, and installs in
# its prefix/.
build() {
	local dir=$build_dir/$1 top=$PWD

	shift
	[[ -x configure ]] || quietly ./autogen.sh
	[[ ! -e config.status ]] ||
		die "this tree is configured in place; run make distclean first"
	mkdir -p "$dir"
	[[ -f $dir/Makefile ]] ||
		quietly env -C "$dir" "$top/configure" --prefix="$dir/prefix" "$@"
	quietly make -C "$dir" -j"$(nproc)" install
}
