"""fi_affinity check for monitoring: --expect, --ignore, --prometheus and --from."""
import json
import os
import shutil
import socket
import subprocess

import pytest

from fleet import (FAULTS, H100_GPUS, capture, change, first_release, on_rails, run, save, swap,
                   verdict)
from harness import BUILD_DIR, NODE_FILES, PLAIN
from machines import A100, H100, with_nics


@pytest.fixture
def check(tmp_path):
    """check(CAPTURE, OPTION..., expect=CAPTURE)"""
    def on(node, *options, expect=None):
        save(tmp_path, {"node": node, "good": expect})
        return run("check", "--from", tmp_path / "node.json", *options,
                   *["--expect", tmp_path / "good.json"] * bool(expect))
    return on


@pytest.mark.parametrize("fault", FAULTS)
def test_expect_finds_what_compare_does(check, fault):
    edits, differences = FAULTS[fault]
    found = verdict(check(capture(*edits), "--json", expect=capture())).faults
    assert found[-len(differences):] == list(differences.items())


def test_expect_on_the_node_itself(derive, tmp_path):
    def lose_a_nic(node):
        node["devices"] = [each for each in node["devices"] if each.get("name") != "mlx5_11"]
    good = save(tmp_path, {"good": capture(first_release)}) / "good.json"
    words = "fi_affinity", "check", "--json", "--ignore", "no-policy", "--expect", good
    assert verdict(PLAIN.run(H100, *words, cpus="60", CUDA_VISIBLE_DEVICES="3")) == ([], [])
    [(kind, problem)] = verdict(PLAIN.run(derive(H100, lose_a_nic), *words, status=1)).faults
    assert kind == "missing-nic" and problem.startswith("mlx5_11 ")


def test_expect_knows_rails_kinds_and_what_is_no_loss(check):
    def ids(node, good):
        return [[kind for kind, _ in each] for each in verdict(check(node, "--json", expect=good))]
    crossed = capture(on_rails(), swap("ip_subnets", "mlx5_5", "mlx5_6"))
    assert ids(crossed, capture(on_rails())) == [["other-rail"] * 2, []]
    assert ids(capture(), capture(node=A100)) == [["other-kind"], []]
    assert ids(capture(), capture(change("mlx5_1", rate_mbps=100000))) == [[], ["other-speed"]]


def test_expect_finds_the_nodes_kind_in_a_folder(tmp_path):
    kinds = save(tmp_path / "kinds", {"a100": capture(node=A100), "h100": capture()})
    save(tmp_path, {"a100": capture(node=A100), "slow": capture(change("mlx5_1", rate_mbps=25000)),
                    "h200": capture(change(*H100_GPUS, model="10de:2335"))})

    def check(name, status=None):
        return run("check", "--json", "--from", tmp_path / f"{name}.json", "--expect", kinds,
                   status=status)
    assert [list(dict(verdict(check(name)).faults)) for name in ("a100", "slow", "h200")] == [
        [], ["other-speed"], ["other-kind"]]

    # The file that cannot be read may be this kind's, which is no fault of the node.
    (kinds / "h200.json").touch()
    assert "cannot read capture" in check("h200", status=2).stderr
    check("a100", status=0)


def test_expect_faults_a_nic_that_cannot_be_opened_except_in_a_pod(check):
    closed = change("mlx5_1", withheld=True)
    assert verdict(check(capture(closed), "--json", expect=capture())).faults == [
        ("other-state", "mlx5_1 cannot be opened; no GPU has it, but storage may")]
    assert check(capture(closed), expect=capture(closed)).returncode == 0
    pod = capture(closed, change(H100_GPUS[0], withheld=True))
    assert check(pod, expect=capture()).returncode == 0


def test_expect_faults_the_erdma_device_that_a_container_lacks(derive, tmp_path):
    node, good = NODE_FILES["erdma-one-not-openable"], tmp_path / "good"
    PLAIN.run(derive(node, with_nics(erdma_1={"accessible": True})), "fi_affinity", "capture", good)
    done = PLAIN.run(node, "fi_affinity", "check", "--json", "--expect", good, status=1)
    assert dict(verdict(done).faults)["other-state"].startswith("erdma_1 cannot be opened; GPU 4")


