"""What show's matrix and explain tell a reader."""
import json
import re

import pytest

from harness import PLAIN
from machines import A100, H100, with_nics

FAR_POD = "pod-one-gpu-far-nic"


def matrix(text):
    """{GPU's address: {NIC: cell}}, from however many tables."""
    names = dict(re.findall(r"^ *(\d+) (\S+) +\S+:\S+\.\d ", text, re.M))
    cells = {}
    for table in re.findall(r"^GPU PCI .*?\n\n", text, re.M | re.S):
        heading, *rows = (line.split() for line in table.strip().splitlines())
        nics = [names[word[1:]] if word.startswith("#") else word for word in heading[3:]]
        for row in rows:
            assert len(row) == len(heading)
            cells.setdefault(row[1], {}).update(zip(nics, row[3:]))
    return cells


def show(node, build=PLAIN, **variables):
    return build.run(node, "fi_affinity", "show", **variables).stdout


def test_the_distances_have_nvidia_smis_words(build, derive):
    gpu = ["0000:00:01.0", "0000:01:00.0", "0000:02:00.0", "0000:03:00.0"]
    places = {
        "beside": (0, [*gpu[:2], "0000:02:01.0", "0000:04:00.0"]),
        "below": (0, [*gpu[:2], "0000:02:02.0", "0000:05:00.0", "0000:06:00.0", "0000:07:00.0"]),
        "bridge": (0, ["0000:00:02.0", "0000:08:00.0"]),
        "numa": (0, ["0000:20:01.0", "0000:21:00.0"]),
        "package": (1, ["0000:40:01.0", "0000:41:00.0"]),
        "machine": (4, ["0000:80:01.0", "0000:81:00.0"]),
    }

    def edit(node):
        node["devices"] = [{"kind": "gpu", "vendor": "nvidia", "numa": 0, "path": gpu}] + [
            {"kind": "nic", "name": name, "link": "InfiniBand", "gbps": 200, "numa": numa,
             "path": path} for name, (numa, path) in places.items()]

    assert matrix(show(derive(A100, edit), build)) == {gpu[-1]: {
        "beside": "PIX*", "below": "PXB*", "bridge": "PHB", "numa": "NODE", "package": "SYS",
        "machine": "SYS"}}


def test_an_nccl_files_switches_count_as_nccl_counts_them(tmp_path):
    (tmp_path / "topo.xml").write_text("""<system version="1"><cpu numaid="0">
        <pci busid="ffff:ff:01.0"><pci busid="0000:1b:00.0"/><pci busid="0000:18:00.0"/>
          <pci busid="ffff:ff:02.0"><pci busid="0000:40:00.0"/></pci></pci></cpu></system>""")
    cells = matrix(show(H100, topology=tmp_path / "topo.xml"))["0000:1b:00.0"]
    assert (cells["mlx5_0"], cells["mlx5_3"].rstrip("*")) == ("PIX*", "PXB")


def test_nics_that_cannot_be_used_are_marked(derive):
    text = show(derive(H100, with_nics(mlx5_0={"up": False}, mlx5_7={"accessible": False})),
                exclude="mlx5_8")
    for cells in matrix(text).values():
        assert {nic for nic in cells if cells[nic][0] == "("} == {"mlx5_0", "mlx5_7", "mlx5_8"}
    assert matrix(text)["0000:1b:00.0"]["mlx5_0"] == "(PXB)" and "\n( ) " in text


def test_a_pod_sees_its_own_gpus(build):
    text = show(FAR_POD, build)
    assert matrix(text) == {"0008:00:00.0": {
        "mlx5_0": "(NODE)", "mlx5_1": "(NODE)", "mlx5_2": "SYS*", "mlx5_3": "(SYS)"}}
    assert "without the 3 GPUs" in text


def test_explain_tells_of_another_pods_gpu():
    assert "may not open the GPU" in PLAIN.run(FAR_POD, "fi_affinity", "explain",
                                               "0009:00:00.0").stdout


def test_hidden_gpus_alone_make_no_pod():
    text = show(H100, CUDA_VISIBLE_DEVICES="3")
    assert len(matrix(text)) == 8 and "pod" not in text and "( )" not in text


def explained(node, target, cpus, build=PLAIN):
    """The CPUs that the text advises, which the JSON must have too."""
    facts, text = build.run(node, "sh", "-ec", "fi_affinity explain --json $0; echo =; "
                            "fi_affinity explain $0", target, cpus=cpus).stdout.split("\n=\n")
    advice = re.search(r"another socket.*Bind it to CPUs\n((?:    .*\n)+)", text)
    advice = advice and "".join(advice.group(1).split())
    assert json.loads(facts)["bind_to_cpus"] == advice
    assert max(map(len, text.splitlines())) <= 80
    return advice


@pytest.mark.parametrize("node, target, cpus, advice", [
    (A100, "gpu:7", "0-3", "80-95,208-223"),
    (A100, "gpu:7", "64-67", None),
    (A100, "gpu:7", "0-3,64", None),
    (A100, "cpu", "0-3", None),
    (FAR_POD, "gpu:0", "8-15", None),
], ids=["opposite", "same-socket", "both-sockets", "no-device", "beside-its-nic"])
def test_explain_advises_a_rank_on_the_opposite_socket(node, target, cpus, advice):
    assert explained(node, target, cpus) == advice


def test_a_long_list_of_cpus_is_broken_between_numbers(build, derive):
    lists = [",".join(map(str, range(first, 96, 2))) for first in (0, 1)]

    def interleave(node):
        for numa, cpus in zip(node["numa"], lists):
            numa["cpus"] = cpus

    assert explained(derive("nvidia-dgx-1", interleave), "gpu:7", "0", build) == lists[1]


@pytest.mark.parametrize("name", ["domain-above-ffff", "nvidia-dgx-2", "oci-a100-dual-port",
                                  "dgx-a100-two-addresses", "made-up-bonds"])
def test_every_line_fits_80_columns(name):
    text = PLAIN.run(name, "sh", "-ec", "fi_affinity show; fi_affinity explain gpu:0; "
                     "fi_affinity traffic --interval 0.001").stdout
    assert max(map(len, text.splitlines())) <= 80
