"""The NICs that real MPI libraries open on simulated nodes, with the site file alone."""
import pytest

from harness import load_node
from machines import A100, DUAL_PORT, H100, H100_NICS, with_first_nic
from simulated_mpi import LIBRARIES, Mpi
from stacks import NO_PLUGIN, without_nicaff

GPUS_SOCKETS = [0, 0, 0, 0, 1, 1, 1, 1]

mpich_alone = pytest.mark.parametrize("mpi", ["mpich5"], indirect=True)


@pytest.fixture(scope="module", params=LIBRARIES)
def mpi(request, tmp_path_factory):
    return Mpi(request.param, tmp_path_factory.mktemp("mpi"))


def run_stock(mpi, node, **options):
    with without_nicaff():
        job = mpi.run(node, **options, **NO_PLUGIN)
        assert all(job.opened)
    return job


def test_unbound_ranks_open_their_gpus_nics_and_the_program_lists_all(mpi):
    stock, job = run_stock(mpi, H100), mpi.run(H100)
    assert stock.opened != H100_NICS
    assert (job.opened, job.warnings) == (H100_NICS, [])
    assert [nics[0] for nics in job.listed] == H100_NICS
    assert list(map(sorted, job.listed)) == list(map(sorted, stock.listed))


def test_so_do_ranks_on_their_gpus_sockets_with_a_stale_local_rank(mpi):
    assert mpi.run(H100, sockets=GPUS_SOCKETS, LOCAL_RANK=0).opened == H100_NICS


def test_a_job_without_gpus_stays_on_its_sockets_and_uses_every_nic(mpi):
    opened = mpi.run(H100, sockets=[0, 1] * 4).opened
    assert (set(opened[::2]), set(opened[1::2])) == (set(H100_NICS[:4]), set(H100_NICS[4:]))


@pytest.mark.parametrize("mpi, node", [
    ("openmpi5", "intel-max-1550-8gpu"), ("mpich5", A100), ("mpich5", DUAL_PORT)], indirect=["mpi"])
def test_ranks_open_right_nics_on_other_nodes(mpi, node):
    facts, job = load_node(node), mpi.run(node)
    assert all(nic in right for nic, right in zip(job.opened, facts["expect"].values()))
    assert len(set(job.opened)) == facts["distinct"]


def test_a_limit_of_0_leaves_the_choice_to_mpi(mpi):
    assert mpi.run(H100, limit=0).opened == run_stock(mpi, H100).opened


@mpich_alone
def test_mpichs_preferred_nic_is_the_one_that_it_is_on_stock(mpi):
    preferred = {"MPIR_CVAR_CH4_OFI_PREF_NIC": 3}
    assert mpi.run(H100, **preferred).opened == run_stock(mpi, H100, **preferred).opened


@mpich_alone
def test_mpich_opens_both_nics_under_a_limit_of_2(mpi):
    job = mpi.run(DUAL_PORT, limit=2, MPIR_CVAR_CH4_OFI_MAX_NICS=-1)
    for opened, right in zip(job.opened, load_node(DUAL_PORT)["expect"].values()):
        assert len(set(opened.split("+")) & set(right)) == 2


def test_a_job_that_stock_puts_on_the_front_end_starts_without_ipoib(mpi, derive):
    node = derive("h100-ib-without-ipoib", with_first_nic("mlx5_1"))
    # Only Open MPI 4 has a libfabric that needs an IP address.
    right = run_stock(mpi, node).opened if mpi.name == "openmpi4" else H100_NICS
    assert mpi.run(node).opened == right


def test_standing_aside_opens_what_stock_does_and_warns_once(mpi):
    node = "faults/two-infiniband-fabrics"
    job = mpi.run(node)
    assert job.opened == run_stock(mpi, node).opened and len(job.warnings) == 1
