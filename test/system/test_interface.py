"""What the installed header, library and plugin show to a compiler and a loader."""
import re
import subprocess

import pytest

from harness import PLAIN
from probe import pkg_config

HEADER = PLAIN.prefix / "include/nicaff.h"
LIBRARY = PLAIN.prefix / "lib/libnicaff.so"


def output(*command):
    return subprocess.check_output(command, text=True)


def symbols(file, which):
    return {line.split()[-1] for line in output("nm", "-D", which, file).splitlines()
            if line.split()[-2] != "A"}


def needed(file):
    return re.findall(r"NEEDED +lib([\w-]+)", output("objdump", "-p", file))


@pytest.mark.parametrize("compiler, language, standard", [("cc", "c", "c99"),
                                                          ("c++", "c++", "c++11")])
def test_the_header_compiles_alone_and_links(tmp_path, compiler, language, standard):
    done = subprocess.run(
        [compiler, "-x", language, f"-std={standard}", "-Wall", "-Wextra", "-pedantic", "-o",
         tmp_path / "program", "-", *pkg_config(PLAIN, ["nicaff"])], capture_output=True, text=True,
        input="#include <nicaff.h>\nint main(void) { struct nicaff *c; return nicaff_open(&c); }\n")
    assert (done.returncode, done.stderr) == (0, "")


def test_the_library_exports_the_headers_functions_with_versions_and_nothing_else():
    declared = re.findall(r"^\w+ (nicaff_\w+)\(", HEADER.read_text(), re.M)
    exported = [symbol.partition("@@") for symbol in symbols(LIBRARY, "--defined-only")]
    assert sorted(name for name, _, _ in exported) == sorted(declared) != []
    assert all(version.startswith("NICAFF_") for _, _, version in exported)


def test_the_plugin_exports_its_entry_point_alone():
    assert symbols(PLAIN.plugin, "--defined-only") == {"fi_prov_ini"}


def test_the_plugin_needs_neither_hwloc_nor_another_file_of_ours():
    assert "fabric" in needed(PLAIN.plugin)
    assert not set(needed(PLAIN.plugin)) & {"hwloc", "nicaff", "smartcols", "jansson"}


@pytest.mark.parametrize("file", [PLAIN.plugin, LIBRARY], ids=lambda file: file.name)
def test_nothing_can_exit_print_to_standard_output_or_change_the_environment(file):
    used = {symbol.partition("@")[0] for symbol in symbols(file, "--undefined-only")}
    assert "getenv" in used
    if file == PLAIN.plugin:
        # The unwinder that is linked into it has assertions, so ask our own objects.
        objects = list((PLAIN.prefix.parent / "prov/.libs").glob("*.o"))
        assert objects and "abort" not in output("nm", "--undefined-only", *objects).split()
        used.discard("abort")
    assert not used & {"exit", "_exit", "abort", "__assert_fail", "stdout", "printf", "puts",
                       "__printf_chk", "putchar", "setenv", "putenv", "unsetenv"}
