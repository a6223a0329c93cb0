"""What show's matrix and explain tell a reader."""
import json
import re

import pytest

from harness import NODES, PLAIN, load_node
from machines import A100, DGX1, H100, H100_NICS, TWO_ADDRESSES, with_driver, with_nics
from probe import commands

FAR_POD = "pod-one-gpu-far-nic"
TWO_FABRICS = NODES / "faults/two-infiniband-fabrics.json"
IN_FORCE = {"policy": "auto", "device": "gpu:rank"}


def matrix(text):
    """{GPU's address: {NIC: cell}}, from however many tables."""
    cells = {}
    for table in re.findall(r"^GPU PCI .*?\n\n", text, re.M | re.S):
        heading, *rows = (line.split() for line in table.strip().splitlines())
        for row in rows:
            assert len(row) == len(heading)
            cells.setdefault(row[1], {}).update(zip(heading[3:], row[3:]))
    return cells


def show(node, build=PLAIN, **variables):
    return build.run(node, "fi_affinity", "show", "--all", **variables).stdout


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
    assert matrix(text)["0000:1b:00.0"]["mlx5_0"] == "(PXB)" and "( ) down" in text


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
    assert len(matrix(text)) == 8 and "pod" not in text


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
    text = PLAIN.run(name, "sh", "-ec", "fi_affinity show; fi_affinity show --all; "
                     "fi_affinity explain gpu:0; fi_affinity traffic --interval 0.001").stdout
    assert max(map(len, text.splitlines())) <= 80


def outputs(node, *lines, build=PLAIN, **variables):
    """Of lines that succeed in silence: parsed if JSON, else with each paragraph on one line."""
    done = commands(build, node, lines, **variables)
    assert {(each.status, each.stderr) for each in done} == {(0, "")}
    return [json.loads(each.stdout) if "--json" in line else each.stdout.replace("\n    ", " ")
            for line, each in zip(lines, done)]


def test_the_aws_p5_fits_one_screen_and_names_every_nic():
    text = PLAIN.run("aws-p5-48xl", "fi_affinity").stdout
    lines = text.splitlines()
    assert len(lines) <= 23 and max(map(len, lines)) <= 80 and " - " not in text
    assert {gpu: set(re.findall(r"rdmap\w+", line)) for line in lines
            for gpu in re.findall(r"0000:\S+", line)} == {
        gpu: set(nics) for gpu, nics in load_node("aws-p5-48xl")["expect"].items()}
    assert text == re.sub(" +\n", "\n", text)


def test_the_short_form_keeps_what_is_wrong(build, derive):
    [text] = outputs(derive(H100, with_nics(mlx5_3={"up": False})), "show", build=build)
    assert re.search(r"\nmlx5_3 .* down ", text) and "\nmlx5_4 " not in text
    [text] = outputs("made-up-bonds", "show", build=build)
    assert re.search(r"\nmlx5_bond_1 .* 1/2 up", text) and "\nmlx5_bond_0 " not in text


@pytest.mark.parametrize("policy", ["auto", "manual"])
def test_explain_has_shows_codes(policy, tmp_path):
    (tmp_path / "map").write_text("gpu:3 mlx5_2\n" + "".join(
        f"gpu:{number} mlx5_0\n" for number in range(8) if number != 3))
    table, text = outputs(A100, "show --all", "explain 3", policy=policy, config=tmp_path / "map")
    codes = {nic: code for nics, code in re.findall(r"\d\. ([\w, ]+): (\w+),", text)
             for nic in nics.split(", ")}
    row = {nic: cell.rstrip("*") for nic, cell in matrix(table + "\n")["0000:4e:00.0"].items()}
    assert codes == row and set(row.values()) == {"PXB", "SYS"}


def test_they_name_the_rule_that_drops_a_nic():
    text, explained = outputs(H100, "show", "explain --json 0")
    rules = {place["nic"]: place["rule"] for place in explained["ranking"]}
    assert {nic for nic in rules if not rules[nic]} == set(H100_NICS)
    assert rules["mlx5_2"] == "link-layer"
    assert dict(re.findall(r"^(mlx5_\d+) .* (\S+)$", text, re.M)) == {
        nic: rule for nic, rule in rules.items() if rule}


