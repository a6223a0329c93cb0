"""fi_affinity's show, explain and map, and that all of nicaff agrees."""
import json
import re
import subprocess

import pytest

from harness import NO_HWLOC, PLAIN, device_of, load_node, topology_of
from machines import A100, VARIED_NODES, without

ODD_NAMES = ["a'b\"c", "$(touch x)`y`", "back\\slash&amp;", "caf\u00e9 1"]


def chosen(table):
    return dict(re.findall(r"^ *[\d-]+ (\S+:\S+\.\d) (\S+) ", table, re.M))


def chosen_in_json(text):
    return {gpu["pci"]: gpu["nic"] for gpu in json.loads(text)["gpus"]}


def with_odd_names(node):
    for nic, name in zip([d for d in node["devices"] if d["kind"] == "nic"], ODD_NAMES):
        nic["name"] = name


def with_18_nics(node):
    for nic in [d for d in node["devices"] if d.get("link") == "InfiniBand"]:
        node["devices"].append({**nic, "name": nic["name"] + "_b", "netdev": nic["netdev"] + "b",
                                "path": [*nic["path"][:-1], nic["path"][-1][:-1] + "1"]})


@pytest.mark.parametrize("name", VARIED_NODES)
def test_every_command_and_the_plugin_name_the_same_nic(name, tmp_path):
    """Each GPU's processes run side by side, since fi_info mostly sleeps."""
    expect = load_node(name)["expect"]
    script = r"""
        cd "$0"
        export FI_PROVIDER=verbs
        fi_affinity > table & fi_affinity --json > json & fi_affinity capture capture &
        fi_affinity map > map
        for gpu; do
            export FI_VERBS_AFFINITY_DEVICE=$gpu
            fi_affinity explain $gpu > $gpu.explain &
            fi_affinity exec -- printenv NVSHMEM_HCA_LIST > $gpu.exec &
            FI_VERBS_NIC_AFFINITY_POLICY=auto fi_info > $gpu.auto &
            FI_VERBS_NIC_AFFINITY_POLICY=manual FI_VERBS_NIC_AFFINITY_CONFIG=map \
                fi_info > $gpu.manual &
        done
        wait"""
    assert PLAIN.run(name, "sh", "-c", script, tmp_path, *expect, **topology_of(name)).stderr == ""

    def first(file, pattern):
        return re.search(pattern, (tmp_path / file).read_text()).group(1)

    table = (tmp_path / "table").read_text()
    by_json = chosen_in_json((tmp_path / "json").read_text())
    assert chosen(table) == by_json and by_json.keys() == expect.keys()
    for gpu, nic in by_json.items():
        assert nic in expect[gpu]
        assert first(f"{gpu}.explain", r" 1\. (\S+):") == nic
        assert first(f"{gpu}.exec", r"(.*):1\n") == nic
        assert first(f"{gpu}.auto", r"domain: (\S+)") == nic
        assert first(f"{gpu}.manual", r"domain: (\S+)") == nic
    elsewhere = "nvidia-dgx-1" if name == A100 else A100
    replayed = PLAIN.run(elsewhere, "fi_affinity", "--from", tmp_path / "capture").stdout
    assert replayed == re.sub("Set: NCCL_TOPO_FILE.*\n", "", table)


def test_show_gives_each_distance_and_each_nics_facts(build):
    table = build.run("made-up-bonds", "fi_affinity", "show", "--all", COLUMNS=200).stdout
    assert re.search(r"1 0000:23:00.0 mlx5_bond_1 (SYS +){4}NODE +PIX\*( +NODE){3}\n", table)
    assert re.search(r"\nmlx5_bond_1 +0000:24:00.0 +0 up +Eth +400 bond1, 1/2 up\b", table)
    assert "\x1b" not in table


def test_json_has_the_same_facts(build):
    facts = json.loads(build.run("made-up-bonds", "fi_affinity", "show", "--json").stdout)
    assert facts["gpus"][1]["distances"][5] == {
        "nic": "mlx5_bond_1", "distance": "switch", "steps": 2}
    assert facts["nics"][5] == {
        "name": "mlx5_bond_1", "port": 1, "pci": "0000:24:00.0", "numa": 0, "state": "up",
        "link_layer": "Ethernet", "gbps": 400, "interfaces": ["bond1", "eth2", "eth3"],
        "bond": {"name": "bond1", "mbps": 400000, "shared": False,
                 "members": [{"name": "eth2", "up": True}, {"name": "eth3", "up": False}]}}


def test_16_gpus_and_18_nics_fit_80_columns(derive):
    node = derive("nvidia-dgx-2", with_18_nics)
    narrow = PLAIN.run(node, "fi_affinity", "--all", COLUMNS=80).stdout
    assert max(map(len, narrow.splitlines())) <= 80
    assert len(" ".join(re.findall(r"CHOSEN +(.*)", narrow)).split()) == 18
    wide = PLAIN.run(node, "fi_affinity", COLUMNS=200).stdout
    assert wide.splitlines()[0].split()[3:5] == ["mlx5_0", "mlx5_0_b"]
    assert chosen(wide) == chosen(narrow) and len(set(chosen(wide).values())) == 16


