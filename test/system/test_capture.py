"""fi_affinity capture and --from."""
import json
import re
import socket
import sys

import pytest

from fleet import run
from harness import ASAN, NO_HWLOC, PLAIN, TEST, device_of
from machines import DATA_DIRECT, FRONT_END, H100, H100_NICS, TWO_ADDRESSES, with_nics
from probe import commands

# Every later release must read these, and make the same plans from them.
SAMPLE = TEST / "system/samples/capture-v1.json"
BONDS_SAMPLES = [SAMPLE, *sorted(SAMPLE.parent.glob("capture-v1-0.*.json"))]
NETWORKS_SAMPLE = TEST / "system/samples/capture-v1-networks.json"
ELSEWHERE = "nvidia-dgx-1"


def facts(text):
    """A command's JSON, less what depends on the release that made a capture."""
    shown = json.loads(text)
    del shown["assumed"]
    for nic in shown.get("nics", []):
        nic["interfaces"].sort()
    return shown


def only_keys_of(old, new):
    if isinstance(old, dict):
        return {key: only_keys_of(old[key], new[key]) for key in old}
    if isinstance(old, list):
        return [only_keys_of(*pair) for pair in zip(old, new, strict=True)]
    return new


@pytest.mark.parametrize("sample", [*BONDS_SAMPLES, NETWORKS_SAMPLE], ids=lambda path: path.stem)
def test_every_value_of_a_sample_is_read(sample):
    stored = json.loads(sample.read_text())
    for nic in stored["nics"]:
        if nic.get("ib_prefix"):
            del nic["subnet"]  # which only stands in for it
        nic.pop("ip_subnets", None)  # saved only where they come with a host's address
    saved = json.loads(run("capture", "--subnets", "--from", sample, "-", status=0).stdout)
    assert only_keys_of(stored, saved) == stored


def test_each_releases_sample_is_like_the_live_node(build, tmp_path):
    live = PLAIN.run("made-up-bonds", "fi_affinity", "--json").stdout
    for sample in BONDS_SAMPLES:
        saved = build.run(ELSEWHERE, "fi_affinity", "--json", "--from", sample).stdout
        assert facts(saved) == facts(live)
    PLAIN.run("made-up-bonds", "fi_affinity", "capture", "--subnets", tmp_path / "live")
    done = run("compare", "--json", tmp_path, *BONDS_SAMPLES, status=0)
    [kind] = json.loads(done.stdout)["kinds"]
    assert [rail["ip_subnet"]["nodes"] for rail in kind["rails"]] == [len(BONDS_SAMPLES)] * 2


def test_the_sample_with_networks_gives_the_live_nodes_plan(build, derive):
    def edit(node):
        def card(name, bus, **keys):
            return {"kind": "nic", "name": name, "link": "Ethernet", "gbps": 400, "numa": 0,
                    "path": [f"0000:{bus}:00.0"], **keys}

        with_nics(**{f"mlx5_{n}": {"link": "Ethernet", "gbps": 400} for n in range(4)})(node)
        with_nics(mlx5_0={"ip": False}, mlx5_1={"port_gbps": 40})(node)
        node["devices"] += [card("front", "a0", address="192.0.2.7/24", default_route=True),
                            card("storage", "a1", device_id="a2dc")]

    lines = ["show --json", "explain --json gpu:0"]
    live = commands(PLAIN, derive(DATA_DIRECT, edit), lines)
    saved = commands(build, ELSEWHERE, [f"{line} --from {NETWORKS_SAMPLE}" for line in lines])
    assert [facts(done.stdout) for done in saved] == [facts(done.stdout) for done in live]
    for words in ("by Data Direct", "kind of IP address", '"interface"'):
        assert words in saved[1].stdout


@pytest.mark.parametrize("node, network", [
    (DATA_DIRECT, None), (TWO_ADDRESSES, None), (FRONT_END, None), (FRONT_END, "192.0.2.0/24"),
    ("oci-a100-one-card-replaced", None), ("h20-default-route-on-a-rail", None),
    ("mi300x-rate-reads-40", None), ("pod-two-gpus-two-nics", None),
    ("gaudi2-with-own-rdma-devices", None)])
def test_a_capture_replays_the_plan(tmp_path, node, network):
    lines = ["show --json", "explain --json gpu:1"]
    *live, _ = commands(PLAIN, node, [*lines, f"capture {tmp_path}/node"], network=network)
    saved = commands(PLAIN, ELSEWHERE, [f"{line} --from {tmp_path}/node" for line in lines])
    assert saved == live and all(done.status == 0 for done in live)


@pytest.mark.parametrize("edit, state", [
    ({}, "connected"), ({"routed": False}, "no-route")])
def test_a_capture_holds_the_rails_verdict(derive, tmp_path, edit, state):
    node = derive(H100, with_nics(**{
        name: {"link": "Ethernet", "address": f"10.{rail}.0.7/16", **edit}
        for rail, name in enumerate(H100_NICS)}))
    lines = ["show --json", "explain --json gpu:rank"]
    *live, _ = commands(PLAIN, node, [*lines, f"capture {tmp_path}/node"], LOCAL_RANK=1)
    assert json.loads((tmp_path / "node").read_text())["rails"]["state"] == state
    saved = commands(PLAIN, ELSEWHERE, [f"{line} --from {tmp_path}/node" for line in lines])
    assert saved == live


