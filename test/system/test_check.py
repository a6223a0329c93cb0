"""fi_affinity check: each finding of the node, and what must not be one."""
import json

import pytest

from fleet import H100_GPUS, verdict
from harness import ASAN, NODE_FILES, PLAIN, SETTINGS, device_of, settings_for, topology_of
from machines import A100, H100, H100_NICS, with_nics

ROCE = "h100-roce-with-ib-storage"


def run(node, *options, build=PLAIN, after=None, **variables):
    """after is a shell command that first changes the node."""
    change = ["sh", "-c", f'{after} && exec "$@"', "sh"] if after else []
    return build.run(NODE_FILES.get(node, node), *change, "fi_affinity", "check", "--json",
                     "--ignore", "no-policy", *options, writable=bool(after), status=None,
                     **variables)


def check(node, *options, **variables):
    return verdict(run(node, *options, **variables))


def remedy(kind, node, **variables):
    result = json.loads(run(node, **variables).stdout)
    return next(each["remedy"] for each in result["findings"] + result["notes"]
                if each["id"] == kind)


def findings(node, build=PLAIN, **variables):
    return check(node, build=build, **variables).faults


def assert_only(found, kind, *words):
    assert {found_kind for found_kind, _ in found} == {kind}
    assert all(word in found[0][1] for word in words)


def changed(*names, **facts):
    return lambda node: [device_of(node, name).update(facts) for name in names]


# Every other node file is sound.  Each has its one kind of fault, and the NICs to be named.
FAULTY = {
    "dgx-a100-switch-without-nics": ("nearest-nic-down", "mlx5_0 mlx5_1"),
    "gh200-card-trained-x4": ("pcie-link-degraded", "mlx5_2"),
    "h100-five-links-halved": ("slow-nic", "mlx5_0 mlx5_3 mlx5_4 mlx5_5 mlx5_6"),
    "h100-half-the-nics-uncabled": ("nearest-nic-down", "mlx5_0 mlx5_2 mlx5_8 mlx5_12"),
    "made-up-bonds": ("bond-member-down", "mlx5_bond_1"),
    "one-hdr-live-one-disabled": ("nearest-nic-down", "mlx5_1"),
    "spark-old-firmware-x2": ("pcie-link-degraded", "roceP2p1s0f0"),
    "spark-second-half-no-address": ("no-ip-address", "roceP2p1s0f0"),
    "v100-ib-nic-lost-roce-spare": ("nearest-nic-down", "mlx5_1"),
}


@pytest.mark.parametrize("name", NODE_FILES)
def test_only_a_faulty_node_file_gets_status_1(name):
    kind, nics = FAULTY.get(name, ("", ""))
    found = findings(name, policy="auto", device="gpu:rank", **topology_of(NODE_FILES[name]))
    assert len(found) == len(nics.split()), found
    assert all(each == kind and nic in problem for (each, problem), nic in zip(found, nics.split()))


def test_a_healthy_node_exits_0(build):
    text = build.run(H100, "fi_affinity", "check", policy="auto", device="gpu:rank").stdout
    assert text.splitlines()[3:] == ["healthy: no faults"]


def test_a_dead_bond_member_is_named(build):
    lines = build.run("made-up-bonds", "fi_affinity", "check", status=1).stdout.splitlines()
    assert lines[1] == "fault: bond-member-down: eth3, a member of bond1 (mlx5_bond_1), is down"
    assert lines[2].startswith("  remedy: ") and lines[-1] == "1 fault"


def test_a_bond_that_no_job_uses_is_a_note():
    node = "management-bond-one-cable"
    assert_only(check(node).notes, "bond-member-down", "eth1")
    assert_only(findings(node, network="mlx5_bond_0"), "bond-member-down", "eth1")


def test_a_bond_that_is_slower_than_its_members():
    found = findings("hgx-h20-4-roce-bonds", after="echo 200000 >/sys/class/net/bond1/speed")
    assert_only(found, "slow-bond", "bond1", "200 Gb/s", "400")