def test_colour_is_for_a_terminal_that_wants_it():
    on_terminal = ["python3", "-c", "import pty; pty.spawn(['fi_affinity', '--all'])"]
    assert "\x1b[1;32mPXB*" in PLAIN.run(A100, *on_terminal, TERM="xterm").stdout
    assert "\x1b" not in PLAIN.run(A100, *on_terminal, TERM="xterm", NO_COLOR=1).stdout


def test_without_gpus_the_rows_are_numa_nodes(build, derive):
    node = derive("nvidia-dgx-1", without("gpu"))
    assert re.findall(r"^ +(\d) (mlx5_\d) .*NODE\*", build.run(node, "fi_affinity").stdout,
                      re.M) == [("0", "mlx5_0"), ("1", "mlx5_2")]
    assert "no GPU" in build.run(node, "fi_affinity", "map", status=1).stderr


def drawn(dot):
    """The labels as Graphviz draws them, and the pairs that it joins with an arrow."""
    graph = json.loads(subprocess.check_output(["dot", "-Tjson"], input=dot, text=True))
    labels = {item["_gvid"]: [op["text"] for op in item.get("_ldraw_", []) if "text" in op]
              for item in graph["objects"]}
    return {labels[edge["tail"]][-1]: labels[edge["head"]][0]
            for edge in graph["edges"] if edge["dir"] == "forward"}


def test_dot_draws_the_pairings(build):
    assert drawn(build.run(A100, "fi_affinity", "--dot").stdout) == chosen(
        build.run(A100, "fi_affinity").stdout)


def test_odd_names_break_no_format(build, derive, tmp_path):
    node = derive("nvidia-dgx-1", with_odd_names)
    by_json = chosen_in_json(build.run(node, "fi_affinity", "--json").stdout)
    assert set(by_json.values()) == set(ODD_NAMES)
    assert drawn(build.run(node, "fi_affinity", "--dot").stdout) == by_json

    (tmp_path / "map").write_text(build.run(node, "fi_affinity", "map").stdout)
    manual = build.run(node, "fi_affinity", "--json", "--config", tmp_path / "map")
    assert chosen_in_json(manual.stdout) == by_json

    script = build.run(node, "fi_affinity", "env").stdout
    listed = subprocess.check_output(["sh", "-c", 'eval "$0"; printenv NVSHMEM_HCA_LIST', script],
                                     cwd=tmp_path, text=True)
    assert sorted(listed.strip().split(",")) == sorted(f"{name}:1" for name in ODD_NAMES)
    assert not (tmp_path / "x").exists()


def test_a_name_that_is_not_utf8_is_escaped_in_json(derive):
    node = derive("nvidia-dgx-1", lambda node: device_of(node, "mlx5_0").update(name="n\udcff"))
    assert json.loads(PLAIN.run(node, "fi_affinity", "--json").stdout)["gpus"][0]["nic"] == r"n\xff"


def test_explain_gives_reasons_and_where_speeds_came_from(build):
    text = build.run("made-up-bonds", "fi_affinity", "explain", "gpu:1", "--exclude", "mlx5_8",
                     speed="roce_rail4=300").stdout
    assert " 1. mlx5_bond_1: PIX, its own, 400 Gb/s from the bond's speed\n    the best" in text
    assert "roce_rail4: NODE, 300 Gb/s from FI_VERBS_NIC_SPEED\n" in text
    assert " 9. mlx5_8: SYS, 400 Gb/s from the port's rate\n    excluded by --exclude" in text


def test_options_override_variables():
    facts = json.loads(PLAIN.run(A100, "fi_affinity", "explain", "--json", "--device", "gpu:7",
                                 "--speed", "50", device="gpu:0", speed="10").stdout)
    assert (facts["pci"], facts["ranking"][0]["nic"]) == ("0000:bd:00.0", "mlx5_8")
    assert (facts["ranking"][0]["gbps"], facts["ranking"][0]["speed_source"]) == (50, "override")


def test_explain_fails_for_an_absent_device():
    assert "out of range" in PLAIN.run(A100, "fi_affinity", "explain", "gpu:8", status=1).stderr


@pytest.mark.parametrize("words", ["show", "explain cpu", "map", "env"])
def test_no_rdma_device_gets_a_message(derive, words):
    node = derive("nvidia-dgx-1", without("nic"))
    done = PLAIN.run(node, "fi_affinity", *words.split(), status=1)
    assert "no RDMA device" in done.stderr and done.stdout == ""


def test_without_hwloc_show_says_the_same():
    done = NO_HWLOC.run(A100, "fi_affinity", "--json")
    assert (done.stdout, done.stderr) == (PLAIN.run(A100, "fi_affinity", "--json").stdout, "")
