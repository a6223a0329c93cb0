"""What make install leaves: the site file, the documents, and a library to build against."""
import re
import shutil
import subprocess

import pytest

from harness import NO_HWLOC, PLAIN, TEST, TOP
from machines import H100, H100_NICS

DOCS = PLAIN.prefix / "share/doc/nicaff"
TEMPLATE = (TOP / "examples/nicaff.conf").read_text()

# The one build that has the archive.
STATIC = NO_HWLOC


def output(*command, **options):
    return subprocess.check_output(command, text=True, **options)


# The site file


@pytest.fixture
def site(tmp_path):
    return tmp_path / "etc/nicaff.conf"


def make(target, site):
    output("make", "-C", PLAIN.prefix.parent, target, f"sysconfdir={site.parent}",
           "--old-file=Makefile")


def test_the_site_file_sets_nothing_as_installed():
    assert (PLAIN.prefix / "etc/nicaff.conf").exists()
    assert all(line.startswith("#") for line in TEMPLATE.splitlines() if line)


def test_every_line_of_the_site_file_works_once_uncommented(tmp_path):
    (tmp_path / "site").write_text(TEMPLATE.replace("\n#FI_", "\nFI_"))
    listing = PLAIN.fi_info(H100, site=tmp_path / "site", LOCAL_RANK=5)
    assert (listing.nics()[0], listing.warnings) == (H100_NICS[5], [])


def test_an_edited_site_file_is_neither_overwritten_nor_removed(site):
    make("install-data-local", site)
    assert site.read_text() == TEMPLATE
    site.write_text("edited\n")
    make("install-data-local", site)
    make("uninstall-hook", site)
    assert site.read_text() == "edited\n"


def test_an_unedited_site_file_is_uninstalled(site):
    make("install-data-local", site)
    make("uninstall-hook", site)
    assert not site.exists()


def test_a_link_to_an_unmounted_site_file_stays(site):
    site.parent.mkdir()
    site.symlink_to("unmounted")
    make("install-data-local", site)
    assert site.is_symlink() and not site.exists()


# The documents


def test_every_document_and_example_is_installed():
    files = [*TOP.glob("*.md"), *TOP.glob("docs/*"), *TOP.glob("examples/*")]
    assert [file for file in files if file.is_file() and file.suffix != ".include"
            and not (DOCS / file.relative_to(TOP)).exists()] == []


def test_the_installed_links_work():
    output(TEST / "check-links", DOCS)


def test_a_missing_file_or_heading_is_a_broken_link(tmp_path):
    shutil.copytree(DOCS, tmp_path / "docs")
    (tmp_path / "docs/new.md").write_text("# A b\n[1](#a-b) [2](gone.md) [3](README.md#gone)")
    done = subprocess.run([TEST / "check-links", tmp_path / "docs"], capture_output=True, text=True)
    assert (done.returncode, re.findall(r"new.md: (.*)", done.stderr)) == (
        1, ["gone.md", "README.md#gone"])


# The library


def manual_block(start):
    """The verbatim block of nicaff(3) that starts so, as a reader would paste it."""
    page = (PLAIN.prefix / "share/man/man3/nicaff.3").read_text()
    return re.search(rf"^\.nf\n({start}.*?)^\.fi", page, re.M | re.S)[1].replace("\\-", "-")


@pytest.mark.parametrize("installed, line", [(PLAIN, 0), (STATIC, 1)], ids=["shared", "static"])
def test_the_manuals_program_builds_by_the_manuals_line_and_runs(tmp_path, installed, line):
    (tmp_path / "program.c").write_text(manual_block("#include <stdio.h>"))
    command = re.split(r"\n(?=cc )", manual_block("cc "))[line]
    output("sh", "-c", command, cwd=tmp_path,
           env=installed.environment(PKG_CONFIG_PATH=installed.prefix / "lib/pkgconfig"))
    assert ("libnicaff.so" in output("readelf", "-d", tmp_path / "a.out")) == (installed is PLAIN)
    assert installed.run(H100, tmp_path / "a.out").stdout.split() == H100_NICS[:2]


def test_the_manuals_synopsis_agrees_with_the_header():
    synopsis = manual_block("#include <nicaff.h>")
    output("cc", "-fsyntax-only", "-Werror", f"-I{PLAIN.prefix}/include", "-xc", "-",
           input=f"{synopsis}int code = FI_ENODEV;")
    function = r"^\w+ (nicaff_\w+)\("
    assert sorted(re.findall(function, synopsis, re.M)) == sorted(
        re.findall(function, (PLAIN.prefix / "include/nicaff.h").read_text(), re.M))


def test_the_archive_has_the_shared_librarys_symbols_and_no_others():
    def defined(*arguments):
        symbols = output("nm", "--defined-only", *arguments)
        return set(re.findall(r"^\w+ [B-Z] (\w+)", symbols, re.M))

    libraries = STATIC.prefix / "lib"
    assert defined("-g", libraries / "libnicaff.a") == defined("-D", libraries / "libnicaff.so")
