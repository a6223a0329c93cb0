"""Living in other people's processes."""
import os
import re
import resource
import shutil
import signal

import pytest

from harness import PLAIN, SANITIZER_EXIT, TSAN, topology_of
from machines import (A100, AUTO, DGX1, DGX1_NICS, FLAT_VM, GPU7, GPU7_RANKING, H100, H100_NICS,
                      with_driver)
from probe import (EMFILE, STOCK, VERBS_ALONE, answers_of, call, firsts, in_child, library, lists,
                   program, run, stock_list, use_library)

each_product = pytest.mark.parametrize(
    "name, before, step", [("caller", "start", "list"), ("library", "open", "rank")],
    ids=["plugin", "library"])


def test_eight_threads_get_one_list_without_a_race(derive):
    answers = call(TSAN, derive(DGX1, with_driver()), "list-in-threads rescan", policy="auto",
                   device="gpu:7", limit=3, speed="mlx5_3=200")
    assert len(answers) == 32 and answers[0].nics() == GPU7_RANKING[:3]
    assert all(answer == answers[0] for answer in answers)


@pytest.mark.parametrize("settings", [STOCK, {"policy": "auto", "device": "gpu:rank"}],
                         ids=["stock", "auto"])
def test_the_first_call_fits_the_least_stack(settings):
    [answer] = call(PLAIN, H100, "on-least-stack list", LD_BIND_NOW=1, **settings)
    assert answer.first == "mlx5_0"


def test_eight_threads_give_one_warning():
    answers = call(TSAN, DGX1, "list-in-threads", policy="auto", device="gpu:8")
    assert sum(len(answer.warnings) for answer in answers) == 1


def test_a_forked_child_gets_its_parents_list(build, libfabric):
    first, *later = call(build, DGX1, "list", "fork", "list", "list rescan", "exit", "list",
                         LD_LIBRARY_PATH=libfabric, **AUTO)
    assert first.first == "mlx5_3" and later == [first] * 3


@each_product
def test_a_forked_worker_gets_the_nic_of_its_own_rank(name, before, step):
    workers = [word for rank in (5, 2) for word in in_child({"LOCAL_RANK": rank}, step)]
    answers = run(PLAIN, name, H100, before, step, *workers, step, policy="auto", device="gpu:rank")
    assert firsts(answers) == [H100_NICS[gpu] for gpu in (0, 5, 2, 0)]


@each_product
def test_a_child_forked_during_another_threads_call_decides_afresh(tmp_path, name, before, step):
    (tmp_path / "map").write_text(f"{GPU7} mlx5_2")
    child, parent = run(PLAIN, name, DGX1, before, f"stall {step} {GPU7} mlx5_1",
                        *in_child({"config": tmp_path / "map"}, step), "resume", policy="manual",
                        device=f"pci:{GPU7}")
    assert (child.first, parent.first) == ("mlx5_2", "mlx5_1")


def test_a_signal_handler_may_exit_while_its_thread_is_in_the_plugin(libfabric):
    call(PLAIN, DGX1, "start", f"stall list {GPU7} mlx5_1", "terminate-stalled", policy="manual",
         device=f"pci:{GPU7}", LD_LIBRARY_PATH=libfabric, status=128 + signal.SIGTERM)


@pytest.mark.parametrize("hints, how", [("want-domain", "linger"), ("want-domain", "join"),
                                        ("want-domain mlx5_1", "linger")])
def test_another_thread_may_exit_during_the_first_call(libfabric, hints, how):
    """Hints that thin the list make the plugin ask the stock provider again."""
    assert call(PLAIN, DGX1, "start", hints, f"stall list {GPU7} mlx5_1", f"resume-at-exit {how}",
                policy="manual", device=f"pci:{GPU7}", LD_LIBRARY_PATH=libfabric) == []


def test_an_exit_that_waits_for_the_call_in_another_way_does_not_hang():
    """The thread returns into a libfabric that is gone."""
    call(PLAIN, DGX1, "start", f"stall list {GPU7} mlx5_1", "resume-at-exit poll", policy="manual",
         device=f"pci:{GPU7}", status=-signal.SIGSEGV)


def test_a_signal_handler_may_exit_while_malloc_has_locked_the_plugins_memory():
    """A second thread makes the plan, and the main one all else that is freed at exit."""
    call(PLAIN, DGX1, "want-domain none", "list", "want-domain", f"stall list {GPU7} mlx5_1",
         "resume", "list", "terminate-in-malloc", policy="manual", device=f"pci:{GPU7}",
         status=128 + signal.SIGTERM)


