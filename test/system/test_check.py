"""fi_affinity check: each finding, and what must not be one."""
import json

import pytest

from harness import PLAIN, device_of, topology_of
from machines import A100


def findings(node, build=PLAIN, **variables):
    done = build.run(node, "fi_affinity", "check", "--json", status=None, **variables)
    result = json.loads(done.stdout)
    assert done.returncode == (0 if result["healthy"] else 1)
    assert result["healthy"] == (result["findings"] == [])
    assert all(finding["remedy"] for finding in result["findings"])
    return [(finding["id"], finding["problem"]) for finding in result["findings"]]


def assert_only(found, kind, *words):
    assert {found_kind for found_kind, _ in found} == {kind}
    assert all(word in found[0][1] for word in words)


def changed(*names, **facts):
    return lambda node: [device_of(node, name).update(facts) for name in names]


def test_a_healthy_node_exits_0(build):
    assert build.run(A100, "fi_affinity", "check").stdout == "healthy: no findings\n"


def test_a_dead_bond_member_is_named(build):
    lines = build.run("made-up-bonds", "fi_affinity", "check", status=1).stdout.splitlines()
    assert lines[0] == "bond-member-down: eth3, a member of bond1 (mlx5_bond_1), is down"
    assert lines[1].startswith("  remedy: ") and lines[2:] == ["1 finding"]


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


def test_an_idle_gpus_slow_link_is_no_fault(derive):
    assert findings(derive(A100, changed("0000:07:00.0", pcie="2.5x16", max_pcie="16x16"))) == []


def test_a_gpu_without_a_nic_on_its_socket():
    assert_only(findings("dell-r7525-cloudlab"), "no-nic-on-socket", "0000:21:00.0")


def test_chosen_nics_on_different_link_layers(derive):
    assert_only(findings(derive(A100, changed("mlx5_9", link="Ethernet"))),
                "mixed-link-layers", "mlx5_9")


def test_chosen_nics_on_different_subnets(derive):
    assert_only(findings(derive(A100, changed("mlx5_9", subnet="fec0000000000001"))),
                "mixed-subnets", "mlx5_9")
    assert findings(derive(A100, changed("mlx5_4", subnet="fec0000000000001"))) == []


def test_a_flat_vm_needs_its_topology_file():
    node = "azure-ndv5-flat-vm"
    assert_only(findings(node), "flat-vm")
    assert findings(node, **topology_of(node)) == []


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
    assert findings(node, CUDA_VISIBLE_DEVICES="0") == []
    assert_only(findings(node), "no-nic-on-socket")


def test_a_target_that_the_policy_cannot_serve(tmp_path):
    (tmp_path / "map").write_text(PLAIN.run(A100, "fi_affinity", "map").stdout)
    assert_only(findings(A100, policy="manual", config=tmp_path / "map", device="cpu"),
                "bad-setting", "cpu")
