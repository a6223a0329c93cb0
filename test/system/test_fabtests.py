"""fi_nic_affinity_test, the standalone fabtests program."""
import re

from harness import NO_HWLOC, PLAIN

NOT_RUN = 61


def counts(done):
    return tuple(map(int, re.fullmatch(r"(\d+) passed, (\d+) failed",
                                       done.stdout.splitlines()[-1]).groups()))


def test_all_cases_pass(build, libfabric):
    names = build.run("made-up-bonds", "fi_nic_affinity_test", "--list").stdout.split()
    done = build.run("made-up-bonds", "fi_nic_affinity_test", LD_LIBRARY_PATH=libfabric)
    assert counts(done) == (len(names), 0)


def test_it_passes_without_hwloc():
    assert counts(NO_HWLOC.run("nvidia-dgx-1", "fi_nic_affinity_test"))[1] == 0


def test_no_case_passes_without_the_plugin(tmp_path):
    done = PLAIN.run("nvidia-dgx-1", "fi_nic_affinity_test", status=1, FI_PROVIDER_PATH=tmp_path)
    assert counts(done)[0] == 0


def test_one_case_runs_alone():
    done = PLAIN.run("nvidia-dgx-1", "fi_nic_affinity_test", "-p", "verbs;ofi_rxm",
                     "--test", "manual")
    assert counts(done) == (1, 0)


def test_an_unknown_case_is_a_usage_error():
    assert "nope" in PLAIN.run("nvidia-dgx-1", "fi_nic_affinity_test", "--test", "nope",
                               status=2).stderr


def test_another_provider_is_not_run():
    PLAIN.run("nvidia-dgx-1", "fi_nic_affinity_test", "-p", "tcp", status=NOT_RUN)


def test_a_machine_without_verbs_is_not_run(derive):
    node = derive("nvidia-dgx-1", lambda node: node.update(devices=node["devices"][:1]))
    PLAIN.run(node, "fi_nic_affinity_test", status=NOT_RUN)
