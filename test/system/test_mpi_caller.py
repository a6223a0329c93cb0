"""What MPI gets, shown with a small library that has the name of MPI's."""
import os

import pytest

from harness import PLAIN, TSAN, libfabric_version, load_node
from machines import DUAL_PORT, H100, H100_NICS, gpus_of, with_first_nic
from probe import (VERBS_ALONE, answers_of, call, firsts, in_child, library, program, run,
                   stock_list)

BY_RANK = {"policy": "auto", "device": "gpu:rank"}
RANK = "OMPI_COMM_WORLD_LOCAL_RANK"
TWO_FABRICS = "faults/two-infiniband-fabrics"

# GPUs 0 to 3 and their NICs are on the first socket.
FIRST_SOCKET, SECOND_SOCKET = "0-55", "56-111"


def as_mpi(name="libmpi.so.40"):
    return f"ask-through {library(name)}"


def mpi_lists(cases, *steps, node=H100, build=PLAIN, **options):
    """For each case, the list that MPI gets in a process of its own."""
    children = [step for case in cases for step in in_child(case, *steps, as_mpi(), "list")]
    return call(build, node, "start", *children, **{**BY_RANK, **options})


def nics(answers):
    assert not any(answer.warnings for answer in answers)
    return [answer.nics() for answer in answers]


def test_mpi_gets_one_nic_and_the_program_all(build, libfabric):
    steps = ["list", as_mpi(), "list", "ask-through"] * 3
    answers = call(build, H100, *steps, LD_LIBRARY_PATH=libfabric, **BY_RANK, **{RANK: 5})
    own, mpi = answers[:2]
    assert answers == [own, mpi] * 3
    assert own.first == H100_NICS[5]
    assert own.is_reordering_of(stock_list(PLAIN, H100, LD_LIBRARY_PATH=libfabric))
    assert mpi.rows == [row for row in own.rows if row.nic == H100_NICS[5]]
    assert {"verbs", "verbs;ofi_rxm", "verbs;ofi_rxd"} == {row.provider for row in mpi.rows}


def test_only_mpis_own_files_count():
    own = ["libmpi.so.12", "libmpi.so.40.30.4", "libmpi.so", "libmpi_abi.so.1", "libmpich.so.12",
           "libopen-pal.so.80", "mca_mtl_ofi.so", "mca_btl_ofi.so"]
    others = ["libna.so.4", "libmpi_cray.so.12", "libmpifileutils.so", "notlibmpi.so"]
    answers = call(PLAIN, H100, *(step for name in own + others for step in (as_mpi(name), "list")),
                   **BY_RANK, **{RANK: 5})
    assert [len(each) for each in nics(answers)] == [1] * len(own) + [12] * len(others)


def test_each_rank_gets_its_gpus_nic_whatever_local_rank_says(libfabric):
    launchers = [RANK, "MV2_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"] * 2
    cases = [{variable: rank, "LOCAL_RANK": 0} for rank, variable in enumerate(launchers)]
    assert nics(mpi_lists(cases, LD_LIBRARY_PATH=libfabric)) == [[nic] for nic in H100_NICS]


def test_local_rank_serves_where_no_other_launcher_gives_a_rank():
    assert nics(mpi_lists([{"LOCAL_RANK": 6}])) == [[H100_NICS[6]]]


def test_mpi_keeps_the_stock_list_where_it_must_choose(libfabric):
    cases = [{"limit": 0}, {RANK: None}, {"policy": "none"}, {"MPIR_CVAR_CH4_OFI_PREF_NIC": 3},
             {"MPICH_CH4_OFI_PREF_NIC": 0}, {"MPIR_PARAM_CH4_OFI_MAX_NICS": -1},
             {"MVP_CH4_OFI_MAX_NICS": 2}, {"MPIR_CVAR_CH4_OFI_ENABLE_MULTI_NIC_STRIPING": 1},
             {"MPIR_CVAR_CH4_OFI_ENABLE_MULTI_NIC_HASHING": -1}, {"I_MPI_MULTIRAIL": "yes"}]
    stock = stock_list(PLAIN, H100, LD_LIBRARY_PATH=libfabric)
    for case, answer in zip(cases, mpi_lists(cases, LD_LIBRARY_PATH=libfabric, **{RANK: 5})):
        assert (answer.entries, answer.warnings) == (stock.entries, []), case


