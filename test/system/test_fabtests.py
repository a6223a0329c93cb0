"""fi_nic_affinity_test, the standalone fabtests program."""
import re
import subprocess
from functools import cache

import pytest

from harness import NO_HWLOC, PLAIN
from machines import AUTO, DGX1, DGX1_NICS, GPU7, H100, with_nics

NOT_RUN = 61
PROGRAM = "fi_nic_affinity_test"


def counts(done):
    return tuple(map(int, re.fullmatch(r"(\d+) passed, (\d+) failed",
                                       done.stdout.splitlines()[-1]).groups()))


def test_all_cases_pass(build, libfabric):
    names = build.run("made-up-bonds", PROGRAM, "--list").stdout.split()
    done = build.run("made-up-bonds", PROGRAM, LD_LIBRARY_PATH=libfabric)
    assert counts(done) == (len(names), 0)


def test_it_passes_without_hwloc():
    assert counts(NO_HWLOC.run(DGX1, PROGRAM))[1] == 0


def test_no_case_passes_without_the_plugin(tmp_path):
    done = PLAIN.run(DGX1, PROGRAM, status=1, FI_PROVIDER_PATH=tmp_path)
    assert counts(done)[0] == 0


def test_one_case_runs_alone():
    done = PLAIN.run(DGX1, PROGRAM, "-p", "verbs;ofi_rxm", "--test", "manual")
    assert counts(done) == (1, 0)


def test_an_unknown_case_is_a_usage_error():
    assert "nope" in PLAIN.run(DGX1, PROGRAM, "--test", "nope", status=2).stderr


def test_another_provider_is_not_run():
    PLAIN.run(DGX1, PROGRAM, "-p", "tcp", status=NOT_RUN)


@pytest.mark.parametrize("provider, node", [("efa", "aws-p4d-24xl"), ("cxi", "llnl-eas-tioga")])
def test_efa_and_cxi_are_run_only_if_their_policy_is_set(provider, node):
    PLAIN.run(node, PROGRAM, "-p", provider, policy="auto", status=NOT_RUN)
    done = PLAIN.run(node, PROGRAM, "-p", provider,
                     **{f"FI_{provider.upper()}_NIC_AFFINITY_POLICY": "none"})
    assert done.stdout.endswith(" passed, 0 failed\n")


def test_a_machine_without_verbs_is_not_run(derive):
    node = derive(DGX1, lambda node: node.update(devices=node["devices"][:1]))
    PLAIN.run(node, PROGRAM, status=NOT_RUN)
    assert PLAIN.run(node, PROGRAM, "--test", "baseline", status=NOT_RUN).stdout == ""


# The auto cases

AUTO_CASES = ["auto", "auto-cpu"]

# The program asks for the parameters before the plugin has read any.
FORCE_SETTING = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>

int fi_getparams(void *params, int *count)
{
    int (*next)(void *, int *) = dlsym(RTLD_NEXT, "fi_getparams");

    putenv(getenv("FORCED"));
    return next(params, count);
}
"""


@pytest.fixture(scope="module")
def spoiled(tmp_path_factory):
    """spoiled(NODE, CASE, SETTING): a failing case's output, when the plugin alone has that."""
    library = tmp_path_factory.mktemp("force") / "force.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, "-xc", "-"], input=FORCE_SETTING,
                   text=True, check=True)
    return lambda node, case, setting: PLAIN.run(
        node, PROGRAM, "--test", case, status=1, LD_PRELOAD=library, FORCED=setting).stdout


@pytest.mark.parametrize("case", AUTO_CASES)
@pytest.mark.parametrize("node", [DGX1, H100])
def test_auto_fails_when_nothing_is_reordered(spoiled, node, case):
    PLAIN.run(node, PROGRAM, "--test", case)
    assert "nothing was reordered" in spoiled(node, case, "FI_VERBS_NIC_AFFINITY_POLICY=none")


def test_auto_fails_when_another_nic_comes_first(spoiled):
    assert "ranks first" in spoiled(H100, "auto", "FI_VERBS_AFFINITY_DEVICE=gpu:7")