@pytest.mark.parametrize("name", ["caf\udce9" + "\udcff" * 30, "a\\x41", "ibx0c42a10300b2c3d4"],
                         ids=["latin-1", "backslash", "guid"])
def test_a_node_is_as_its_own_capture_whatever_its_names(derive, tmp_path, name):
    node = derive(H100, with_nics(mlx5_4={"name": name}))
    PLAIN.run(node, "fi_affinity", "capture", tmp_path / "good")
    done = PLAIN.run(node, "fi_affinity", "check", "--json", "--expect", tmp_path / "good")
    assert verdict(done).faults == [] and "other-" not in done.stdout


def test_ignore_drops_findings_and_notes_of_an_id(check):
    node = capture(change("mlx5_4", rate_mbps=200000, address="none"),
                   change(H100_GPUS[0], pcie="2.5x4"))
    found = verdict(check(node, "--json", "--ignore", "slow-nic", "--ignore", "idle-gpu-link"))
    assert list(dict(found.faults)) == ["no-ip-address"] and found.notes == []
    assert check(node, "--ignore", "slow-nic", "--ignore", "no-ip-address").returncode == 0
    assert check(node, "--ignore", "slow-nic, no-ip-address").returncode == 0


@pytest.mark.parametrize("words, message", [
    ("--from a --from b", "--from only once"),
    ("--ignore slow", '"slow"'),
    ("--json --prometheus", "either"),
    ("--expect /dev/null", "cannot read capture /dev/null"),
])
def test_a_usage_error(words, message):
    assert message in run("check", *words.split(), status=2).stderr


def test_only_one_capture_can_come_from_standard_input(tmp_path):
    with open(save(tmp_path, {"node": capture()}) / "node.json") as file:
        done = run("check", "--from", "-", "--expect", "-", status=2, stdin=file)
    assert "standard input" in done.stderr


def test_a_bad_value_is_located(check):
    assert '"rate_mbps" is missing or has a bad value, in nics[1]' in check(
        capture(change("mlx5_1", rate_mbps="400G"))).stderr


def test_a_capture_with_one_name_twice_is_refused(check):
    done = check(capture(change("mlx5_0", name="mlx5_1")))
    assert done.returncode == 2 and "two NICs are named mlx5_1" in done.stderr


def test_a_capture_on_a_socket_or_on_a_pipe_that_cannot_be_reopened():
    text = json.dumps(capture()).encode()
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.sendall(text)
        ours.shutdown(socket.SHUT_WR)
        assert run("check", "--from", "-", stdin=theirs).stdout.endswith("\nhealthy: no faults\n")
    reader, writer = os.pipe()
    os.fchmod(reader, 0)
    with open(writer, "wb") as pipe:
        pipe.write(text)
    with open(reader, "rb") as pipe:
        assert run("check", "--from", "-", stdin=pipe).stdout.endswith("\nhealthy: no faults\n")


def test_promtool_accepts_the_metrics_whatever_the_names(derive):
    def edit(node):
        nics = [device for device in node["devices"] if device["kind"] == "nic"]
        nics[0].update(name='a"b\\c{é} #', gbps=200)
        nics[3].update(name="tab\t\x1b", up=False)
        nics[4].update(gbps=200)
    text = PLAIN.run(derive(H100, edit), "fi_affinity", "check", "--prometheus", status=1).stdout
    promtool = shutil.which("promtool") or BUILD_DIR / "promtool"
    subprocess.run([promtool, "check", "metrics"], input=text.encode(), check=True)
    assert {
        "nicaff_healthy 0",
        'nicaff_findings{id="slow-nic"} 2',
        'nicaff_nic_up{nic="tab\\\\x09\\\\x1b"} 0',
        'nicaff_nic_speed_bytes_per_second{nic="a\\"b\\\\c{é} #"} 25000000000',
        'nicaff_nic_info{nic="mlx5_2",pci="0000:29:00.1",link_layer="Ethernet",state="up"} 1',
        f'nicaff_nic_gpu_info{{nic="mlx5_11",gpu="{H100_GPUS[7]}"}} 1',
    } <= set(text.splitlines())