def test_mpis_variables_at_their_defaults_ask_for_nothing():
    cases = [{"MPIR_CVAR_CH4_OFI_PREF_NIC": -1}, {"MPIR_CVAR_CH4_OFI_MAX_NICS": 1},
             {"MPIR_CVAR_CH4_OFI_ENABLE_MULTI_NIC_STRIPING": 0}, {"I_MPI_MULTIRAIL": "Off"},
             {"I_MPI_MULTIRAIL": ""}]
    assert nics(mpi_lists(cases, **{RANK: 5})) == [[H100_NICS[5]]] * len(cases)


def test_a_limit_that_is_set_wins(libfabric):
    plain, striping, rankless = nics(mpi_lists(
        [{}, {"MPIR_CVAR_CH4_OFI_MAX_NICS": -1}, {RANK: None}], limit=2, LD_LIBRARY_PATH=libfabric,
        **{RANK: 5}))
    assert plain == striping and (len(plain), plain[0]) == (2, H100_NICS[5])
    assert (len(rankless), rankless[0]) == (2, H100_NICS[0])


def test_a_named_device_needs_no_rank():
    assert nics(mpi_lists([{"device": "gpu:6"}])) == [[H100_NICS[6]]]


@pytest.mark.parametrize("gpus", [8, 2])
def test_ranks_that_share_a_gpu_take_its_nics_in_turn(gpus):
    expected = list(load_node(DUAL_PORT)["expect"].values())[:gpus] * 2
    taken = nics(mpi_lists([{RANK: rank} for rank in range(2 * gpus)], node=DUAL_PORT,
                           CUDA_VISIBLE_DEVICES=",".join(map(str, range(gpus)))))
    assert all(nic in right for [nic], right in zip(taken, expected))
    assert len({nic for [nic] in taken}) == 2 * gpus


def test_standing_aside_gives_every_rank_and_caller_one_whole_list(libfabric):
    cases = [{RANK: rank, "limit": limit} for rank in range(8) for limit in (None, 1)]
    answers = mpi_lists(cases, "list", node=TWO_FABRICS, LD_LIBRARY_PATH=libfabric)
    assert all(answer.entries == answers[0].entries for answer in answers)
    assert answers[0].is_reordering_of(stock_list(PLAIN, TWO_FABRICS, LD_LIBRARY_PATH=libfabric))


def test_no_caller_is_moved_to_a_network_that_ofi_rxm_cannot_open(derive, libfabric):
    node = derive("h100-ib-without-ipoib", with_first_nic("mlx5_1"))
    own, mpi = mpi_lists([{RANK: 0}], "list", node=node, LD_LIBRARY_PATH=libfabric)
    if libfabric_version(libfabric) >= (2, 3):
        assert own.first == mpi.first == "mlx5_0"
    else:
        assert own.entries == mpi.entries == stock_list(
            PLAIN, node, LD_LIBRARY_PATH=libfabric).entries
        assert "no IP address" in own.warning


