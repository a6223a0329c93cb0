"""fi_affinity capture and --from."""
import json
import socket

import pytest

from harness import ASAN, NO_HWLOC, PLAIN, TEST, device_of
from machines import DATA_DIRECT, FRONT_END, H100, H100_NICS, TWO_ADDRESSES, with_nics
from probe import commands

# Every later release must read these, and make the same plans from them.
SAMPLE = TEST / "system/samples/capture-v1.json"
NETWORKS_SAMPLE = TEST / "system/samples/capture-v1-networks.json"
ELSEWHERE = "nvidia-dgx-1"


def facts(build, node, *options, **variables):
    """show --json, less the order of each NIC's interfaces."""
    shown = json.loads(build.run(node, "fi_affinity", "--json", *options, **variables).stdout)
    for nic in shown["nics"]:
        nic["interfaces"].sort()
    return shown


def test_the_first_releases_sample_is_read_whole(build):
    assert facts(build, ELSEWHERE, "--from", SAMPLE) == facts(PLAIN, "made-up-bonds")


def test_the_sample_with_networks_is_read_whole(build, derive):
    """Each of the facts that the first release lacked decides something in it."""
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
    assert saved == live
    for words in ("by Data Direct", "default route", "not of the model", "kind of IP address",
                  '"interface"'):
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
    assert "mlx5_bond_1 SYS" in NO_HWLOC.run(ELSEWHERE, "fi_affinity", "--from", SAMPLE).stdout


def test_each_command_prints_the_same_from_a_capture(derive, tmp_path):
    def edit(node):
        device_of(node, "mlx5_0").update(up=False)
        device_of(node, "mlx5_2").update(subnet="fec0000000000001", pcie="8x8", max_pcie="16x16")
    node = derive("nvidia-dgx-a100", edit)
    process = {"cpus": "16-19", "CUDA_VISIBLE_DEVICES": "5,2", "LOCAL_RANK": 1,
               "exclude": "mlx5_9", "speed": "mlx5_7=150"}
    ASAN.run(node, "fi_affinity", "capture", tmp_path / "node", **process)
    for words in ("--dot", "explain gpu:rank", "explain cpu", "map", "check"):
        live = PLAIN.run(node, "fi_affinity", *words.split(), status=None, **process)
        saved = ASAN.run(ELSEWHERE, "fi_affinity", *words.split(), "--from", tmp_path / "node",
                         status=live.returncode)
        assert saved.stdout == live.stdout != ""


def test_a_capture_is_small_and_identifies_nothing(derive):
    def edit(node):
        node["gpu_driver"] = True
        device_of(node, "mlx5_0")["subnet"] = "fec0000000001234"
    text = PLAIN.run(derive("nvidia-dgx-a100", edit), "fi_affinity", "capture", "-").stdout
    assert len(text) < 16000
    for secret in ("GPU-", "fec0", "1234", "127.1.", f'"{socket.gethostname()}"'):
        assert secret not in text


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