def test_a_missing_plugin_is_a_fault_only_where_a_policy_is_set(tmp_path):
    variables = {"policy": "auto", "FI_PROVIDER_PATH": tmp_path}
    assert_only(findings(A100, **variables), "plugin-not-loaded")
    folder = remedy("plugin-not-loaded", A100, **variables).split("(")[1].split(")")[0]
    assert check(A100, policy="auto", FI_PROVIDER_PATH=folder) == ([], [])

    found = check(A100, FI_PROVIDER_PATH=tmp_path)
    assert found.faults == []
    assert_only(found.notes, "plugin-not-loaded")
    assert check(A100, policy="off") == ([], [])


def test_a_pod_without_device_files_hears_of_that_alone(derive):
    node = derive(H100, changed("mlx5_0", accessible=True))
    found = check(node, after="rm -r /dev/infiniband", policy="auto")
    assert found.notes == []
    assert_only(found.faults, "no-device-files", "/dev/infiniband")
    assert check(node, policy="auto") == ([], [])


def test_gpus_whose_only_open_nic_is_for_storage(derive):
    node = derive(H100, changed(*H100_NICS, "mlx5_2", "mlx5_7", "mlx5_8", accessible=False))
    assert_only(findings(node), "network-withheld", "mlx5_0", "gets mlx5_1")
    assert findings(node, network="mlx5_1") == []


def test_a_network_whose_last_port_is_down_is_a_note(derive):
    node = derive("gh200-ib-and-roce-bond", changed("mlx5_2", up=False))
    found = check(node)
    assert found.faults == [] and "mlx5_2" in dict(found.notes)["network-down"]
    assert check(node, network="ethernet") == ([], [])


def test_a_card_that_has_left_the_bus_leaves_two_gpus_sharing(derive):
    found = check(derive(H100, lambda node: node["devices"].remove(device_of(node, "mlx5_4"))))
    assert found.faults == [] and H100_GPUS[2] in dict(found.notes)["shared-nic"]


@pytest.mark.parametrize("variables, word", [
    ({"policy": "best"}, "best"),
    ({"device": "gpu:8"}, "out of range"),
    ({"policy": "auto", "limit": "-1"}, "LIMIT"),
    ({"limit": "1"}, "needs a policy"),
    ({"exclude": "mlx5_99"}, "mlx5_99"),
    ({"speed": "fast"}, "fast"),
    ({"topology": "/dev/null"}, "/dev/null"),
    ({"policy": "manual"}, "needs a map"),
])
def test_a_bad_setting(variables, word):
    assert_only(findings(A100, **variables), "bad-setting", word)


def test_every_bad_map_line(build, tmp_path):
    good = PLAIN.run(A100, "fi_affinity", "map").stdout
    (tmp_path / "map").write_text(good)
    assert findings(A100, policy="manual", config=tmp_path / "map") == []

    (tmp_path / "map").write_text(good.replace("mlx5_9", "mlx5_9 mlx5_99")
                                  + "garbage\n0000:ee:00.0 mlx5_0\ngpu:0 mlx5_7\n")
    found = findings(A100, build, policy="manual", config=tmp_path / "map")
    assert_only(found, "bad-setting")
    assert sorted(int(problem.split(":")[1]) for _, problem in found) == [9, 11, 12, 13]


@pytest.mark.parametrize("node, nic", [
    (A100, "mlx5_0"), (A100, "mlx5_1"), ("nvidia-dgx-1", "mlx5_3"),
    (NODE_FILES["one-slower-replacement"], "mlx5_2")])
def test_a_gpus_nearest_nic_is_down(derive, node, nic):
    assert_only(findings(derive(node, changed(nic, up=False))), "nearest-nic-down", nic)


def test_a_down_nic_with_a_placeholder_rate_is_still_missed(derive):
    node = derive(A100, changed("mlx5_0", up=False, gbps=10))
    assert_only(findings(node), "nearest-nic-down", "mlx5_0")
    assert findings(node, exclude="mlx5_0") == []


@pytest.mark.parametrize("node, nics", [
    (A100, ["mlx5_5"]), (A100, ["mlx5_4", "mlx5_5"]), ("asus-esc8000a-e12", ["mlx5_1"])])