@each_product
def test_a_constructor_may_call_while_another_thread_makes_the_first_call(name, before, step):
    early = library("early.so", "constructor.c")
    answers = run(PLAIN, name, DGX1, before, f"race-the-loader {step} {early}", **AUTO)
    assert firsts(answers) == ["mlx5_3"] * 2


@pytest.mark.parametrize("tree", ["hwloc", "sysfs"])
def test_a_call_without_file_descriptors_warns_and_the_next_is_right(derive, tree):
    steps = [step for spare in range(4) for step in in_child(
        {}, f"spare-files {spare}", "list", "spare-files", "list")]
    # Verbs reads its NICs once, in a call that the plugin does not see the end of.
    _, *answers, right = call(PLAIN, derive(A100, with_driver()), "want-domain none", "list",
                              "want-domain", *steps, "list", policy="auto", device="gpu:0",
                              tree=tree)
    assert right.first == "mlx5_1" and answers[0] != right
    for short, later in zip(answers[::2], answers[1::2]):
        assert short == right or "out of file descriptors" in short.warning
        assert short.is_reordering_of(right) and later == right


def test_the_library_without_file_descriptors_fails_and_the_next_call_is_right(build):
    none, two, right = use_library(build, A100, "spare-files 0", "rank", "spare-files",
                                   "spare-files 2", "rank", "spare-files", "open", "rank")
    assert none.ret == EMFILE and "out of file descriptors" in none.warning
    assert right.first == "mlx5_1" and two == right


@each_product
def test_a_warning_into_a_pipe_with_no_reader_kills_nobody(name, before, step):
    answer, held = run(PLAIN, name, DGX1, before, "break-stderr", step, "count-held-signals",
                       exclude="mlx5_9", verbose=1, **AUTO)
    assert (answer.first, held.ret) == ("mlx5_3", 0)

    # The host's own writes are still the host's affair.
    run(PLAIN, name, DGX1, before, "break-stderr", step, "complain oh", exclude="mlx5_9", **AUTO,
        status=-signal.SIGPIPE)


@pytest.mark.parametrize("name, start, step, how, late", [
    *(("caller", "start", "list", how, False) for how in ("written", "cloexec", "fclose")),
    ("caller", "start", "list", "empty", True), ("library", "open", "rank", "empty", False)])
def test_a_warning_stays_out_of_a_file_that_the_host_opened_as_descriptor_2(
        tmp_path, name, start, step, how, late):
    steps = [f"reuse-stderr {how} {tmp_path}/data", start]
    [answer] = run(PLAIN, name, DGX1, *(steps[::-1] if late else steps), step, exclude="mlx5_9",
                   verbose=1, **AUTO)
    assert answer.first == "mlx5_3"
    assert (tmp_path / "data").read_text() == ("data" if how == "written" else "")


@pytest.mark.parametrize("script", [
    '"$0" list 2>"$1"', '"$0" "complain oh" list 2>"$1"', '"$0" list 2>>"$1"',
    '(exec >"$1" 2>&1; echo oh; exec "$0" list)', 'exec 2>"$1"; echo oh >&2; "$0" list; true'])
def test_a_warning_reaches_standard_error_in_a_file(tmp_path, script):
    PLAIN.run(DGX1, "sh", "-c", script, program(PLAIN, "caller"), tmp_path / "log",
              exclude="mlx5_9", **AUTO)
    assert "mlx5_9" in (tmp_path / "log").read_text()


def test_a_host_that_locks_its_future_memory_locks_as_much_as_on_stock():
    if resource.getrlimit(resource.RLIMIT_MEMLOCK)[0] != resource.RLIM_INFINITY and os.geteuid():
        pytest.skip("this user may lock too little memory")
    (answer, ours), (_, stock) = (call(PLAIN, DGX1, "fork", "lock-future-memory", "list",
                                       "peak-memory", "exit", **AUTO, **variables)
                                  for variables in ({}, STOCK))
    assert answer.first == "mlx5_3" and ours.ret <= stock.ret + 2


