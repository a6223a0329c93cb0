"""Which NICs each stack gets."""
import pytest

from harness import PLAIN, device_of, load_node
from machines import DGX1, DGX1_NICS, H100, H100_NICS, with_nics, with_roce_rails, without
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


def test_both_ports_of_one_device_are_used(build, derive):
    node = derive("faults/connectx3-both-ports-up", with_nics(mlx4_0={"second_port": True}))
    got = pins(node, build=build)
    assert got["NCCL_IB_HCA"][1:] == got["UCX_NET_DEVICES"] == "mlx4_0:1,mlx4_0:2"


def test_a_limit_for_mpi_does_not_halve_nccls_list(derive):
    got = pins(derive(H100, with_ports(2)), LOCAL_RANK=1, limit=1)
    assert (got["NCCL_IB_HCA"], got["UCX_NET_DEVICES"]) == (f"={first_ports(2)}", OWN)


@pytest.mark.parametrize("count", [4, 5])
def test_no_gpu_falls_off_the_end_of_nccls_32_entries(build, derive, count):
    done = build.run(derive(H100, with_ports(count)), "fi_affinity", "env", LOCAL_RANK=0)
    assert exported(done)["NCCL_IB_HCA"] == f"={first_ports(4)}"
    assert ("only 32 of the 40" in done.stderr) == (count == 5)


def test_ucx_gets_no_list_that_would_abort_it(derive):
    done = PLAIN.run(derive(H100, with_ports(8)), "fi_affinity", "env")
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


def test_infiniband_rails_that_are_apart_give_ucx_all(derive):
    got = pins(derive(H100, with_nics(mlx5_11={"subnet": "fe80000000000001"})), LOCAL_RANK=1)
    assert (got["UCX_NET_DEVICES"], got["NVSHMEM_HCA_LIST"]) == (ALL, OWN)


def test_a_storage_fabric_is_no_rail(derive):
    node = derive(H100, with_nics(mlx5_1={"subnet": "fe80000000000001"}))
    assert pins(node, LOCAL_RANK=1)["UCX_NET_DEVICES"] == OWN


@pytest.mark.parametrize("prefix, keys, variables, wanted", [
    (24, {}, {}, OWN),
    (24, {}, {"UCX_IB_ROCE_SUBNET_PREFIX_LEN": "auto"}, OWN),
    (24, {}, {"UCX_RC_MLX5_ROCE_SUBNET_PREFIX_LEN": 28}, ALL),
    (24, {}, {"rails": "isolated"}, ALL),
    (24, {}, {"NODESIM_NETWORK": "refuses"}, ALL),
    (24, {"sysctl": {"accept_local": 0}}, {}, ALL),
    (24, {"sysctl": {"accept_local": 0}}, {"device": "gpu:1"}, ALL),
    (24, {"sysctl": {"accept_local": 0}}, {"rails": "connected"}, OWN),
    (28, {}, {}, ALL),
    (28, {}, {"rails": "connected"}, ALL),
    (28, {"routed": False}, {}, ALL)], ids=str)
def test_ucx_gets_one_roce_rail_only_on_one_subnet_that_connects(derive, prefix, keys, variables,
                                                                 wanted):
    got = pins(derive(H100, with_roce_rails(prefix, **keys)), LOCAL_RANK=1, **variables)
    assert got["UCX_NET_DEVICES"] == wanted
    assert (got["NCCL_IB_HCA"], got["NVSHMEM_HCA_LIST"]) == (f"={ALL}", OWN)


@pytest.mark.parametrize("prefix, wanted", [(48, OWN), (64, ALL)])
def test_ipv6_rails_have_subnets_too(derive, prefix, wanted):
    node = derive(H100, with_nics(**{
        name: {"link": "Ethernet", "address": f"2001:db8:0:{index}::7/{prefix}"}
        for index, name in enumerate(H100_NICS)}))
    assert pins(node, LOCAL_RANK=1)["UCX_NET_DEVICES"] == wanted


def test_a_map_that_mixes_link_layers_gives_ucx_all(tmp_path):
    (tmp_path / "map").write_text("gpu:0 mlx5_0\ngpu:1 mlx5_2\n")
    got = pins(H100, "--config", tmp_path / "map", LOCAL_RANK=0)
    assert got["UCX_NET_DEVICES"] == "mlx5_0:1,mlx5_2:1"


def test_ucx_chooses_for_a_rank_that_is_bound_far_from_its_gpu():
    near, far = (pins(H100, LOCAL_RANK=rank, cpus="0") for rank in (1, 7))
    assert (near["UCX_NET_DEVICES"], far["UCX_NET_DEVICES"]) == (OWN, ALL)
    assert far["NVSHMEM_HCA_LIST"] == "mlx5_11:1"
    assert pins(H100, CUDA_VISIBLE_DEVICES=7, cpus="0")["UCX_NET_DEVICES"] == "mlx5_11:1"


def test_ucx_gets_every_ip_interface_once(build):
    done = build.run(H100, "fi_affinity", "exec", "printenv", "UCX_NET_DEVICES", LOCAL_RANK=1)
    first, *interfaces = done.stdout.strip().split(",")
    listed = [nic["netdev"] for nic in load_node(H100)["devices"] if nic["kind"] == "nic"]
    assert (first, sorted(interfaces)) == (OWN, sorted(["lo", *listed]))


@pytest.mark.parametrize("transports, wanted", [
    ("tcp,cuda_copy", None), ("sm,self", None), ("^ib", None), ("^rc,ud,dc", None),
    ("tcp,ud:aux", None), ("all", OWN), ("\\rc_mlx5,cuda", OWN), ("^tcp", OWN), ("rc,tcp", OWN),
    ("^ud", OWN), ("^rc_mlx5,ud_mlx5,dc_mlx5", OWN)])
def test_ucx_gets_no_list_without_an_rdma_transport(transports, wanted):
    got = pins(H100, LOCAL_RANK=1, UCX_TLS=transports)
    assert (got.get("UCX_NET_DEVICES"), got["NVSHMEM_HCA_LIST"]) == (wanted, OWN)


def test_ucx_gets_no_list_of_devices_that_it_cannot_drive(derive):
    got = pins(derive("faults/iwarp-only-node", with_nics(iwp59s0f0={"iwarp": True})))
    assert "UCX_NET_DEVICES" not in got and got["FI_VERBS_NIC_AFFINITY_POLICY"] == "auto"
