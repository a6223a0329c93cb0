"""Which NICs each stack gets."""
import pytest

from harness import PLAIN, device_of, load_node
from machines import DGX1, DGX1_NICS, H100, H100_NICS, with_nics, without
from pinned import exported, pins, ports

OWN = "mlx5_3:1"  # rank 1's, on the H100
ALL = ports(H100_NICS)


def with_ports(count):
    """Each of the H100's compute cards gets so many, named as in mlx5_0, mlx5_0p1."""
    def edit(node):
        for name in H100_NICS:
            nic = device_of(node, name)
            *bridges, address = nic["path"]
            node["devices"] += [{**nic, "name": f"{name}p{port}", "netdev": f"{name}p{port}",
                                 "path": [*bridges, f"{address[:-1]}{port}"]}
                                for port in range(1, count)]
    return edit


def first_ports(count):
    return ports(name + (f"p{port}" if port else "") for name in H100_NICS for port in range(count))


def test_both_ports_of_a_card_are_used(build, derive):
    got = pins(derive(H100, with_ports(2)), build=build, LOCAL_RANK=1)
    assert got["NCCL_IB_HCA"] == f"={first_ports(2)}"
    assert (got["UCX_NET_DEVICES"], got["NVSHMEM_HCA_LIST"]) == ("mlx5_3:1,mlx5_3p1:1", OWN)


def test_a_limit_for_mpi_does_not_halve_nccls_list(derive):
    got = pins(derive(H100, with_ports(2)), LOCAL_RANK=1, limit=1)
    assert (got["NCCL_IB_HCA"], got["UCX_NET_DEVICES"]) == (f"={first_ports(2)}", OWN)


@pytest.mark.parametrize("count", [4, 5])
def test_no_gpu_falls_off_the_end_of_nccls_32_entries(build, derive, count):
    done = build.run(derive(H100, with_ports(count)), "fi_affinity", "env", LOCAL_RANK=0)
    assert exported(done)["NCCL_IB_HCA"] == f"={first_ports(4)}"
    assert ("only 32 of the 40" in done.stderr) == (count == 5)


def test_ucx_gets_no_list_that_would_abort_it(derive):
    done = PLAIN.run(derive(H100, with_ports(8)), "fi_affinity", "env", UCX_TLS="rc,tcp")
    assert "UCX_NET_DEVICES" not in exported(done) and "only 64" in done.stderr


def test_a_pod_gets_only_its_own_gpus_nics():
    node = load_node("pod-two-gpus-two-nics")
    given = [nic["name"] for nic in node["devices"]
             if nic["kind"] == "nic" and nic.get("accessible", True)]
    got = pins("pod-two-gpus-two-nics", LOCAL_RANK=0)
    assert sorted(got["NCCL_IB_HCA"][1:].split(",")) == sorted(ports(given).split(","))


def test_a_nic_of_another_pods_gpu_is_left_out(derive):
    def one_gpu_and_two_nics(node):
        node["gpu_driver"] = True
        for index, gpu in enumerate(d for d in node["devices"] if d["kind"] == "gpu"):
            gpu["accessible"] = index == 1
        for nic in (d for d in node["devices"] if d["kind"] == "nic"):
            nic["accessible"] = nic["name"] in ("mlx5_3", "mlx5_11")

    assert pins(derive(H100, one_gpu_and_two_nics))["NCCL_IB_HCA"] == f"={OWN}"


def test_without_gpus_a_rank_gets_one_nic_and_its_launcher_all(build, derive):
    node = derive(DGX1, without("gpu"))
    every = ports(sorted(DGX1_NICS))
    ranks = [pins(node, build=build, LOCAL_RANK=rank, cpus="0") for rank in (0, 1)]
    assert {got["NCCL_IB_HCA"] for got in ranks} == {f"={every}"}
    assert {got["UCX_NET_DEVICES"] for got in ranks} == {"mlx5_0:1", "mlx5_1:1"}
    assert pins(node, build=build)["UCX_NET_DEVICES"] == every


