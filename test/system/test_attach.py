"""The plugin attaches rightly or declines, and never guesses."""
import subprocess
from collections import defaultdict

import pytest

from harness import ASAN, PLAIN, libfabric_file, libfabric_version
from machines import AUTO, DGX1, DGX1_NICS, GPU7_RANKING, without
from probe import (ENODATA, EREMOTEIO, SOURCES, VERBS_ALONE, answers_of, call, cc, program, run,
                   stock_list)


def stand_in_fabric(folder, *defines):
    """A libfabric.so.1 with the symbol versions that the plugin was linked to."""
    versions = defaultdict(list)
    for word in subprocess.check_output(["nm", "-Du", PLAIN.plugin], text=True).split():
        if "@FABRIC" in word:
            versions[word.partition("@")[2]].append(word.partition("@")[0])
    (folder / "map").write_text("".join(f"{version} {{ {'; '.join(names)}; }};\n"
                                        for version, names in versions.items()))
    cc(folder / "libfabric.so.1", "-shared", "-fPIC", *defines, SOURCES / "standin_fabric.c",
       f"-Wl,-soname,libfabric.so.1,--version-script={folder}/map")
    return folder / "libfabric.so.1"


def ask(library, node=DGX1, **variables):
    [answer] = run(PLAIN, "dlopen-host", node, f"dlopen {library}", "list",
                   STANDIN_PLUGIN=PLAIN.plugin, **variables)
    return answer


def test_the_one_candidate_is_found_among_near_misses(tmp_path):
    answer = ask(stand_in_fabric(tmp_path), **AUTO)
    assert (answer.ret, answer.warnings) == (EREMOTEIO, [])


@pytest.mark.parametrize("define, doubt", [
    ("CANDIDATES=0", "no verbs provider"), ("CANDIDATES=2", "more than one"),
    ("API=FI_VERSION(1, 16)", "older than 1.17")])
def test_in_doubt_it_declines_and_says_why(tmp_path, define, doubt):
    answer = ask(stand_in_fabric(tmp_path, f"-D{define}"), **AUTO)
    assert answer.ret == ENODATA
    assert "not attached" in answer.warning and doubt in answer.warning


def test_it_declines_in_silence_where_no_order_was_asked_for_or_possible(derive, tmp_path):
    library = stand_in_fabric(tmp_path, "-DCANDIDATES=0")
    for answer in (ask(library), ask(library, derive(DGX1, without("nic")), **AUTO)):
        assert (answer.ret, answer.warnings) == (ENODATA, [])


def with_loadable_verbs(folder, *defines):
    """A provider directory as libfabric's --enable-verbs=dl would leave it, with the plugin."""
    cc(folder / "libverbs-fi.so", "-shared", "-fPIC", *defines, SOURCES / "standin_verbs.c",
       "-lfabric")
    (folder / PLAIN.plugin.name).symlink_to(PLAIN.plugin)
    return folder


def test_a_loadable_verbs_is_wrapped_and_opens_its_fabric(libfabric, tmp_path):
    answer, opened = call(PLAIN, DGX1, "list", "open-fabric verbs", LD_LIBRARY_PATH=libfabric,
                          FI_PROVIDER_PATH=with_loadable_verbs(tmp_path), **AUTO)
    assert (answer.domains, answer.warnings) == (GPU7_RANKING, [])
    assert {row.fabric for row in answer.rows} == {"loadable"}
    assert opened.ret == EREMOTEIO


def test_a_loadable_verbs_older_than_the_built_in_one_is_passed_over(libfabric, tmp_path):
    answer, opened = call(PLAIN, DGX1, "list", "open-fabric verbs", LD_LIBRARY_PATH=libfabric,
                          FI_PROVIDER_PATH=with_loadable_verbs(tmp_path, "-DVERSION=1"), **AUTO)
    assert (answer.first, opened.ret) == ("mlx5_3", 0)


def test_a_loadable_verbs_with_two_candidates_runs_as_before(libfabric, tmp_path):
    [answer] = call(PLAIN, DGX1, "list", LD_LIBRARY_PATH=libfabric,
                    FI_PROVIDER_PATH=with_loadable_verbs(tmp_path, "-DTWIN"), **AUTO)
    assert answer.domains == sorted(DGX1_NICS) and "more than one" in answer.warning


@pytest.mark.parametrize("path, attaches", [
    ("{ours}:{stock}", True), ("@{ours}:{stock}", True), ("{ours}:{stock}:+/nonexistent", True),
    ("{stock}:+{ours}/libverbs-affinity-fi.so", True), ("@{stock}:{ours}", False),
    ("{ours}:+{stock}/libverbs-fi.so", False)])
def test_it_follows_the_paths_preferences_or_says_why_not(libfabric, tmp_path, path, attaches):
    if {"@", "+"} & set(path) and libfabric_version(libfabric) < (2, 0):
        pytest.skip("this libfabric reads no marks in its path")
    (with_loadable_verbs(tmp_path) / PLAIN.plugin.name).unlink()
    [answer] = call(PLAIN, DGX1, "list", LD_LIBRARY_PATH=libfabric, **AUTO,
                    FI_PROVIDER_PATH=path.format(ours=PLAIN.plugin.parent, stock=tmp_path))
    assert answer.domains == (GPU7_RANKING if attaches else sorted(DGX1_NICS))
    assert attaches or "prefers the stock provider's file" in answer.warning


def test_the_list_of_a_provider_that_has_failed_is_not_touched(tmp_path):
    (with_loadable_verbs(tmp_path, "-DNEEDS_HINTS") / PLAIN.plugin.name).unlink()
    [answer] = call(ASAN, DGX1, "list", FI_PROVIDER_PATH=f"{tmp_path}:{ASAN.plugin.parent}", **AUTO)
    assert answer.domains == [nic for nic in GPU7_RANKING if nic != "mlx5_0"]


def renamed(file, folder):
    """A copy in which libfabric has another name, as a Python wheel gives it."""
    def rename(name):
        return name.replace(b"libfabric.so.1\0", b"libfabrik.so.1\0")

    copy = folder / file.name.replace("libfabric", "libfabrik")
    copy.write_bytes(rename(file.read_bytes()))
    copy.chmod(0o755)
    return copy


def test_a_program_linked_to_a_renamed_libfabric_keeps_its_whole_list(libfabric, tmp_path):
    renamed(libfabric_file(libfabric), tmp_path)
    answer, opened = answers_of(PLAIN.run(
        DGX1, renamed(program(PLAIN, "caller"), tmp_path), "list", "open-fabric verbs",
        LD_LIBRARY_PATH=":".join(filter(None, [str(tmp_path), libfabric])), **AUTO))
    assert answer.is_reordering_of(stock_list(PLAIN, DGX1, LD_LIBRARY_PATH=libfabric))
    assert (answer.first, opened.ret) == ("mlx5_3", 0)


def test_a_module_with_a_renamed_libfabric_keeps_its_list_and_is_told_why(libfabric, tmp_path):
    library = renamed(libfabric_file(libfabric), tmp_path)
    own, shared = run(PLAIN, "dlopen-host", DGX1, f"dlopen {library}", "list",
                      "dlopen libfabric.so.1", "list", LD_LIBRARY_PATH=libfabric, **AUTO,
                      **VERBS_ALONE)
    assert own.nics() == DGX1_NICS and "a libfabric of its own" in own.warning
    assert shared.first == "mlx5_3" and own.is_reordering_of(shared)
