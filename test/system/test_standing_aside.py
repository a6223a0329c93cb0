"""Where the rails are apart, every rank gets one list."""
import pytest

from harness import NODE_FILES, PLAIN, device_of, load_node
from machines import H100, H100_NICS
from probe import firsts, in_child, lists, stock_list, use_library

SITE = {"policy": "auto", "device": "gpu:rank"}
RANKS = [{"LOCAL_RANK": rank} for rank in range(8)]
TWO_FABRICS = NODE_FILES["two-infiniband-fabrics"]


def isolated(node):
    node["routed"] = False
    for rail, name in enumerate(H100_NICS):
        device_of(node, name)["address"] = f"10.{rail}.0.1/16"


def one_subnet_with(**sysctls):
    return lambda node: node.update(sysctl=sysctls)


@pytest.mark.parametrize("edit, remedy", [
    (isolated, "add a route from"),
    (one_subnet_with(accept_local=0), "accept_local=1"),
    (one_subnet_with(arp_filter=1), "arp_filter=0"),
], ids=["isolated", "accept_local", "arp_filter"])
def test_all_get_stocks_order_with_the_network_first(build, derive, libfabric, edit, remedy):
    node = derive(H100, edit)
    stock, *answers = lists(build, node, [{"policy": None, "limit": None}, *RANKS], limit=1,
                            LD_LIBRARY_PATH=libfabric, **SITE)
    network_first = sorted(stock.nics(), key=lambda nic: nic not in H100_NICS)
    for answer in answers:
        assert answer.nics() == network_first and answer.is_reordering_of(stock)
        assert answer.rows == answers[0].rows and set(answer.gbps.values()) >= {400}
    assert remedy in answers[0].warning and not any(answer.warnings for answer in answers[1:])


def test_two_infiniband_prefixes_are_apart():
    answers = lists(PLAIN, TWO_FABRICS, RANKS[:4], **SITE)
    assert {answer.nics()[0] for answer in answers} == {stock_list(PLAIN, TWO_FABRICS).nics()[0]}
    assert "different fabrics" in answers[0].warning


def test_a_kernel_that_cannot_be_asked_is_a_doubt():
    first, last = lists(PLAIN, H100, [RANKS[0], RANKS[7]], NODESIM_NETWORK="refuses", **SITE)
    assert first.rows == last.rows and "cannot be asked" in first.warning


def test_a_stale_local_rank_does_not_multiply_the_warning(derive):
    answers = lists(PLAIN, derive(H100, isolated),
                    [{"OMPI_COMM_WORLD_LOCAL_RANK": rank} for rank in range(3)],
                    LOCAL_RANK=0, **SITE)
    assert [len(answer.warnings) for answer in answers] == [1, 0, 0]


def test_the_setting_settles_it_in_silence(derive):
    assert firsts(lists(PLAIN, derive(H100, isolated), RANKS, rails="connected",
                        **SITE)) == H100_NICS
    assert set(firsts(lists(PLAIN, H100, RANKS, rails="isolated", **SITE))) == {"mlx5_0"}


def test_a_named_gpu_and_a_map_are_obeyed_but_cpu_is_not_spread(derive, tmp_path):
    (tmp_path / "map").write_text("gpu:7 mlx5_11")
    cases = [{"device": "gpu:7"}, {"policy": "manual", "config": tmp_path / "map"},
             {"device": "cpu"}]
    assert firsts(lists(PLAIN, derive(H100, isolated), cases, LOCAL_RANK=7, **SITE)) == [
        "mlx5_11", "mlx5_11", "mlx5_0"]


def test_the_librarys_lists_and_rails_are_alike_too(derive):
    steps = [step for rank in (1, 7) for step in in_child(
        {"LOCAL_RANK": rank}, "want-provider verbs", "list", "reorder", "rails 2")]
    _, order, rails, _, other_order, other_rails = use_library(PLAIN, derive(H100, isolated),
                                                               *steps)
    assert order.rows == other_order.rows and set(order.nics()[:8]) == set(H100_NICS)
    assert rails.rows == other_rails.rows and len(rails.nics()) == 2


def test_a_rank_whose_gpu_is_unknown_stays_on_the_network():
    node = NODE_FILES["a10-with-gpu-driver"]
    [answer] = lists(PLAIN, node, [{}], CUDA_VISIBLE_DEVICES="MIG-5c3d9a0e-0000", **SITE)
    assert [answer.nics()[0]] in load_node(node)["expect"].values()
    assert "only a GPU runtime can tell" in answer.warning
