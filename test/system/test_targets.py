"""PCI addresses, launchers' ranks and CPU bindings as targets."""
import pytest

from harness import PLAIN, load_node
from machines import A100, DGX1, H100, H100_NICS, with_driver, with_nics, without
from probe import firsts, lists, rankings

# Innermost first.
LAUNCHERS = ["LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK",
             "MPI_LOCALRANKID", "PALS_LOCAL_RANKID", "PMI_LOCAL_RANK", "FLUX_TASK_LOCAL_ID",
             "SLURM_LOCALID"]
DGX1_SOCKETS = [{"mlx5_0", "mlx5_1"}, {"mlx5_2", "mlx5_3"}]


def auto(build, node, cases, **variables):
    return firsts(lists(build, node, cases, policy="auto", **variables))


def test_every_spelling_of_an_address_means_the_device(build):
    spellings = ["0000:c3:00.0", "C3:00.0", "00000000:C3:00.0", "pci:0000:c3:00.0", " PCI:c3:00.0 "]
    assert auto(build, H100, [{"device": text} for text in spellings]) == ["mlx5_9"] * 5


def test_any_pci_device_may_be_the_target():
    nvme, nic, bridge = "0000:02:00.0", "0000:81:00.1", "0000:87:00.0"
    near_nvme, itself = auto(PLAIN, "asus-esc8000a-e12", [{"device": nvme}, {"device": nic}])
    assert near_nvme in ("mlx5_0", "mlx5_1") and itself == "mlx5_3"
    assert auto(PLAIN, DGX1, [{"device": bridge}]) == ["mlx5_3"]


def test_keywords_are_in_any_case_and_empty_values_are_unset():
    unset = dict.fromkeys(["config", "limit", "exclude", "topology", "speed", "NCCL_TOPO_FILE"], "")
    answers = lists(PLAIN, H100, [{"policy": "AUTO", "device": "GPU:Rank", "LOCAL_RANK": 2},
                                  {"policy": "Auto", "device": "CPU", "cpus": "56"},
                                  {"policy": "", "device": "gpu:3"}], **unset)
    assert firsts(answers) == ["mlx5_4", "mlx5_6", "mlx5_0"]


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_eight_local_ranks_get_eight_right_nics(launcher):
    nics = auto(PLAIN, A100, [{launcher: rank} for rank in range(8)], device="gpu:rank")
    assert len(set(nics)) == 8
    assert all(nic in right for nic, right in zip(nics, load_node(A100)["expect"].values()))


def test_the_innermost_launcher_wins():
    cases = [{name: rank for rank, name in enumerate(LAUNCHERS) if rank >= innermost}
             for innermost in range(8)]
    assert auto(PLAIN, H100, cases, device="gpu:rank") == H100_NICS


def test_a_rank_that_is_no_number_gives_way_to_the_next_launchers(build):
    cases = [{"LOCAL_RANK": text} for text in ("", "-1", "two", "99999999999")]
    assert auto(build, H100, cases, device="gpu:rank", SLURM_LOCALID=5) == [H100_NICS[5]] * 4


def test_the_rank_wraps_round_the_visible_gpus_and_is_zero_without_a_launcher():
    cases = [{}, {"LOCAL_RANK": 9}, {"LOCAL_RANK": 3, "CUDA_VISIBLE_DEVICES": "2,6"}]
    assert auto(PLAIN, H100, cases, device="gpu:rank") == [H100_NICS[n] for n in (0, 1, 6)]


def test_visible_devices_renumber_the_gpus():
    renumbered, sixth = auto(PLAIN, A100, [{"device": "gpu:1", "CUDA_VISIBLE_DEVICES": "2,6"},
                                           {"device": "0000:b7:00.0"}])
    assert renumbered == sixth and sixth in ("mlx5_8", "mlx5_9")


def test_one_visible_gpu_for_each_task_works_whatever_the_rank(derive):
    cases = [{"CUDA_VISIBLE_DEVICES": gpu, "SLURM_LOCALID": 7 - gpu} for gpu in range(8)]
    assert auto(PLAIN, derive(H100, with_driver()), cases, device="gpu:rank") == H100_NICS


def test_gpu_rank_means_cpu_where_no_gpu_is_visible(derive):
    cases = [{"cpus": "25", "LOCAL_RANK": rank} for rank in range(2)]
    hidden = auto(PLAIN, DGX1, cases, device="gpu:rank", CUDA_VISIBLE_DEVICES="")
    absent = auto(PLAIN, derive(DGX1, without("gpu")), cases, device="gpu:rank")
    assert set(hidden) == set(absent) == DGX1_SOCKETS[1]


@pytest.mark.parametrize("bindings", [
    ["0-9", "10-19", "20-29", "30-39"], ["0-9", "20-29", "10-19", "30-39"],
    ["0", "1", "20", "21"], ["0,40", "20,60", "1,41", "21,61"],
    ["0-19,40-59", "20-39,60-79"] * 2,
], ids=["block", "cyclic", "block-by-core", "cyclic-by-core", "cyclic-by-socket"])
def test_four_bound_ranks_get_four_nics_each_on_its_own_socket(bindings):
    cases = [{"cpus": cpus, "LOCAL_RANK": rank} for rank, cpus in enumerate(bindings)]
    nics = auto(PLAIN, DGX1, cases, device="cpu")
    assert len(set(nics)) == 4
    for nic, cpus in zip(nics, bindings):
        assert nic in DGX1_SOCKETS[int(cpus.replace("-", ",").split(",")[0]) >= 20]


def test_four_unbound_ranks_get_four_nics(build):
    assert len(set(auto(build, DGX1, [{"LOCAL_RANK": r} for r in range(4)], device="cpu"))) == 4


def test_without_a_launcher_the_bindings_spread_the_processes(build):
    nics = auto(build, DGX1, [{"cpus": f"{n}-{n + 9}"} for n in (0, 10, 20, 30)], device="cpu")
    assert [set(nics[:2]), set(nics[2:])] == DGX1_SOCKETS


def test_without_a_launcher_or_a_binding_the_process_id_breaks_the_tie():
    [ranking] = rankings(PLAIN, DGX1, [{"device": "cpu"}])
    assert "4 tied NICs by process id" in ranking.rows[0].reason


@pytest.mark.parametrize("node, storage", [(A100, {"mlx5_4", "mlx5_5", "mlx5_10", "mlx5_11"}),
                                           ("nvidia-dgx-2", {"mlx5_4", "mlx5_5"})])
def test_no_binding_gets_a_storage_nic(node, storage):
    spans = [numa["cpus"] for numa in load_node(node)["numa"]]
    cases = [{"cpus": cpus, "LOCAL_RANK": rank} for cpus in [*spans, ",".join(spans)]
             for rank in range(0, 16 // len(spans))]
    for answer in lists(PLAIN, node, cases, policy="auto", device="cpu"):
        assert set(answer.nics()[-len(storage):]) == storage


def test_without_gpus_all_ranks_keep_to_the_faster_link_layer(derive):
    def edit(node):
        without("gpu")(node)
        with_nics(mlx5_0={"link": "Ethernet"})(node)

    cases = [{"cpus": "0-19", "LOCAL_RANK": rank} for rank in range(3)]
    assert auto(PLAIN, derive(DGX1, edit), cases, device="cpu") == ["mlx5_1"] * 3