@pytest.mark.parametrize("case", AUTO_CASES)
def test_auto_passes_where_the_stock_order_is_right(derive, case):
    slow = dict.fromkeys(DGX1_NICS[1:], {"gbps": 10})
    PLAIN.run(derive(DGX1, with_nics(**slow)), PROGRAM, "--test", case)


@pytest.mark.parametrize("case", ["manual", *AUTO_CASES])
def test_a_nic_without_an_address_fails_no_case(derive, case):
    PLAIN.run(derive(DGX1, with_nics(mlx5_3={"ip": False})), PROGRAM, "--test", case)


def test_an_old_libmlx5_fails_no_case():
    done = PLAIN.run("gb300-data-direct", PROGRAM, "--test", "auto", NODESIM_MLX5="lacks")
    assert "Data Direct" in done.stderr


# runfabtests.sh's calls

ANY_ORDER = ["manual_sanity", "auto_sanity"]
STOCK_ORDER = ["none_sanity", "manual_no_device", "manual_invalid_device", "manual_missing_config",
               "manual_malformed_config", "auto_no_device", "auto_invalid_device", "invalid_policy"]


@cache
def core_entries(libfabric=None):
    listing = PLAIN.fi_info(DGX1, policy="off", LD_LIBRARY_PATH=libfabric)
    return sum(provider == "verbs" for provider, _, _ in listing.entries)


def summary(nics, count=None):
    return f"{count or core_entries()}:{','.join(nics)}"


def run_case(name, expected, status):
    return PLAIN.run(DGX1, PROGRAM, "--expected", expected, "--test", name, status=status).stdout


def test_the_baseline_is_the_stock_list_whatever_is_set(build, libfabric):
    done = build.run(DGX1, PROGRAM, "--test", "baseline", LD_LIBRARY_PATH=libfabric, **AUTO)
    assert (done.stdout, done.stderr) == (f"{summary(DGX1_NICS, core_entries(libfabric))}\n", "")


@pytest.mark.parametrize("name", ANY_ORDER + STOCK_ORDER)
def test_a_case_passes_on_the_baseline_and_fails_on_another_list(name):
    run_case(name, summary(DGX1_NICS), 0)
    wrong = DGX1_NICS[:-1] if name in ANY_ORDER else DGX1_NICS[::-1]
    assert "not the expected list" in run_case(name, summary(wrong), 1)


@pytest.mark.parametrize("name", ANY_ORDER)
def test_a_case_that_reorders_takes_any_order(name):
    run_case(name, summary(DGX1_NICS[::-1]), 0)


@pytest.mark.parametrize("name", ["none_sanity", "manual_sanity"])
@pytest.mark.parametrize("nics, count", [
    (DGX1_NICS, 1), ([*DGX1_NICS, "mlx5_9"], None), ([*DGX1_NICS[:-1], "mlx5_30"], None),
], ids=["count", "extra", "prefix"])
def test_the_count_and_each_whole_name_must_match(name, nics, count):
    assert "not the expected list" in run_case(name, summary(nics, count), 1)


def test_a_named_case_checks_one_exact_order(build, tmp_path):
    order = ["mlx5_3", "mlx5_1", "mlx5_0", "mlx5_2"]
    (tmp_path / "map").write_text(f"{GPU7} {' '.join(order)}\n")
    command = [PROGRAM, "--name", "mine", "--policy", "manual", "--device", GPU7,
               "--config", tmp_path / "map", "--expected"]
    assert build.run(DGX1, *command, summary(order)).stdout.split()[:2] == ["mine", "PASS"]
    assert summary(order) in build.run(DGX1, *command, summary(DGX1_NICS), status=1).stdout


def test_a_named_case_may_leave_settings_empty_and_warn():
    PLAIN.run(DGX1, PROGRAM, "--name", "mine", "--policy", "manual", "--device", "", "--config", "",
              "--expected", summary(DGX1_NICS))


@pytest.mark.parametrize("arguments", [
    "--test none_sanity --expected mlx5_0", "--expected 1:a", "--test baseline --expected 1:a",
    "--name mine", "--name mine --test none --expected 1:a", "--test none --policy auto"])
def test_options_that_do_not_fit_are_usage_errors(arguments):
    PLAIN.run(DGX1, PROGRAM, *arguments.split(), status=2)