def test_per_node_gives_every_stack_the_nodes_list():
    got = pins(H100, "--per-node", LOCAL_RANK=1)
    assert got["UCX_NET_DEVICES"] == got["NVSHMEM_HCA_LIST"] == got["NCCL_IB_HCA"][1:] == ALL
    assert "NVSHMEM_ENABLE_NIC_PE_MAPPING" not in got


def test_infiniband_rails_that_are_apart_give_ucx_all(derive):
    got = pins(derive(H100, with_nics(mlx5_11={"subnet": "fe80000000000001"})), LOCAL_RANK=1)
    assert (got["UCX_NET_DEVICES"], got["NVSHMEM_HCA_LIST"]) == (ALL, OWN)


def test_a_storage_fabric_is_no_rail(derive):
    node = derive(H100, with_nics(mlx5_1={"subnet": "fe80000000000001"}))
    assert pins(node, LOCAL_RANK=1)["UCX_NET_DEVICES"] == OWN


@pytest.mark.parametrize("prefix, variables, wanted", [
    (28, {}, OWN),
    (28, {"UCX_IB_ROCE_LOCAL_SUBNET": "n"}, OWN),
    (28, {"UCX_IB_ROCE_LOCAL_SUBNET": "y"}, ALL),
    (28, {"UCX_RC_MLX5_ROCE_LOCAL_SUBNET": "Yes"}, ALL),
    (28, {"UCX_IB_ROCE_REACHABILITY_MODE": "local_subnet"}, ALL),
    (24, {"UCX_IB_ROCE_LOCAL_SUBNET": "y"}, OWN),
    (24, {"UCX_IB_ROCE_LOCAL_SUBNET": "y", "UCX_IB_ROCE_SUBNET_PREFIX_LEN": 28}, ALL)])
def test_roce_subnets_are_apart_only_if_ucx_is_told_so(derive, prefix, variables, wanted):
    node = derive(H100, with_nics(**{
        name: {"link": "Ethernet", "address": f"192.0.2.{16 * index + 1}/{prefix}"}
        for index, name in enumerate(H100_NICS)}))
    assert pins(node, LOCAL_RANK=1, **variables)["UCX_NET_DEVICES"] == wanted


@pytest.mark.parametrize("transports, rdma, tcp", [
    ("tcp,cuda_copy", None, None), ("sm,self", None, None), ("^ib", None, None),
    ("^rc,ud,dc", None, None), ("tcp,ud:aux", None, None),
    ("all", OWN, False), ("\\rc_mlx5,cuda", OWN, False), ("^tcp", OWN, False),
    ("rc,tcp", OWN, True), ("^ud", OWN, True)])
def test_ucx_keeps_the_transports_that_it_is_given(transports, rdma, tcp):
    got = pins(H100, LOCAL_RANK=1, UCX_TLS=transports)
    if rdma:
        first, *interfaces = got["UCX_NET_DEVICES"].split(",")
        assert (first, "ibp64s0" in interfaces) == (rdma, tcp)
    else:
        assert "UCX_NET_DEVICES" not in got and got["NVSHMEM_HCA_LIST"] == OWN


def test_a_map_that_mixes_link_layers_gets_a_note_on_ucx(tmp_path):
    (tmp_path / "map").write_text("gpu:0 mlx5_0\ngpu:1 mlx5_2\n")
    line = [H100, "fi_affinity", "env", "--config", tmp_path / "map"]
    alone, together = (PLAIN.run(*line, *more, LOCAL_RANK=0) for more in ([], ["--per-node"]))
    assert exported(alone)["UCX_NET_DEVICES"] == "mlx5_0:1" and "--per-node" in alone.stderr
    assert exported(together)["UCX_NET_DEVICES"] == "mlx5_0:1,mlx5_2:1"
    assert "--per-node" not in together.stderr