def test_a_map_in_a_pipe_whose_writer_falls_idle_gets_a_message_with_the_limit():
    [answer] = call(PLAIN, DGX1, "start", f"stall list {GPU7} mlx5_1", "resume idle",
                    policy="manual", device=f"pci:{GPU7}")
    assert answer.nics() == DGX1_NICS and "limit of 5 seconds" in answer.warning


def test_a_setgid_program_ignores_its_callers_environment(tmp_path):
    (tmp_path / "secret").write_text(f"{GPU7} swordfish\n")
    setgid = shutil.copy(program(PLAIN, "library"), tmp_path)
    try:
        os.chown(setgid, -1, os.getgid() + 1)
    except OSError:
        pytest.skip("only root can give a file to another group")
    os.chmod(setgid, 0o2750)

    (_, ordinary), (secure, guarded) = (answers_of(PLAIN.run(
        DGX1, file, "is-secure", "open", f"rank {GPU7}", policy="manual", exclude="mlx5_3",
        config=tmp_path / "secret", NCCL_TOPO_FILE=tmp_path / "secret"))
        for file in (program(PLAIN, "library"), setgid))
    if not secure.ret:
        pytest.skip("the temporary folder ignores the setgid bit")
    assert "swordfish" in str(ordinary.warnings)
    assert guarded.first == "mlx5_3"


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can take another real user ID")
def test_a_setuid_program_ignores_the_site_file_that_its_caller_names(tmp_path):
    (tmp_path / "site").write_text("FI_VERBS_NIC_AFFINITY_EXCLUDE=mlx5_3\nswordfish=1\n")
    # The program starts as one that root owns and another user has run.
    (_, ordinary), (secure, guarded) = (answers_of(PLAIN.run(
        DGX1, "setpriv", f"--ruid={user}", program(PLAIN, "library"), "is-secure", "open",
        f"rank {GPU7}", site=tmp_path / "site")) for user in (0, 65534))
    assert ordinary.rows[0].nic != "mlx5_3" and "swordfish" in ordinary.warning
    assert secure.ret and guarded.first == "mlx5_3"


@pytest.mark.parametrize("policy, nics", [("auto", GPU7_RANKING), ("off", DGX1_NICS)])
def test_libfabric_may_be_opened_locally_closed_and_opened_again(libfabric, policy, nics):
    steps = ["dlopen libfabric.so.1", "list", "dlclose"] * 2
    first, second = run(PLAIN, "dlopen-host", DGX1, *steps, LD_LIBRARY_PATH=libfabric,
                        **{**AUTO, "policy": policy}, **VERBS_ALONE)
    assert (first.nics(), first.warnings) == (nics, [])
    assert second == first


@pytest.mark.parametrize("second", ["same-file", "copy"])
def test_the_plugin_may_be_on_the_path_twice(build, libfabric, tmp_path, second):
    shutil.copy(build.plugin, tmp_path)
    path = f"{build.plugin.parent}:{tmp_path if second == 'copy' else build.plugin.parent}"
    answer, opened, hidden = call(build, DGX1, "list", "open-fabric verbs", "list hidden",
                                  FI_PROVIDER_PATH=path, limit="one", LD_LIBRARY_PATH=libfabric,
                                  **AUTO)
    assert answer.nics() == GPU7_RANKING and "LIMIT" in answer.warning
    assert answer.is_reordering_of(stock_list(PLAIN, DGX1, LD_LIBRARY_PATH=libfabric))
    assert opened.ret == 0 and hidden.is_reordering_of(answer)


@pytest.mark.parametrize("providers, has_verbs", [
    ("verbs", True), ("verbs;ofi_rxm", True), ("^ofi_rxd", True), ("^verbs", False),
    ("shm", False)])
def test_provider_filters_pass_what_they_would_in_stock(libfabric, providers, has_verbs):
    common = {"FI_PROVIDER": providers, "LD_LIBRARY_PATH": libfabric}
    [ours], stock = call(PLAIN, DGX1, "list", **common, **AUTO), stock_list(PLAIN, DGX1, **common)
    assert (ours.ret, ours.warnings) == (stock.ret, [])
    assert sorted(ours.entries) == sorted(stock.entries)
    assert ours.nics() == (GPU7_RANKING if has_verbs else [])


def test_a_host_keeps_its_own_hwloc_topology_and_gets_whole_ones_later(build):
    counts = ["hwloc-count core", "hwloc-count pcidev"]
    cores, devices, answer, *later = run(
        build, "hwloc-host", DGX1, "hwloc-load", *counts, "list", *counts, "hwloc-destroy",
        "hwloc-load", *counts, "hwloc-destroy", **AUTO)
    assert answer.first == "mlx5_3"
    assert (cores.ret, devices.ret) == (80, 12) and later == [cores, devices] * 2