def test_an_unused_port_that_is_down_is_no_fault(derive, node, nics):
    assert findings(derive(node, changed(*nics, up=False))) == []


@pytest.mark.parametrize("device, pcie", [
    ("mlx5_0", "16x8"), ("mlx5_0", "8x16"), ("0000:07:00.0", "16x8"), ("0000:07:00.0", "8x16")])
def test_a_pcie_link_trained_below_its_maximum(derive, device, pcie):
    node = derive(A100, changed(device, pcie=pcie, max_pcie="16x16"))
    assert_only(findings(node), "pcie-link-degraded", device, "16 GT/s x16")


def test_an_idle_gpus_link_is_a_note_only_if_it_has_narrowed(derive):
    def edit(node):
        device_of(node, "0000:1b:00.0").update(pcie="2.5x16", max_pcie="32x16")
        device_of(node, "0000:43:00.0").update(pcie="2.5x8", max_pcie="32x16")
    found = check(derive(H100, edit))
    assert found.faults == [] and len(found.notes) == 1
    assert_only(found.notes, "idle-gpu-link", "0000:43:00.0")


def test_a_gpu_without_a_nic_on_its_socket_is_a_note():
    found = check("dell-r7525-cloudlab")
    assert found.faults == []
    assert "0000:21:00.0" in dict(found.notes)["no-nic-on-socket"]


def test_chosen_nics_on_different_link_layers(derive):
    node = derive(H100, changed("mlx5_9", link="Ethernet"))
    assert_only(findings(node, network="mlx5_6,mlx5_9"), "mixed-link-layers", "mlx5_9")
    found = check(node)
    assert found.faults == []
    assert dict(found.notes)["nic-off-network"].startswith("mlx5_9 is beside GPU 0000:c3:00.0")


def test_chosen_nics_on_different_subnets(derive):
    node = derive(A100, changed("mlx5_9", subnet="fec0000000000001"))
    found = check(node)
    assert found.faults == [] and list(dict(found.notes)) == ["mixed-subnets", "rails-apart"]
    assert all("mlx5_9" in problem for _, problem in found.notes)
    assert not {"mixed-subnets", "rails-apart"} & set(dict(
        check(node, network="mlx5_0,mlx5_1,mlx5_6,mlx5_7").notes))
    assert check(derive(A100, changed("mlx5_4", subnet="fec0000000000001"))) == ([], [])


def test_it_says_when_the_plugin_stands_aside_and_how_to_mend_that(derive):
    def with_sysctl(**values):
        return derive(ROCE, lambda node: node.update(sysctl=values))
    node = with_sysctl(accept_local=0, rp_filter=1)
    found = check(node)
    assert found.faults == []
    assert_only(found.notes, "rails-apart", "stands aside", "cannot reach")
    advice = dict(word.strip(",").split("=") for word in remedy("rails-apart", node).split()
                  if "=" in word and word.islower())
    assert check(with_sysctl(**{key: int(value) for key, value in advice.items()})) == ([], [])
    assert check(node, rails="connected") == ([], [])
    assert_only(check(node, rails="isolated").notes, "rails-apart", SETTINGS["rails"])


def test_a_map_over_rails_that_do_not_connect_is_obeyed(derive, tmp_path):
    node = derive(ROCE, lambda node: node.update(sysctl={"accept_local": 0}))
    (tmp_path / "map").write_text(PLAIN.run(ROCE, "fi_affinity", "map").stdout)
    found = check(node, policy="manual", config=tmp_path / "map")
    assert_only(found.notes, "rails-apart", "obeyed")


def test_nics_that_answer_arp_for_each_other(derive):
    def flux(node):
        node["sysctl"] = {"arp_ignore": 0}

    def mended(node):
        node.update(sysctl={"arp_ignore": 0}, sysctl_all={"arp_ignore": 1})

    def on_their_own_subnets(node):
        flux(node)
        for number, nic in enumerate(each for each in node["devices"] if each["kind"] == "nic"):
            nic["address"] = f"10.{number}.0.7/24"
    found = check(derive(ROCE, flux))
    assert found.faults == []
    assert_only(found.notes, "arp-flux", "mlx5_0")
    assert "all.arp_ignore=1" in remedy("arp-flux", derive(ROCE, flux))
    assert check(derive(ROCE, mended)) == check(derive(ROCE, on_their_own_subnets)) == ([], [])


