#!/bin/bash
# Checks the layout and the warnings of every C, shell, Python and manual file.
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/common.sh

need "${build_packages[@]}" "${simulator_packages[@]}" git libcmocka-dev \
	libopenmpi-dev clang clang-format clang-tidy libclang-rt-dev \
	shellcheck flake8 mypy mandoc
build plain --enable-werror

files() {
	git ls-files --cached --others --exclude-standard -- "$@"
}

# scripts PATTERN: the files whose first line matches.
scripts() {
	# shellcheck disable=SC2016 # the $0 is awk's
	files | xargs awk -v pattern="$1" \
		'FNR == 1 { if ($0 ~ pattern) print FILENAME; nextfile }'
}

read -ra flags <<<"-std=c11 -D_GNU_SOURCE= -Iinclude -Isrc -Iutil \
	-DPROVIDER_DIR=__FILE__ -DSYSCONF_DIR=\"/etc\" \
	-I$build_dir/plain -Wall -Wextra -Werror -Wmissing-prototypes \
	$(pkg-config --cflags smartcols libnl-3.0 ompi-c | sed 's/-I/-isystem /g')"

step "Layers"
files 'src/*.[ch]' 'prov/*.[ch]' 'util/*/*.[ch]' | xargs awk -f scripts/layers.awk

step "clang-format"
files '*.[ch]' | xargs clang-format --dry-run --Werror

for compiler in gcc clang; do
	step "$compiler warnings"
	files '*.c' | xargs "$compiler" -fsyntax-only "${flags[@]}"
done

step "clang-tidy"
files '*.c' | xargs -P "$(nproc)" -I{} clang-tidy --quiet {} -- "${flags[@]}" \
	2> >(grep -v 'warnings\? generated' >&2)

step "shellcheck"
scripts '^#!.*sh$|^# shellcheck shell' | xargs shellcheck -x

step "flake8 and mypy"
{ files '*.py'; scripts '^#!.*python'; } | sort -u | xargs flake8
for script in $(scripts '^#!.*python'); do
	MYPYPATH=${script%/*} mypy --strict --cache-dir="$build_dir/mypy" "$script"
done

step "mandoc"
files 'man/*.[137]' | xargs mandoc -Tlint -Wwarning