def loads_hwloc(*command, **variables):
    done = PLAIN.run(DGX1, *command, HWLOC_COMPONENTS_VERBOSE=1, **{**AUTO, **variables})
    return "Final list of enabled" in done.stderr


@pytest.mark.parametrize("command", [["fi_info", "-p", "verbs"], ["fi_affinity", "show"]],
                         ids=lambda command: command[0])
def test_the_tools_take_the_tree_from_hwloc_by_default(command):
    assert loads_hwloc(*command) and not loads_hwloc(*command, tree="sysfs")


@each_product
def test_hwloc_stays_out_of_a_process_that_has_had_a_second_thread(name, before, step):
    host, thread = [program(PLAIN, name), before], "in-thread env A=1"
    assert loads_hwloc(*host, step)
    assert not loads_hwloc(*host, thread, "fork", step, "exit", step)
    assert loads_hwloc(*host, thread, step, tree="hwloc")


def test_a_host_may_fork_and_use_hwloc_while_a_thread_makes_the_first_call():
    answers = run(PLAIN, "hwloc-host", DGX1, "start", *["fork", "race-hwloc list", "exit"] * 10,
                  **AUTO)
    assert firsts(answers) == ["mlx5_3"] * 10


def test_no_hwloc_back_end_that_starts_a_gpu_runtime_or_rebinds_the_thread_is_enabled():
    [answer] = call(PLAIN, DGX1, "env HWLOC_COMPONENTS", "list", HWLOC_COMPONENTS_VERBOSE=1, **AUTO)
    [enabled] = [line for line in answer.warnings if "Final list of enabled" in line]
    assert set(re.findall(r"(\w+)\(0x", enabled)) == {"linux", "no_os"}


def test_variables_that_steer_hwloc_change_nothing(build, tmp_path):
    # hwloc 2 crashes on an object without complete_cpuset.
    (tmp_path / "site.xml").write_text(
        '<topology version="2.0"><object type="Machine" os_index="0" cpuset="0x1" nodeset="0x1">'
        '<object type="NUMANode" os_index="0" cpuset="0x1" nodeset="0x1"/>'
        '<object type="PU" os_index="0" cpuset="0x1" nodeset="0x1"/></object></topology>')
    cases = [{"HWLOC_XMLFILE": tmp_path / "site.xml"}, {"HWLOC_XMLFILE": "/dev/null"},
             {"HWLOC_SYNTHETIC": "pu:2"}, {"HWLOC_FSROOT": tmp_path},
             {"HWLOC_COMPONENTS": "-x86,-linux:pci"}, {"HWLOC_COMPONENTS": "no_os,stop"}]
    # HWLOC_COMPONENTS, which the simulator sets, would overrule the others.
    answers = lists(build, DGX1, [{"HWLOC_COMPONENTS": None, **case} for case in cases], **AUTO)
    for case, answer in zip(cases, answers):
        assert (answer.nics(), answer.warnings) == (GPU7_RANKING, []), case


@pytest.mark.parametrize("policy", ["auto", "manual"])
def test_valgrind_finds_no_error_and_no_block_of_ours_at_exit(derive, tmp_path, policy):
    (tmp_path / "map").write_text("gpu:2 mlx5_ib2")
    log = tmp_path / "valgrind"
    done = PLAIN.run(
        derive(FLAT_VM, with_driver()), "valgrind", f"--error-exitcode={SANITIZER_EXIT}",
        f"--log-file={log}", "--leak-check=full", "--show-leak-kinds=all", "--keep-debuginfo=yes",
        "--num-callers=40", "--read-inline-info=no", program(PLAIN, "caller"), "list",
        "list rescan", policy=policy, device="gpu:2", config=tmp_path / "map", limit=2,
        **topology_of(FLAT_VM), **VERBS_ALONE)
    assert firsts(answers_of(done)) == ["mlx5_ib2"] * 2

    # The loader keeps its own records of the libraries that hwloc opened.
    records = log.read_text().split("in loss record")
    assert "ERROR SUMMARY: 0 errors" in records[-1]
    assert [text for text in records if "affinity_" in text and "dlopen" not in text] == []