def test_unequal_mtus(derive):
    node = derive(ROCE, changed("mlx5_4", mtu=1500))
    assert_only(findings(node), "unequal-mtu", "4096", "less on mlx5_4")
    assert findings(node, rails="isolated") == []
    # RDMA has 4096 in both.
    assert check(derive(ROCE, changed("mlx5_4", mtu=4200))) == ([], [])


def test_roce_needs_its_addresses_even_where_most_lack_one(derive):
    assert_only(findings(derive(ROCE, changed(*H100_NICS, ip=False))), "no-ip-address", "mlx5_0")


def test_a_flat_vm_needs_its_topology_file():
    node = "azure-ndv5-flat-vm"
    found = check(node)
    assert found.faults == []
    assert_only(found.notes, "flat-vm")
    assert check(node, **topology_of(node)) == ([], [])


def test_no_nic_at_all_or_none_that_works(derive):
    gpu_alone = derive("nvidia-dgx-1", lambda node: node.update(devices=node["devices"][:1]))
    assert_only(findings(gpu_alone), "no-rdma-device")
    assert_only(findings("dkrz-levante-nps4", exclude="mlx5_0,mlx5_1"), "no-usable-nic")


def test_a_slow_port_on_the_same_card_does_not_excuse_a_dead_one(derive):
    def edit(node):
        nic = device_of(node, "mlx5_0")
        node["devices"].append({**nic, "name": "mgmt", "netdev": "mgmt0", "link": "Ethernet",
                                "gbps": 25, "path": [*nic["path"][:-1], "0000:0c:00.1"]})
        nic["up"] = False
    [finding] = findings(derive(A100, edit))
    assert_only([finding], "nearest-nic-down", "mlx5_0")


def test_a_card_that_is_faster_than_its_slot_is_no_fault(derive):
    assert findings(derive(A100, changed("mlx5_0", pcie="32x16", max_pcie="64x16"))) == []


def test_a_container_is_not_blamed_for_other_gpus(derive):
    node = derive("nvidia-dgx-1", changed("mlx5_2", "mlx5_3", accessible=False))
    assert check(node, CUDA_VISIBLE_DEVICES="0") == ([], [])
    assert_only(check(node).notes, "no-nic-on-socket", "this container")


def test_a_target_that_the_policy_cannot_serve(tmp_path):
    (tmp_path / "map").write_text(PLAIN.run(A100, "fi_affinity", "map").stdout)
    assert_only(findings(A100, policy="manual", config=tmp_path / "map", device="cpu"),
                "bad-setting", "cpu")


@pytest.mark.parametrize("node, nic, facts, kind", [
    (H100, "mlx5_4", {"gbps": 200}, "slow-nic"),
    (H100, "mlx5_4", {"gbps": 100}, "slow-nic"),
    (A100, "mlx5_0", {"gbps": 100}, "slow-nic"),
    ("oci-a100-dual-port", "mlx5_7", {"gbps": 50}, "slow-nic"),
    (H100, "mlx5_4", {"ip": False}, "no-ip-address"),
])
def test_one_nic_falls_short_of_the_other_gpus(derive, node, nic, facts, kind):
    [finding] = findings(derive(node, changed(nic, **facts)), ASAN)
    assert finding[0] == kind and finding[1].startswith(f"{nic} ")


def test_most_nics_without_an_address_are_the_sites_choice():
    found = check("dgx-a100-two-addresses")
    assert found.faults == [] and "no-ip-address" in dict(found.notes)


def test_the_nics_of_other_networks_raise_no_fault(derive):
    # A slower card is the nearest here; the front end is up or down, and has no address.
    assert findings("h100-4nic-half-speed-storage") == []
    edit = with_nics(mlx5_1={"gbps": 100, "ip": False}, mlx5_7={"up": False}, mlx5_8={"up": False})
    assert check(derive(H100, edit)) == ([], [])


