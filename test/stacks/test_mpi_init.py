"""The NICs that real MPI libraries open on simulated nodes, with the site file alone."""
import pytest

from harness import load_node
from machines import A100, DUAL_PORT, H100, H100_NICS
from simulated_mpi import LIBRARIES, Mpi
from stacks import NO_PLUGIN, without_nicaff

GPUS_SOCKETS = [0, 0, 0, 0, 1, 1, 1, 1]


def only(name):
    return pytest.mark.parametrize("mpi", [name], indirect=True)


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


@only("mpich5")
@pytest.mark.parametrize("node", ["intel-max-1550-8gpu", A100, DUAL_PORT])
def test_other_nodes(mpi, node):
    facts, job = load_node(node), mpi.run(node)
    assert all(nic in right for nic, right in zip(job.opened, facts["expect"].values()))
    assert len(set(job.opened)) == facts["distinct"]


@only("openmpi5")
def test_open_mpi_no_longer_folds_the_ranks_orders_into_one_nic(mpi):
    test_other_nodes(mpi, "intel-max-1550-8gpu")


def test_a_limit_of_0_leaves_the_choice_to_mpi(mpi):
    assert mpi.run(H100, limit=0).opened == run_stock(mpi, H100).opened


@only("mpich5")
def test_mpichs_preferred_nic_is_the_one_that_it_is_on_stock(mpi):
    preferred = {"MPIR_CVAR_CH4_OFI_PREF_NIC": 3}
    assert mpi.run(H100, **preferred).opened == run_stock(mpi, H100, **preferred).opened


@only("mpich5")
def test_mpich_opens_both_nics_under_a_limit_of_2(mpi):
    job = mpi.run(DUAL_PORT, limit=2, MPIR_CVAR_CH4_OFI_MAX_NICS=-1)
    for opened, right in zip(job.opened, load_node(DUAL_PORT)["expect"].values()):
        assert len(set(opened.split("+")) & set(right)) == 2


def test_standing_aside_opens_what_stock_does_and_warns_once(mpi):
    node = "faults/two-infiniband-fabrics"
    job = mpi.run(node)
    assert job.opened == run_stock(mpi, node).opened and len(job.warnings) == 1
