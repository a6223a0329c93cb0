"""fi_nic_affinity_test, the standalone fabtests program."""
import re
import subprocess
from functools import cache

import pytest

from harness import NO_HWLOC, PLAIN, libfabric_file, libfabric_version
from machines import AUTO, BONDS, DGX1, DGX1_NICS, GPU7, H100, with_nics, without

NOT_RUN = 61
PROGRAM = "fi_nic_affinity_test"


def counts(done):
    return tuple(map(int, re.fullmatch(r"(\d+) passed, (\d+) failed, (\d+) skipped",
                                       done.stdout.splitlines()[-1]).groups()))


def cases_that(outcome, done):
    return re.findall(rf"^(\S+) +{outcome}\b", done.stdout, re.M)


def with_one_nic(node):
    node["devices"] = [d for d in node["devices"] if d.get("name") not in DGX1_NICS[1:]]


@pytest.fixture
def site(tmp_path):
    """A site file that would spoil most cases."""
    (tmp_path / "nicaff.conf").write_text(
        "FI_VERBS_NIC_AFFINITY_POLICY=auto\nFI_VERBS_AFFINITY_DEVICE=gpu:rank\n"
        "FI_VERBS_NIC_AFFINITY_RAILS=isolated\nFI_VERBS_NIC_AFFINITY_LIMIT=1\na bad line\n")
    return tmp_path / "nicaff.conf"


def test_the_cases_pass_whatever_the_site_file_says(build, libfabric, site):
    names = build.run(BONDS, PROGRAM, "--list").stdout.split()
    done = build.run(BONDS, PROGRAM, "--require", LD_LIBRARY_PATH=libfabric, site=site)
    # This node's first NIC is its fastest, which the CPUs get anyway.
    assert {*cases_that("PASS", done), "auto-cpu"} == set(names)
    assert done.stderr == ""


def test_it_passes_without_hwloc():
    assert cases_that("SKIP", NO_HWLOC.run(DGX1, PROGRAM)) == ["bond-speed"]


def test_the_header_names_what_is_tested(libfabric):
    done = PLAIN.run(DGX1, PROGRAM, "--test", "none", LD_LIBRARY_PATH=libfabric)
    header = dict(line.split(maxsplit=1) for line in done.stdout.splitlines()[:4])
    version, _, file = header["libfabric"].partition(", ")
    assert version == "%d.%d" % libfabric_version(libfabric)
    assert libfabric_file(libfabric).samefile(file)
    assert PLAIN.plugin.samefile(header["plugin"])
    assert header["nicaff"] in (PLAIN.prefix / "lib/pkgconfig/nicaff.pc").read_text().split()


def test_a_missing_plugin_is_one_failure(build, tmp_path):
    done = build.run(DGX1, PROGRAM, status=1, FI_PROVIDER_PATH=tmp_path)
    assert (cases_that("FAIL", done), counts(done)) == (["attach"], (0, 1, 0))
    assert re.search(f"^FI_PROVIDER_PATH +{tmp_path}\nplugin +not found$", done.stdout, re.M)


def test_one_case_runs_alone():
    done = PLAIN.run(DGX1, PROGRAM, "-p", "verbs;ofi_rxm", "--test", "manual")
    assert counts(done) == (1, 0, 0)


def test_an_unknown_case_is_a_usage_error():
    assert "nope" in PLAIN.run(DGX1, PROGRAM, "--test", "nope", status=2).stderr


@pytest.mark.parametrize("provider, node", [("efa", "aws-p4d-24xl"), ("cxi", "llnl-eas-tioga")])
def test_efa_and_cxi_are_run_when_named(provider, node):
    PLAIN.run(node, PROGRAM, status=NOT_RUN)
    PLAIN.run(DGX1, PROGRAM, "-p", provider, status=NOT_RUN)
    assert "manual" in cases_that("PASS", PLAIN.run(node, PROGRAM, "-p", provider))


# What cannot be tested


@pytest.mark.parametrize("options, status", [([], NOT_RUN), (["--require"], 1)])
def test_another_provider_or_no_nic_is_not_run(derive, options, status):
    node = derive(DGX1, without("nic"))
    assert "not run" in PLAIN.run(DGX1, PROGRAM, "-p", "tcp", *options, status=status).stdout
    assert "not run" in PLAIN.run(node, PROGRAM, *options, status=status).stdout
    assert PLAIN.run(node, PROGRAM, "--test", "baseline", *options, status=status).stdout == ""


@pytest.mark.parametrize("keys, variables, cause", [
    ({"up": False}, {}, "every port is down"),
    ({"accessible": False}, {}, "/dev/infiniband"),
    ({"accessible": True}, {"FI_PROVIDER": "tcp"}, "check FI_PROVIDER"),
], ids=["down", "no-devices", "no-provider"])
def test_nics_that_verbs_does_not_list_are_a_failure(build, derive, keys, variables, cause):
    node = derive(DGX1, with_nics(**dict.fromkeys(DGX1_NICS, keys)))
    assert cause in build.run(node, PROGRAM, status=1, **variables).stdout
    done = build.run(node, PROGRAM, "--test", "baseline", status=1, **variables)
    assert cause in done.stderr and done.stdout == ""