def test_a_dead_nic_off_the_named_network_is_not_missed(derive):
    node = derive("nvidia-dgx-1", changed("mlx5_3", up=False))
    assert findings(node, network="mlx5_0,mlx5_1,mlx5_2") == []


def test_data_direct_that_cannot_be_asked_is_a_note():
    found = check("gb300-data-direct", NODESIM_MLX5="refuses")
    assert found.faults == [] and "Data Direct" in dict(found.notes)["unknown-layout"]


def test_an_unsettled_network_names_the_rule():
    node = "oci-a10-equal-front-end"
    assert_only(check(node).notes, "unsettled-network", "mlx5_0 (front-end)")
    assert remedy("unsettled-network", node).endswith(SETTINGS["network"])
    assert check(node, network="mlx5_2") == ([], [])


def test_a_remedy_names_the_providers_own_variable():
    [variable] = settings_for("efa", topology="")
    assert remedy("flat-vm", "aws-p4d-24xl").endswith(variable)


def test_one_faster_card_is_one_note(derive):
    found = check(derive(H100, changed(*H100_NICS[1:], gbps=200)))
    assert found.faults == [] and len(found.notes) == 1
    assert_only(found.notes, "slow-nic", "mlx5_0 alone")


def test_a_second_port_is_missed_where_most_gpus_have_one(derive):
    node = derive("oci-a100-dual-port", changed("mlx5_7", up=False))
    assert_only(findings(node), "nearest-nic-down", "mlx5_7")


def test_a_slower_link_that_feeds_the_ports_is_a_note_and_a_slower_slot_nothing():
    node = "gen5-card-in-gen4-slot"
    assert_only(check(node).notes, "pcie-link-degraded", "mlx5_0")
    slot = "echo 16.0 GT/s PCIe >/sys/bus/pci/devices/0000:03:01.0/max_link_speed"
    assert check(node, after=slot) == ([], [])


@pytest.mark.parametrize("node, bridge, file, value, below", [
    ("amd-mi300x-8gpu-8nic", "0000:03:00.0", "current_link_width", 4, "GPU 0000:05:00.0"),
    (H100, "0000:16:00.0", "current_link_width", 4, "NIC mlx5_0 and GPU 0000:1b:00.0"),
    (H100, "0000:16:00.0", "current_link_speed", "2.5 GT/s", "NIC mlx5_0 and GPU 0000:1b:00.0"),
    ("amd-mi300x-8gpu-8nic", "0000:03:00.0", "current_link_speed", "2.5 GT/s", None),
])
def test_links_are_followed_to_the_root_and_captured(node, bridge, file, value, below):
    script = (f"echo {value} >/sys/bus/pci/devices/{bridge}/{file}; "
              "fi_affinity capture - | fi_affinity check --json --from -")
    found = verdict(PLAIN.run(node, "sh", "-c", script, writable=True, status=None)).faults
    assert [(kind, bridge in text and below in text) for kind, text in found] == (
        [("pcie-link-degraded", True)] if below else [])


def test_a_map_that_crowds_one_nic(tmp_path):
    gpus = ("1b", "43", "52", "61", "9d", "c3", "d1", "df")
    (tmp_path / "map").write_text("".join(f"0000:{bus}:00.0 mlx5_3\n" for bus in gpus))
    assert_only(findings(H100, policy="manual", config=tmp_path / "map"), "crowded-nic", "mlx5_3")


def test_a_map_that_sends_gpus_across_sockets(tmp_path):
    (tmp_path / "map").write_text(
        "".join(f"{gpu} {nic}\n" for gpu, nic in zip(H100_GPUS, reversed(H100_NICS))))
    found = check(H100, policy="manual", config=tmp_path / "map")
    assert found.faults == []
    assert_only(found.notes, "map-crosses-sockets", H100_GPUS[0])
    (tmp_path / "map").write_text(PLAIN.run(H100, "fi_affinity", "map").stdout)
    assert check(H100, policy="manual", config=tmp_path / "map") == ([], [])
