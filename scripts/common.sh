# shellcheck shell=bash
# What the other scripts share.  They source it from the top of the tree.

build_dir=$(realpath -m "${NICAFF_BUILD:-build}")
conda_dir=$(realpath -m "${NICAFF_CONDA:-$build_dir/conda}")
slurm_dir=$(realpath -m "${NICAFF_SLURM:-$build_dir/slurm}")

# shellcheck disable=SC2034 # each script picks the lists that it needs
build_packages=(gcc libc6-dev make autoconf automake libtool pkg-config
	libfabric-dev libhwloc-dev libexpat1-dev libsmartcols-dev
	libjansson-dev libnl-3-dev zlib1g-dev)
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

# need_conda NAME PACKAGE...: makes the environment $conda_dir/NAME from
# conda-forge, unless it exists.
need_conda() {
	local dir=$conda_dir/$1

	shift
	# The history gets its first package only when an install has finished.
	! grep -qs '^+' "$dir/conda-meta/history" || return 0
	command -v micromamba >/dev/null ||
		die "install micromamba, or make a conda environment in $dir with $*"
	step "Installing $* from conda-forge"
	quietly micromamba create -y -p "$dir" -c conda-forge "$@"
}

# Unpacks Slurm and munge in $slurm_dir.  Installing them would add users, and
# daemons that start at every boot.
need_slurm() {
	local work program

	need libmunge2 libhwloc15 libnuma1 liblz4-1 libreadline8 libjson-c5 \
		libdbus-1-3 liblua5.1-0 libyaml-0-2
	[[ ! -x $slurm_dir/usr/sbin/slurmd ]] || return 0
	step "Unpacking Slurm and munge"
	mkdir -p "$slurm_dir"
	work=$(mktemp -d "$slurm_dir/download.XXXXXX")
	quietly env -C "$work" apt-get download munge slurm-client slurmctld \
		slurmd slurm-wlm-basic-plugins
	find "$work" -name '*.deb' -exec dpkg-deb -x {} "$slurm_dir" \;
	rm -r "$work"
	# A daemon tells by its name which one it is.
	for program in slurmstepd slurmctld slurmd; do
		[[ -e $slurm_dir/usr/sbin/$program ]] ||
			ln -s "$program-wlm" "$slurm_dir/usr/sbin/$program"
	done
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

# Unpacks promtool in $build_dir.  Installing its package would start a server.
need_promtool() {
	local work

	[[ ! -x $build_dir/promtool ]] && ! command -v promtool >/dev/null ||
		return 0
	step "Unpacking promtool"
	mkdir -p "$build_dir"
	work=$(mktemp -d "$build_dir/download.XXXXXX")
	quietly env -C "$work" apt-get download prometheus
	dpkg-deb -x "$work"/*.deb "$work"
	mv "$work/usr/bin/promtool" "$build_dir"
	rm -r "$work"
}