class TestARankOnAnotherSocketThanItsGpu:
    ASTRAY = {RANK: 5, "cpus": FIRST_SOCKET}

    def test_stays_on_its_socket_if_it_may_use_no_gpu(self, libfabric):
        own, mpi = mpi_lists([self.ASTRAY], "list", LD_LIBRARY_PATH=libfabric)
        assert own.first == H100_NICS[5]
        assert mpi.nics() == [mpi.first] and mpi.first in H100_NICS[:4]

    @pytest.mark.parametrize("sockets", ["01" * 4, "01" * 8, "0" * 8, "000111", "000000111111"])
    def test_leaves_the_nics_of_each_socket_evenly_used(self, sockets):
        answers = mpi_lists([{RANK: rank, "cpus": [FIRST_SOCKET, SECOND_SOCKET][int(socket)]}
                             for rank, socket in enumerate(sockets)])
        for socket, its_nics in (("0", H100_NICS[:4]), ("1", H100_NICS[4:])):
            loads = [firsts(answers).count(nic) for nic in its_nics]
            assert sum(loads) == sockets.count(socket) and max(loads) - min(loads) <= 1

    def test_stays_on_its_socket_where_the_node_has_one_gpu(self, derive):
        def keep_one_gpu(node):
            spare = gpus_of(node)[1:]
            node["devices"] = [device for device in node["devices"] if device not in spare]

        near, far = mpi_lists([{RANK: 0, "cpus": FIRST_SOCKET}, {RANK: 1, "cpus": SECOND_SOCKET}],
                              node=derive(H100, keep_one_gpu), network=",".join(H100_NICS))
        assert near.nics() == [H100_NICS[0]]
        assert far.nics() == [far.first] and far.first in H100_NICS[4:]

    def test_follows_a_gpu_that_it_was_given_alone_or_by_name(self):
        cases = [{**self.ASTRAY, "CUDA_VISIBLE_DEVICES": 5}, {**self.ASTRAY, "device": "gpu:5"},
                 {RANK: 5, "cpus": "55-56"}]
        assert nics(mpi_lists(cases)) == [[H100_NICS[5]]] * 3

    @pytest.mark.parametrize("name", ["libcudart.so.12", "libamdhip64.so.6", "libze_loader.so.1"])
    def test_follows_its_gpu_if_the_program_has_a_runtime(self, name):
        # The loader lists a preloaded file among those that the program was linked to.
        linked = f"{library('libmpi.so.40')} {library(name, os.devnull)}"
        done = PLAIN.run(H100, "sh", "-c", 'LD_PRELOAD="$LD_PRELOAD $0" exec "$@"', linked,
                         program(PLAIN, "caller"), as_mpi(), "list", cpus=FIRST_SOCKET,
                         **BY_RANK, **{RANK: 5})
        assert nics(answers_of(done)) == [[H100_NICS[5]]]

    def test_a_runtime_counts_only_if_it_was_loaded_before_mpi(self):
        """As Python would load them; MPI and libfabric load runtimes for any program."""
        runtime = f"dlopen {library('libcuda.so.1', os.devnull)}"
        mpi = f"dlopen {library('libmpi.so.40')}"
        before, after = run(PLAIN, "dlopen-host", H100,
                            *in_child(self.ASTRAY, runtime, mpi, "list"),
                            *in_child(self.ASTRAY, mpi, runtime, mpi, "list"),
                            **BY_RANK, **VERBS_ALONE)
        assert before.first == H100_NICS[5] and after.first in H100_NICS[:4]


def test_a_child_that_was_forked_under_the_loaders_lock_may_ask_as_mpi():
    answers = call(PLAIN, H100, "start", as_mpi(), "hold-loaders-list", "fork", "list", "exit",
                   **BY_RANK, **{RANK: 5})
    assert nics(answers) == [[H100_NICS[5]]]


def test_threads_and_a_constructor_may_ask_as_mpi():
    steps = ["start", as_mpi(), "list-in-threads rescan"]
    assert nics(call(TSAN, H100, *steps, **BY_RANK, **{RANK: 5})) == [[H100_NICS[5]]] * 32
    steps[-1] = f"race-the-loader list {library('early.so', 'constructor.c')}"
    assert nics(call(PLAIN, H100, *steps, **BY_RANK, **{RANK: 5})) == [[H100_NICS[5]]] * 2
