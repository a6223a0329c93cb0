"""The job's network: the setting, NICs without an address, and Data Direct."""
import json
import re

from harness import ASAN, PLAIN, topology_of
from machines import (DATA_DIRECT, FLAT_VM, FRONT_END, H100, H100_NICS, TWO_ADDRESSES,
                      with_nics)
from probe import (call, commands, firsts, in_child, lists, own_nics, rankings, ucx_nics,
                   use_library)

# A value, and the first NICs of the H100's first and last GPU.
NETWORKS = {
    "infiniband": ["mlx5_0", "mlx5_11"],
    "Ethernet": ["mlx5_2", "mlx5_8"],
    "eth": ["mlx5_2", "mlx5_8"],
    "mlx5_1,mlx5_7": ["mlx5_1", "mlx5_7"],
    "ibp41s0f0": ["mlx5_1", "mlx5_1"],
    "127.1.0.0/16": ["mlx5_0", "mlx5_11"],
}


def test_the_setting_and_the_option_name_the_network_and_lose_nothing():
    cases = [{"network": value, "device": gpu} for value in NETWORKS for gpu in ("gpu:0", "gpu:7")]
    unset, *answers = lists(ASAN, H100, [{"device": "gpu:0"}, *cases], policy="auto")
    assert firsts(answers) == sum(NETWORKS.values(), [])
    assert all(answer.is_reordering_of(unset) for answer in answers)

    shown = commands(PLAIN, H100, [f"show --json --network {value}" for value in NETWORKS],
                     network="mlx5_4")
    assert [[own_nics(done)[gpu][0] for gpu in (0, 7)] for done in shown] == list(NETWORKS.values())


def test_a_limit_stops_at_the_end_of_a_named_network():
    settings = {"network": "ethernet", "limit": 3, "device": "gpu:3"}
    [listed] = lists(PLAIN, H100, [settings], policy="auto")
    [exported] = commands(PLAIN, H100, ["env"], **settings)
    assert listed.nics() == ucx_nics(exported) == ["mlx5_2", "mlx5_8"]


def test_a_subnet_overrules_the_default_route():
    cases = [{}, {"network": "192.0.2.0/24"}, {"network": "203.0.113.0/24, 198.51.100.0/24"}]
    answers = rankings(PLAIN, FRONT_END, cases)
    assert firsts(answers) == ["mlx5_2", "mlx5_0", "mlx5_2"]
    assert [answer.rows[1].reason.split(";")[0] for answer in answers[:2]] == [
        "dropped by the rule front-end: it alone has the default route",
        "dropped by the rule named: it is not on the network that is named"]


def test_a_mistyped_name_costs_the_others_nothing():
    [answer] = lists(PLAIN, H100, [{"network": "mlx5_l,mlx5_7"}], policy="auto", device="gpu:0")
    assert answer.nics()[0] == "mlx5_7" and 'unknown NIC "mlx5_l"' in answer.warning


def test_only_libfabrics_lists_avoid_nics_without_an_address():
    [listed] = lists(PLAIN, TWO_ADDRESSES, [{"device": "gpu:2"}], policy="auto", limit="own")
    [ranked] = rankings(PLAIN, TWO_ADDRESSES, [{"device": "gpu:2"}])
    [exported] = commands(PLAIN, TWO_ADDRESSES, ["env --device gpu:2"])
    assert listed.nics() == ["mlx5_0"] and re.search("mlx5_2.* no IPv4 address", listed.warning)
    assert ranked.own == ucx_nics(exported) and ranked.first in ("mlx5_2", "mlx5_3")


def test_where_data_direct_cannot_be_asked_for_there_is_a_warning(build):
    asked, *unasked = lists(build, DATA_DIRECT, [{"NODESIM_MLX5": how} for how in
                                                 (None, "lacks", "refuses")],
                            policy="auto", device="gpu:0")
    assert asked.first == "mlx5_1"
    for answer in unasked:
        assert "Data Direct" in answer.warning and answer.is_reordering_of(asked)
        assert set(answer.nics()[:2]) == {"mlx5_0", "mlx5_1"}


def test_libmlx5_is_not_asked_on_other_machines():
    steps = in_child({"NODESIM_MLX5": "refuses"}, "list", "is-loaded libmlx5")
    answer, loaded = call(PLAIN, H100, "start", *steps, policy="auto", device="gpu:7")
    assert (answer.first, loaded.ret) == (H100_NICS[7], 0)


def test_a_limit_and_the_rails_stay_on_the_network_and_the_library_tells_which_that_is():
    node = "gh200-ib-and-roce-bond"
    [listed] = lists(PLAIN, node, [{}], policy="auto", device="gpu:0", limit=2)
    _, rails, network, ranked = use_library(PLAIN, node, "want-provider verbs", "list", "rails 4",
                                            "rank-network", "rank")
    assert listed.nics() == rails.nics() == network.nics() == ["mlx5_2"] != ranked.nics()


def test_losing_the_networks_last_port_gets_one_warning_for_the_node(derive):
    first, other = lists(PLAIN, derive("gh200-ib-and-roce-bond", with_nics(mlx5_2={"up": False})),
                         [{"LOCAL_RANK": 0}, {"LOCAL_RANK": 1}], policy="auto", device="gpu:rank")
    assert "mlx5_2, whose ports are all down" in first.warning and other.first == "mlx5_bond_0"


def test_the_log_names_the_rule():
    log = PLAIN.run(H100, "fi_info", "-p", "verbs", policy="auto", device="gpu:0",
                    FI_LOG_LEVEL="info").stderr
    assert "mlx5_1: dropped by the rule card-per-gpu" in log


def test_a_flat_vm_takes_nccls_default_topology_file():
    script = """mount -t tmpfs none /var/run/; mkdir /var/run/nvidia-topologyd
        cp "$1" /var/run/nvidia-topologyd/virtualTopology.xml; fi_affinity capture -"""
    [file] = topology_of(FLAT_VM).values()
    assert json.loads(PLAIN.run(FLAT_VM, "sh", "-ec", script, "sh", file).stdout)["placed_by_file"]


def test_a_device_that_stocks_filter_names_exactly_stays_first():
    [answer] = lists(PLAIN, H100, [{}], policy="auto", device="gpu:7",
                     FI_VERBS_DEVICE_NAME="mlx5_1")
    assert answer.first == "mlx5_1" and "mlx5_11" in answer.nics()
