"""FI_VERBS_NIC_AFFINITY_LIMIT and _EXCLUDE."""
import re

from harness import PLAIN, device_of
from machines import AUTO, DGX1, EACH_GPU, GPU7, GPU7_RANKING, H100, H100_NICS, with_nics
from probe import call, commands, firsts, lists, ucx_nics


def test_a_limit_keeps_the_best_nics_with_all_their_entries(build, libfabric):
    whole, *limited = lists(build, DGX1, [{"limit": n} for n in (0, 1, 3, 4, 1000)],
                            LD_LIBRARY_PATH=libfabric, **AUTO)
    assert whole.nics() == GPU7_RANKING
    for answer, count in zip(limited, (1, 3, 4, 4)):
        assert answer.rows == [row for row in whole.rows if row.nic in GPU7_RANKING[:count]]
        assert not answer.warnings


def test_a_far_nic_that_is_asked_for_by_name_outlives_a_limit_of_one(libfabric):
    common = {"LD_LIBRARY_PATH": libfabric, "policy": "auto", "device": "gpu:7"}
    # mlx5_1 begins the names of the target's mlx5_11 and its neighbour mlx5_10.
    for domain in ("mlx5_1", "mlx5_1-dgram"):
        limited = PLAIN.fi_info(H100, "-d", domain, limit=1, **common)
        assert limited.nics() == ["mlx5_1"]
        assert limited == PLAIN.fi_info(H100, "-d", domain, **common)


def test_a_nic_of_the_subnet_that_is_asked_for_outlives_a_limit_of_one(derive, libfabric):
    other = {"subnet": "fec0000000000001"}
    node = derive(DGX1, with_nics(mlx5_0=other, mlx5_1=other))
    text = PLAIN.run(node, "fi_info", "-p", "verbs", "-f", "IB-0xfec0000000000001", limit=1,
                     LD_LIBRARY_PATH=libfabric, **AUTO).stdout
    found = set(re.findall(r"provider: (\S+)\n +fabric: (.*)\n +domain: (\w+)", text))
    assert found == {(provider, "IB-0xfec0000000000001", "mlx5_1")
                     for provider in ("verbs", "verbs;ofi_rxm", "verbs;ofi_rxd")}


def test_a_limit_never_empties_what_stock_would_return(libfabric):
    steps = ["want-fabric no-such-fabric", "list", "want-fabric", "want-domain no-such", "list"]
    whole, limited = ([answer.ret for answer in
                       call(PLAIN, DGX1, *steps, limit=limit, LD_LIBRARY_PATH=libfabric, **AUTO)]
                      for limit in (0, 1))
    assert whole == limited


def test_a_nic_with_datagram_entries_alone_gives_way_in_every_layer(derive, libfabric):
    [answer] = lists(PLAIN, derive(DGX1, with_nics(mlx5_3={"netdev": "other0"})), [{"limit": 1}],
                     FI_VERBS_IFACE="ib", LD_LIBRARY_PATH=libfabric, **AUTO)
    assert answer.nics("verbs;ofi_rxm") == answer.nics("verbs;ofi_rxd") == ["mlx5_2"]


def test_excluded_nics_rank_last_and_stay_listed(build):
    one, two, limited = lists(build, DGX1, [
        {"exclude": "mlx5_3"}, {"exclude": "MLX5_3, ib2"}, {"exclude": "mlx5_3", "limit": 1}],
        **AUTO)
    assert one.nics() == ["mlx5_2", "mlx5_1", "mlx5_0", "mlx5_3"]
    assert set(two.nics()[2:]) == {"mlx5_2", "mlx5_3"} and two.is_reordering_of(one)
    assert limited.nics() == ["mlx5_2"]
    assert not one.warnings + two.warnings + limited.warnings


def test_an_excluded_name_is_matched_whole():
    [answer] = lists(PLAIN, H100, [{"exclude": "mlx5_1"}], policy="auto", device="gpu:7")
    assert answer.first == "mlx5_11" and answer.nics()[-1] == "mlx5_1"


def test_under_a_limit_of_two_each_nic_has_two_ranks():
    answers = lists(PLAIN, H100, EACH_GPU, policy="auto", limit=2)
    assert firsts(answers) == H100_NICS
    assert sorted(nic for answer in answers for nic in answer.nics()) == sorted(H100_NICS * 2)


def test_the_plugin_and_env_stop_at_the_end_of_a_maps_line(tmp_path):
    (tmp_path / "map").write_text(f"{GPU7} mlx5_3 mlx5_0 mlx5_1")
    kept = {"": ["mlx5_3", "mlx5_0"], "mlx5_0": ["mlx5_3", "mlx5_1"], "mlx5_0,mlx5_1": ["mlx5_3"]}
    common = {"policy": "manual", "config": tmp_path / "map", "device": GPU7, "limit": 2}
    answers = lists(PLAIN, DGX1, [{"exclude": nics} for nics in kept], **common)
    exported = commands(PLAIN, DGX1, [f"env --exclude={nics}" for nics in kept], **common)
    assert [a.nics() for a in answers] == list(map(ucx_nics, exported)) == list(kept.values())


def test_a_limit_keeps_no_excluded_nic_beside_a_usable_one():
    [answer] = lists(PLAIN, DGX1, [{"exclude": "mlx5_0,mlx5_2", "limit": 3}], **AUTO)
    assert answer.nics() == ["mlx5_3", "mlx5_1"]


def test_a_limit_leaves_alone_a_call_that_names_an_address(derive, libfabric):
    def edit(node):
        node["devices"] = [device_of(node, name) for name in ("mlx5_0", "mlx5_3")]

    whole, limited = (PLAIN.fi_info(derive(DGX1, edit), "-s", "127.1.0.2", cpus="0", policy="auto",
                                    device="cpu", limit=limit, LD_LIBRARY_PATH=libfabric)
                      for limit in (0, 1))
    assert "mlx5_3" in limited.nics("verbs;ofi_rxd") and limited == whole