def test_they_say_what_is_in_force(tmp_path):
    (tmp_path / "site").write_text("#\nFI_VERBS_NIC_AFFINITY_POLICY=auto\n")
    for variables, options, lacks in [
            ({}, "", ["FI_VERBS_NIC_AFFINITY_POLICY=auto", "FI_VERBS_AFFINITY_DEVICE=gpu:rank"]),
            ({"site": tmp_path / "site"}, "", ["FI_VERBS_AFFINITY_DEVICE=gpu:rank"]),
            ({**IN_FORCE, "policy": "off"}, "", ["FI_VERBS_NIC_AFFINITY_POLICY=auto"]),
            ({"device": "cpu"}, "--policy auto", []),
            ({"site": tmp_path / "site", "device": "gpu:rank"}, "", None)]:
        *texts, shown, explained = outputs(DGX1, *(f"{line} {options}" for line in (
            "show", "explain", "show --json", "explain --json")), **variables)
        assert shown["policy_in_force"] == explained["policy_in_force"] == (lacks is None)
        for text in texts:
            advice = re.search("Not in force: (.*)", text)
            assert (advice and re.findall(r"FI_\S+", advice[1])) == lacks
            assert ("site:2: FI_VERBS_NIC_AFFINITY_POLICY=auto" in text) == ("site" in variables)


def test_a_target_on_the_command_line_puts_nothing_in_force():
    text, facts = outputs(DGX1, "explain 3", "explain 3 --json", policy="auto")
    assert re.search("Not in force: .* FI_VERBS_AFFINITY_DEVICE=gpu:rank", text)
    assert not facts["policy_in_force"]
    assert outputs(DGX1, "explain 3 --json", **IN_FORCE)[0]["policy_in_force"]


def test_they_say_what_they_assumed(derive):
    text, facts = outputs(DGX1, "show", "show --json")
    assert re.search("Assumed: .*numbered in PCI order", text) and len(facts["assumed"]) == 1
    text, facts = outputs(derive(DGX1, with_driver()), "show", "show --json")
    assert "Assumed" not in text and facts["assumed"] == []


def test_they_say_when_the_plugin_stands_aside_and_how_to_mend_it(build):
    *texts, shown, explained, named, mended, quiet = outputs(
        TWO_FABRICS, "show", "explain", "show --json", "explain --json", "explain --json 2",
        "show --json --network mlx5_0", "show --json --rails isolated", build=build, **IN_FORCE)
    for text in texts:
        assert re.search("The plugin stands aside: mlx5_0 and mlx5_1 .*\nRemedy: .*_NETWORK", text)
    assert [facts["stands_aside"] for facts in (shown, explained, named, mended, quiet)] == [
        True, True, False, False, True]
    assert shown["rails_apart"] == explained["rails_apart"] == named["rails_apart"]
    assert "_NETWORK" in shown["rails_apart"]["remedy"] and mended["rails_apart"] is None


def test_they_name_the_missing_route(derive):
    node = derive(H100, with_nics(**{
        name: {"link": "Ethernet", "address": f"10.{rail}.0.7/16", "routed": False}
        for rail, name in enumerate(H100_NICS)}))
    text, told = outputs(node, "show", "show --rails connected", **IN_FORCE)
    assert re.search("stands aside: .*no route.*\nRemedy: add a route", text)
    assert "stands aside" not in told


def test_they_say_where_libfabrics_plan_differs(build):
    show, explain, shown, explained = outputs(
        TWO_ADDRESSES, "show", "explain 2", "show --json", "explain --json 2", build=build)
    assert "LIBFABRIC" in show and re.search(r"0000:47:00.0 mlx5_[23] mlx5_0 ", show)
    assert "In libfabric's lists, mlx5_0 is first" in explain
    assert "no IPv4 address" in show and "no IPv4 address" in explain
    assert [gpu["libfabric_nics"] for gpu in shown["gpus"]] == list(
        load_node(TWO_ADDRESSES)["expect"].values())
    assert explained["libfabric_ranking"][0]["nic"] == "mlx5_0"


def test_they_are_silent_about_libfabric_where_it_has_the_same_plan():
    show, explain, facts = outputs(DGX1, "show", "explain 2", "show --json", **IN_FORCE)
    assert "libfabric" not in (show + explain).lower() and "mlx5_1" in explain
    assert {gpu["libfabric_nics"] for gpu in facts["gpus"]} == {None}


@pytest.mark.parametrize("hiding", [{"FI_VERBS_IFACE": "ibp24s0"},
                                    {"FI_VERBS_DEVICE_NAME": "mlx5_4"}], ids=["iface", "name"])
def test_they_agree_with_the_plugin_where_the_provider_hides_the_nearest_nic(libfabric, hiding):
    variables = {"policy": "auto", "device": "gpu:3", "limit": 1, "LD_LIBRARY_PATH": libfabric,
                 **hiding}
    [first] = PLAIN.fi_info(H100, "-t", "FI_EP_MSG", **variables).nics()
    shown, explained = outputs(H100, "show --json", "explain --json", **variables)
    assert first == shown["gpus"][3]["nic"] == explained["ranking"][0]["nic"] != H100_NICS[3]


def test_the_plugins_limit_is_not_taken_for_the_providers_filter():
    [shown] = outputs(H100, "show --json", policy="auto", device="gpu:3", limit=1,
                      FI_VERBS_DEVICE_NAME="mlx5")
    assert [gpu["nic"] for gpu in shown["gpus"]] == H100_NICS