def test_a_capture_needs_no_hwloc():
    shown = NO_HWLOC.run(ELSEWHERE, "fi_affinity", "--all", "--from", SAMPLE).stdout
    assert "mlx5_bond_1 SYS" in shown


def test_each_command_prints_the_same_from_a_capture(derive, tmp_path):
    def edit(node):
        device_of(node, "mlx5_0").update(up=False)
        device_of(node, "mlx5_2").update(subnet="fec0000000000001", pcie="8x8", max_pcie="16x16")
    node = derive("nvidia-dgx-a100", edit)
    process = {"cpus": "16-19", "CUDA_VISIBLE_DEVICES": "5,2", "LOCAL_RANK": 1,
               "exclude": "mlx5_9", "speed": "mlx5_7=150"}
    ASAN.run(node, "fi_affinity", "capture", tmp_path / "node", **process)
    for words in ("--dot", "explain gpu:rank", "explain cpu", "map",
                  "check --prometheus --ignore no-policy"):
        live = PLAIN.run(node, "fi_affinity", *words.split(), status=None, **process)
        saved = ASAN.run(ELSEWHERE, "fi_affinity", *words.split(), "--from", tmp_path / "node",
                         status=live.returncode)
        assert saved.stdout == re.sub(r"(?m)^Set: .*\n", "", live.stdout) != ""


def test_a_capture_is_small_and_identifies_nothing(derive):
    def edit(node):
        node["gpu_driver"] = True
        device_of(node, "mlx5_0")["subnet"] = "fec0000000001234"
    text = PLAIN.run(derive("nvidia-dgx-a100", edit), "fi_affinity", "capture", "-").stdout
    assert len(text) < 16000
    for secret in ("GPU-", "fec0", "1234", "127.1.", f'"{socket.gethostname()}"'):
        assert secret not in text


def test_a_mac_address_or_a_guid_in_a_name_becomes_a_number(derive, tmp_path):
    def saved(name, macs):
        def edit(node):
            with_nics(**{f"mlx5_{n}": {"name": f"rocex0c42a10300{mac}c3d4", "routed": False,
                                       "link": "Ethernet", "address": f"10.{n}.0.7/16",
                                       "netdev": f"enx0c42a1{mac}c3d4"}
                         for n, mac in enumerate(macs)})(node)
        PLAIN.run(derive(ELSEWHERE, edit), "fi_affinity", "capture", tmp_path / name)
        return (tmp_path / name).read_text()

    text = saved("a", ["b1", "b2", "b3", "b4"])
    assert "0c42a1" not in text and "c3d4" not in text
    assert json.loads(text)["rails"]["from"] == "rocex0000000000000000"
    assert json.loads(text)["nics"][0]["interfaces"] == ["enx000000000001"]

    # Such names sort otherwise on each node, and yet the nodes are alike.
    saved("b", ["f9", "e8", "d7", "c6"])
    run("compare", tmp_path / "a", tmp_path / "b", status=0)


def test_a_control_code_in_the_hosts_name_stays_text():
    rename = "import os, socket, sys; socket.sethostname('n1\\x1b[2J'); " \
             "os.execvp(sys.argv[1], sys.argv[1:])"
    done = PLAIN.run(ELSEWHERE, "unshare", "--uts", sys.executable, "-c", rename,
                     "fi_info", "-p", "verbs", policy="nonsense")
    assert "nicaff: n1?[2J: " in done.stderr and "\x1b" not in done.stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_capture_that_windows_saved_is_read(tmp_path, encoding):
    (tmp_path / "node").write_text(SAMPLE.read_text(), encoding=encoding, newline="\r\n")
    assert "mlx5_bond_1" in PLAIN.run(ELSEWHERE, "fi_affinity", "--from", tmp_path / "node").stdout


@pytest.mark.parametrize("edit, message", [
    (lambda text: text[:len(text) // 2], "truncated"),
    (lambda text: "", "empty"),
    (lambda text: text + " " * (16 << 20), "size limit of 16 MiB"),
    (lambda text: text.replace('"version": 1', '"version": 2'), "version 2, newer"),
    (lambda text: "[]", "no capture"),
    (lambda text: "[" * 100000, "malformed"),
    (lambda text: text.replace('"port": 1', '"port": "one"'), '"port"'),
    (lambda text: json.dumps({**json.loads(text), "gpus": [{}] * 1025}), "limit of 1024"),
], ids=["truncated", "empty", "oversized", "newer", "other", "deep", "mistyped", "too-many"])
def test_a_bad_capture_gets_a_message(tmp_path, edit, message):
    (tmp_path / "node").write_text(edit(SAMPLE.read_text()))
    done = PLAIN.run(ELSEWHERE, "fi_affinity", "check", "--from", tmp_path / "node", status=2)
    assert message in done.stderr and len(done.stderr.splitlines()) == 1


def test_a_file_that_cannot_be_written_gets_a_message():
    assert "cannot write /dev/full" in PLAIN.run(ELSEWHERE, "fi_affinity", "capture", "/dev/full",
                                                 status=1).stderr


def test_a_capture_can_come_through_a_pipe():
    piped = PLAIN.run(ELSEWHERE, "sh", "-c", "fi_affinity capture - | fi_affinity --from -")
    assert piped.stdout == PLAIN.run(ELSEWHERE, "fi_affinity").stdout
