"""fi_affinity check: each finding, and what must not be one."""
import pytest

from fleet import verdict
from harness import ASAN, PLAIN, device_of, topology_of
from machines import A100, H100, with_nics


def check(node, *options, build=PLAIN, **variables):
    return verdict(build.run(node, "fi_affinity", "check", "--json", *options, status=None,
                             **variables))


def findings(node, build=PLAIN, **variables):
    return check(node, build=build, **variables).faults


def assert_only(found, kind, *words):
    assert {found_kind for found_kind, _ in found} == {kind}
    assert all(word in found[0][1] for word in words)


def changed(*names, **facts):
    return lambda node: [device_of(node, name).update(facts) for name in names]


def test_a_healthy_node_exits_0(build):
    assert build.run(H100, "fi_affinity", "check").stdout == "healthy: no findings\n"


def test_a_dead_bond_member_is_named(build):
    lines = build.run("made-up-bonds", "fi_affinity", "check", status=1).stdout.splitlines()
    assert lines[0] == "bond-member-down: eth3, a member of bond1 (mlx5_bond_1), is down"
    assert lines[1].startswith("  remedy: ") and lines[-1] == "1 finding"


def test_the_plugin_is_not_loaded(tmp_path):
    assert_only(findings(A100, FI_PROVIDER_PATH=tmp_path), "plugin-not-loaded")
    assert_only(findings(A100, policy="off"), "plugin-not-loaded")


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
    (A100, "mlx5_0"), (A100, "mlx5_1"), ("nvidia-dgx-1", "mlx5_3")])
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
    assert_only(found.notes, "no-nic-on-socket", "0000:21:00.0")


def test_chosen_nics_on_different_link_layers(derive):
    node = derive(H100, changed("mlx5_9", link="Ethernet"))
    assert_only(findings(node, network="mlx5_6,mlx5_9"), "mixed-link-layers", "mlx5_9")
    found = check(node)
    assert found.faults == []
    assert_only(found.notes, "nic-off-network", "mlx5_9", "0000:c3:00.0")


def test_chosen_nics_on_different_subnets(derive):
    assert_only(findings(derive(A100, changed("mlx5_9", subnet="fec0000000000001"))),
                "mixed-subnets", "mlx5_9")
    assert findings(derive(A100, changed("mlx5_4", subnet="fec0000000000001"))) == []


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


def test_an_idle_card_like_the_gpus_own_leaves_the_network_unsettled():
    text = PLAIN.run(A100, "fi_affinity", "check").stdout
    assert text.startswith("note: unsettled-network: mlx5_4, mlx5_10 are spare")
    assert "FI_VERBS_NIC_AFFINITY_NETWORK" in text and text.endswith("healthy: no findings\n")
    compute = ",".join(f"mlx5_{number}" for number in (0, 1, 2, 3, 6, 7, 8, 9))
    assert check(A100, network=compute) == ([], [])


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
