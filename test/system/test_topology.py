"""Topology files, for VMs whose PCI tree is flat."""
import re

import pytest

from harness import NODES, PLAIN, load_node
from machines import AUTO, DGX1, EACH_GPU, FLAT_VM, VARIED_NODES, GPU7_RANKING, gpus_of
from probe import firsts, lists

XML = NODES / f"{FLAT_VM}.xml"


@pytest.fixture
def worn_vm(derive):
    """The VM with no NUMA node for any device, one dead NIC and one slow one."""
    def edit(node):
        for device in node["devices"]:
            device["numa"] = -1
        nics = [device for device in node["devices"] if "mlx5_ib" in device.get("name", "")]
        nics[0]["up"] = False
        nics[3]["gbps"] = 200
    return derive(FLAT_VM, edit)


def swapped(tmp_path):
    """The VM's file with the NICs of its first two GPUs swapped."""
    path = tmp_path / "swapped.xml"
    path.write_text(re.sub("010[12]:", lambda found: {"0101:": "0102:", "0102:": "0101:"}[found[0]],
                           XML.read_text()))
    return path


def test_our_setting_wins_over_nccls_and_both_over_the_flat_tree(build, tmp_path):
    answers = lists(build, FLAT_VM, [
        {}, {"NCCL_TOPO_FILE": swapped(tmp_path)}, {"topology": swapped(tmp_path)},
        {"NCCL_TOPO_FILE": swapped(tmp_path), "topology": XML}], policy="auto", device="gpu:0")
    assert firsts(answers) == ["mlx5_ib0", "mlx5_ib1", "mlx5_ib1", "mlx5_ib0"]


def test_the_file_gives_places_and_the_machine_state_and_speed(worn_vm):
    dead, slow, far = lists(PLAIN, worn_vm, [{"device": f"gpu:{n}"} for n in (0, 3, 6)],
                            policy="auto", topology=XML)
    assert dead.first in ("mlx5_ib1", "mlx5_ib2")
    assert slow.first == "mlx5_ib3" and slow.gbps["mlx5_ib3"] == 200
    assert far.first == "mlx5_ib6"


def test_the_file_places_nics_for_the_cpu_target_too(worn_vm):
    answers = lists(PLAIN, worn_vm, [{"LOCAL_RANK": rank} for rank in range(4)],
                    policy="auto", device="cpu", cpus="48-95", topology=XML)
    assert set(firsts(answers)) == {f"mlx5_ib{n}" for n in range(4, 8)}


def test_the_hosts_lstopo_output_places_a_flat_guests_devices(build, derive, tmp_path):
    def flatten(node):
        for device in node["devices"]:
            device.update(path=device["path"][-1:], numa=-1)

    PLAIN.run(DGX1, "lstopo-no-graphics", "--filter", "io:all", "--filter", "osdev:none",
              tmp_path / "host.xml")
    flat, *placed = lists(build, derive(DGX1, flatten), [{"device": "gpu:7"}] + [
        {"device": f"gpu:{n}", "topology": tmp_path / "host.xml"} for n in range(8)], policy="auto")
    assert [[nic] for nic in firsts(placed)] == list(load_node(DGX1)["expect"].values())
    assert placed[7].nics() == GPU7_RANKING != flat.nics()


def test_a_bad_file_gets_one_warning_and_is_ignored(build, tmp_path):
    texts = {
        "truncated": XML.read_text()[:900],
        "larger than the size limit of 16 MiB": "<system>" + " " * 2**24 + "</system>",
        "nested too deep .the limit is 64.": "<system>" + "<a>" * 10000,
        "nested too deep .the limit is 32.": "<system>" + '<pci busid="0000:01:00.0">' * 40,
        "neither NCCL's": "<html/>",
        "another machine": "<system/>",
    }
    for number, text in enumerate(texts.values()):
        (tmp_path / f"{number}.xml").write_text(text)
    good, *bad = lists(build, DGX1, [{}] + [{"topology": tmp_path / f"{number}.xml"}
                                            for number in range(len(texts))], **AUTO)
    for number, (cause, answer) in enumerate(zip(texts, bad)):
        assert re.search(f"{number}.xml is ignored: .*{cause}", answer.warning)
        assert answer.rows == good.rows


@pytest.mark.parametrize("node", VARIED_NODES)
def test_another_machines_file_gets_one_warning_and_is_ignored(node):
    others = [file for file in NODES.glob("*.xml") if file.name != load_node(node).get("nccl_topo")]
    plain, *answers = lists(PLAIN, node, [{}] + [{"NCCL_TOPO_FILE": file} for file in others],
                            policy="auto", device=gpus_of(load_node(node))[1]["path"][-1])
    assert answers
    for answer in answers:
        assert "is for another machine" in answer.warning
        assert answer.rows == plain.rows


def test_a_file_for_a_machine_that_lost_a_gpu_still_applies_with_a_warning(derive, tmp_path):
    node = derive(FLAT_VM, lambda node: node["devices"].remove(gpus_of(node)[7]))
    [answer] = lists(PLAIN, node, [{"topology": swapped(tmp_path)}], policy="auto", device="gpu:0")
    assert "lists 000c:00:00.0, which this machine lacks" in answer.warning
    assert answer.nics()[0] == "mlx5_ib1"


def test_a_file_that_omits_the_nics_leaves_them_on_their_live_switches(build, tmp_path):
    node = load_node(DGX1)
    (tmp_path / "gpus.xml").write_text("<system>%s</system>" % "".join(
        f'<cpu numaid="{gpu["numa"]}"><pci busid="{gpu["path"][-1]}"/></cpu>'
        for gpu in gpus_of(node)))
    answers = lists(build, DGX1, [{"device": gpu} for gpu in node["expect"]], policy="auto",
                    topology=tmp_path / "gpus.xml")
    assert [[nic] for nic in firsts(answers)] == list(node["expect"].values())

    live = build.run(DGX1, "fi_affinity", topology=tmp_path / "gpus.xml").stdout
    build.run(DGX1, "fi_affinity", "capture", tmp_path / "node", topology=tmp_path / "gpus.xml")
    replayed = build.run(DGX1, "fi_affinity", "--from", tmp_path / "node").stdout
    setting = f"Set: FI_VERBS_NIC_AFFINITY_TOPOLOGY={tmp_path / 'gpus.xml'}\n"
    assert replayed == live.replace(setting, "")


def test_without_a_file_a_slightly_faster_nic_does_not_draw_the_gpus():
    answers = lists(PLAIN, FLAT_VM, EACH_GPU, policy="auto", speed="mlx5_ib0=401")
    assert firsts(answers) == [f"mlx5_ib{number}" for number in range(8)]


def test_a_file_without_numa_ids_gives_one_replay_on_every_host(derive, tmp_path):
    def swap_sockets(node):
        for device in node["devices"]:
            device["numa"] = 1 - device["numa"]

    # It leaves the NICs out, so the GPUs' NUMA nodes decide.
    (tmp_path / "xml").write_text(re.sub(r'numaid="\d"|<pci busid="01.*', "", XML.read_text()))
    PLAIN.run(FLAT_VM, "fi_affinity", "capture", tmp_path / "node")
    here, *elsewhere = (PLAIN.run(host, "fi_affinity", "map", "--from", tmp_path / "node",
                                  "--topology", tmp_path / "xml").stdout
                        for host in (FLAT_VM, derive(FLAT_VM, swap_sockets), DGX1))
    assert re.search("^0001:00:00.0 +mlx5_ib0", here, re.M) and elsewhere == [here] * 2