def test_with_one_nic_the_cases_that_reorder_are_skipped(derive):
    done = PLAIN.run(derive(DGX1, with_one_nic), PROGRAM, "--require")
    skipped = cases_that("SKIP", done)
    assert skipped == ["manual", "manual-untidy-map", "auto", "auto-cpu", "limit", "bond-speed",
                       "bad-map-line", "bad-limit", "bad-exclude", "bad-topology"]
    assert counts(done) == (len(cases_that("PASS", done)), 0, len(skipped))


def test_a_required_case_may_not_be_skipped():
    assert counts(PLAIN.run(DGX1, PROGRAM, "--test", "bond-speed")) == (0, 0, 1)
    PLAIN.run(DGX1, PROGRAM, "--test", "bond-speed", "--require", status=1)


# The auto cases, and the bonds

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
def test_auto_is_skipped_where_the_stock_order_is_right(derive, case):
    slow = dict.fromkeys(DGX1_NICS[1:], {"gbps": 10})
    assert counts(PLAIN.run(derive(DGX1, with_nics(**slow)), PROGRAM, "--test", case)) == (0, 0, 1)


@pytest.mark.parametrize("case", ["manual", *AUTO_CASES])
@pytest.mark.parametrize("nic", ["mlx5_0", "mlx5_3"])
@pytest.mark.parametrize("keys", [{"ip": False}, {"address": "2001:db8::1/64"}, {"up": False}],
                         ids=["no-address", "ipv6", "down"])
def test_one_unlike_nic_fails_no_case(derive, case, nic, keys):
    PLAIN.run(derive(DGX1, with_nics(**{nic: keys})), PROGRAM, "--test", case)


def test_rails_that_do_not_connect_fail_no_case(derive):
    node = derive(DGX1, with_nics(mlx5_3={"subnet": "fec0000000000001"}))
    assert counts(PLAIN.run(node, PROGRAM, "--test", "auto-cpu")) == (1, 0, 0)


def test_an_old_libmlx5_fails_no_case():
    done = PLAIN.run("gb300-data-direct", PROGRAM, "--test", "auto", NODESIM_MLX5="lacks")
    assert "Data Direct" in done.stderr


@pytest.mark.parametrize("nic, gbps", [("mlx5_bond_0", 800), ("mlx5_bond_3", 200)])
def test_a_bond_with_one_members_speed_fails(spoiled, nic, gbps):
    assert (f"{nic} has {gbps * 500} Mb/s, and its bond {gbps * 1000}"
            in spoiled(BONDS, "bond-speed", f"FI_VERBS_NIC_SPEED={nic}={gbps // 2}"))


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


def run_case(name, expected, status, node=DGX1, **variables):
    return PLAIN.run(node, PROGRAM, "--expected", expected, "--test", name, status=status,
                     **variables).stdout


def test_the_baseline_is_the_stock_list_whatever_is_set(build, libfabric, site):
    done = build.run(DGX1, PROGRAM, "--test", "baseline", LD_LIBRARY_PATH=libfabric, site=site,
                     **AUTO)
    assert (done.stdout, done.stderr) == (f"{summary(DGX1_NICS, core_entries(libfabric))}\n", "")


@pytest.mark.parametrize("name", ANY_ORDER + STOCK_ORDER)
def test_a_case_passes_on_the_baseline_and_fails_on_another_list(name, site):
    assert " PASS" in run_case(name, summary(DGX1_NICS), 0, site=site)
    wrong = DGX1_NICS[:-1] if name in ANY_ORDER else DGX1_NICS[::-1]
    assert "not the expected list" in run_case(name, summary(wrong), 1)


@pytest.mark.parametrize("name", ANY_ORDER)
def test_a_case_that_reorders_takes_any_order(name):
    run_case(name, summary(DGX1_NICS[::-1]), 0)


@pytest.mark.parametrize("name", ANY_ORDER)
def test_a_skipped_case_has_status_0(derive, name):
    node = derive(DGX1, with_one_nic)
    baseline = PLAIN.run(node, PROGRAM, "--test", "baseline").stdout.strip()
    assert " SKIP" in run_case(name, baseline, 0, node)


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
    assert cases_that("PASS", build.run(DGX1, *command, summary(order))) == ["mine"]
    assert summary(order) in build.run(DGX1, *command, summary(DGX1_NICS), status=1).stdout


def test_a_named_case_may_leave_settings_empty_and_warn():
    PLAIN.run(DGX1, PROGRAM, "--name", "mine", "--policy", "manual", "--device", "", "--config", "",
              "--expected", summary(DGX1_NICS))


@pytest.mark.parametrize("arguments", [
    "--test none_sanity --expected mlx5_0", "--expected 1:a", "--test baseline --expected 1:a",
    "--name mine", "--name mine --test none --expected 1:a", "--test none --policy auto"])
def test_options_that_do_not_fit_are_usage_errors(arguments):
    PLAIN.run(DGX1, PROGRAM, *arguments.split(), status=2)
