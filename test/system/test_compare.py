"""fi_affinity compare, and the subnets that it reads."""
import gzip
import json

import pytest

from fleet import (FAULTS, H100_GPUS, capture, card, change, first_release, on_rails, remove, run,
                   save, swap)
from harness import PLAIN, TEST
from machines import A100, H100, H100_NICS, with_nics

SLOW = change("mlx5_4", rate_mbps=200000)


def compare(*paths, status=None):
    done = run("compare", "--json", *paths, status=status)
    result = json.loads(done.stdout)
    assert done.returncode == bool(result["odd"] or result["unreadable"] or result["missing"])
    return result


def oddities(result):
    """{node: [(id, text)]}"""
    return {node: [(each["id"], f"{each['problem']}; {each['cost']}")
                   for each in group["differences"]]
            for kind in result["kinds"] for group in kind["groups"][1:] for node in group["nodes"]}


def ids(result):
    return {node: [kind for kind, _ in found] for node, found in oddities(result).items()}


def hostlists(result):
    return [[group["hostlist"] for group in kind["groups"]] for kind in result["kinds"]]


def harmless(number):
    """What like nodes may differ in."""
    def edit(node):
        node["process"].update(gpus=H100_GPUS[number % 8:], local_rank=number % 8, cpus="0-3")
        change(*H100_GPUS[:number % 8], withheld=True)(node)
        if number % 3:
            change(H100_GPUS[number % 7], pcie=f"2.5x{8 * (number % 3)}")(node)
        if number % 11 == 0:
            change("mlx5_6", withheld=True, address="unknown")(node)
        if number % 5 == 0:
            first_release(node)
    return edit


def test_exactly_the_faulty_of_200_are_named_on_one_screen(tmp_path):
    faulty = {f"n{17 + 20 * index:03}": fault for index, fault in enumerate(FAULTS.values())}
    nodes = {f"n{number:03}": capture(harmless(number)) for number in range(1, 201)}
    folder = save(tmp_path, nodes | {name: capture(*fault[0]) for name, fault in faulty.items()})
    assert oddities(compare(folder)) == {name: list(fault[1].items())
                                         for name, fault in faulty.items()}
    lines = run("compare", folder, status=1).stdout.splitlines()
    assert len(lines) <= 24 and max(map(len, lines)) <= 80
    assert lines[1].startswith("192 alike: n[001-016,018-036,")
    assert lines[-1] == "8 odd nodes among 200"


def test_a_node_that_can_open_no_nic_is_odd_unless_none_can(tmp_path):
    def withhold_all(node):
        for nic in node["nics"]:
            nic["withheld"] = True

    folder = save(tmp_path, {"a": capture(), "b": capture(withhold_all),
                             "c": capture(withhold_all)})
    assert ids(compare(folder)) == {"b": ["other-state"], "c": ["other-state"]}
    assert not compare(folder / "b.json", folder / "c.json")["odd"]


def test_a_fault_of_the_whole_node_takes_one_entry(tmp_path):
    folder = save(tmp_path, {"a": capture(), "b": capture(),
                             "c": capture(change(*H100_NICS, rate_mbps=200000))})
    (folder / "README").write_text("about these nodes")
    text = " ".join(run("compare", folder, status=1).stdout.split())
    assert text.count("runs at") == 1 and "and 7 more like it" in text
    assert text.endswith("1 odd node among 3; 1 file skipped")
    assert [name for name, _ in oddities(compare(folder))["c"]].count("other-speed") == 8


def test_what_the_first_release_did_not_capture_is_no_difference(tmp_path):
    # Each has a plan or a speed that rests on the newer facts.
    names = ["gb300-data-direct", "lenovo-sr675-dpu-on-gpu-switch", "mi300x-rate-reads-40",
             "made-up-bonds"]
    save(tmp_path, {name: capture(node=name) for name in names}
         | {f"{name}-old": capture(first_release, node=name) for name in names[:3]})
    result = compare(tmp_path, TEST / "system/samples/capture-v1.json", status=0)
    assert [len(kind["groups"][0]["nodes"]) for kind in result["kinds"]] == [2, 2, 2, 2]


def test_old_captures_neither_hide_a_fault_nor_lose_their_own(tmp_path):
    nodes = {f"old{number}": capture(first_release) for number in range(5)}
    nodes |= {"a": capture(change("mlx5_0", address="none")), "b": capture(), "c": capture(),
              "old5": capture(SLOW, first_release)}
    assert compare(save(tmp_path, nodes))["odd"] == ["a", "old5"]


@pytest.mark.parametrize("fault", ["half-speed", "no-nic", "swapped"])
def test_a_tie_goes_to_the_sounder_group(tmp_path, fault):
    save(tmp_path, {"a": capture(*FAULTS[fault][0]), "b": capture()})
    text = run("compare", tmp_path, status=1).stdout
    assert "1 taken as usual, with no majority: b\n" in text


def test_a_node_that_is_better_than_most_is_odd_but_at_no_loss(tmp_path):
    result = compare(save(tmp_path, {"a": capture(), "b": capture(SLOW), "c": capture(SLOW)}))
    [difference] = result["kinds"][0]["groups"][1]["differences"]
    assert result["odd"] == ["a"] and not difference["loss"]


def test_other_models_and_layouts_are_other_kinds(tmp_path):
    h200 = change(*H100_GPUS, model="10de:2335")
    result = compare(save(tmp_path, {
        **{f"h{number}": capture() for number in (1, 2, 3)},
        "replaced": capture(change("mlx5_3", model="15b3:1023")),
        "no-gpus": capture(*map(remove, H100_GPUS)),
        "x1": capture(h200), "x2": capture(h200), "x3": capture(h200, SLOW),
        "cx8": capture(change(*H100_NICS, model="15b3:1023", rate_mbps=800000)),
        "a100": capture(node=A100)}))
    assert hostlists(result) == [["h[1-3]", "no-gpus", "replaced"], ["x[1-2]", "x3"],
                                 [None, "a100"], [None, "cx8"]]


def test_a_kind_of_one_node_is_odd_among_many(tmp_path):
    patched = capture(change("mlx5_3", "mlx5_4", model="15b3:101b"), change("mlx5_9", up=False))
    save(tmp_path, {"n1": capture(), "n2": capture(), "patched": patched})
    assert "patched has no like node" in run("compare", tmp_path, status=0).stdout
    save(tmp_path, {"n3": capture()})
    assert ids(compare(tmp_path)) == {"patched": ["other-kind"]}
    assert "patched  it is the only node of its kind" in run("compare", tmp_path, status=1).stdout


@pytest.mark.parametrize("link", [{"pcie": "2.5x1"}, {"pcie": "2.5x1", "max_pcie": "32x1"},
                                  {"pcie": "32x1"}], ids=["idle", "slot", "busy"])
def test_a_gpu_at_one_lane_is_odd(tmp_path, link):
    save(tmp_path, {"a": capture(), "b": capture(change(H100_GPUS[2], pcie="2.5x8")),
                    "c": capture(), "x1": capture(change(H100_GPUS[2], **link))})
    assert oddities(compare(tmp_path)) == {"x1": [(
        "other-pcie-link", "the PCIe link of GPU 2 is x1, not x16; GPU 2 gets 6% of that link")]}


def bond_member_down(node):
    card(node, "mlx5_bond_2")["bond"]["members"][1]["up"] = False


@pytest.mark.parametrize("edit, kind, problem, is_loss", [
    (bond_member_down, "state", "the bond of mlx5_bond_2 has 1 of its members up, not 2", True),
    (change("mlx5_8", excluded=True), "state", "mlx5_8 is excluded, not up", True),
    (change("mlx5_7", link_layer="Ethernet"), "link-layer", "mlx5_7 is Ethernet, not InfiniBand",
     True),
    (change("mlx5_8", pcie="16x16"), "pcie-link", "the PCIe link of mlx5_8 is 16 GT/s, not 64 GT/s",
     True),
    (change("mlx5_8", model="15b3:1023"), "model", "mlx5_8 is of model 15b3:1023, not 15b3:1021",
     False),
    (lambda node: node["numa_nodes"].append({"id": 2, "package": 1, "cpus": "16"}), "numa",
     "the node has 3 NUMA nodes, not 2", True),
], ids=["bond", "excluded", "link-layer", "pcie", "model", "numa"])
def test_a_fact_is_reported_as_its_row_says(tmp_path, edit, kind, problem, is_loss):
    good, odd = capture(node="made-up-bonds"), capture(edit, node="made-up-bonds")
    [found] = compare(save(tmp_path, {"a": good, "b": good, "c": odd}))["kinds"]
    assert [(each["id"], each["problem"], each["loss"])
            for each in found["groups"][1]["differences"]] == [(f"other-{kind}", problem, is_loss)]


def test_a_cards_link_is_reported_once_and_an_extra_card_is_no_loss(tmp_path):
    less = remove("mlx5_11")
    save(tmp_path, {"a": capture(less), "b": capture(less), "more": capture(),
                    "narrow": capture(less, change("mlx5_1", "mlx5_2", pcie="32x8"))})
    assert ids(compare(tmp_path)) == {"more": ["extra-nic"], "narrow": ["other-pcie-link"]}


def test_each_node_is_held_against_the_commonest_value_of_each_fact(tmp_path):
    save(tmp_path, {name: capture(change(name, rate_mbps=200000)) for name in H100_NICS[:3]})
    assert ids(compare(tmp_path)) == dict.fromkeys(H100_NICS[:3], ["other-speed"])


def test_another_mtu_and_rails_that_connect_on_other_nodes_only(derive, tmp_path):
    def live(**keys):
        node = derive(H100, with_nics(**{
            name: {"link": "Ethernet", "address": f"10.{rail}.0.7/16", **keys.get(name, {}),
                   "routed": keys.get("routed", True)} for rail, name in enumerate(H100_NICS)}))
        return json.loads(PLAIN.run(node, "fi_affinity", "capture", "-").stdout)
    good, apart = live(), live(routed=False)
    save(tmp_path / "x", {"a": good, "b": good, "apart": apart, "mtu": live(mlx5_4={"mtu": 1500}),
                          "unasked": good | {"rails": {"state": "no-answer"}}})
    assert oddities(compare(tmp_path / "x")) == {
        "apart": [("other-routing", "the test of the rails on the node gives no-route, not "
                                    "connected; the node gives every rank the same list of NICs")],
        "mtu": [("other-mtu", "the mtu of mlx5_4 is 1024, not 4096; "
                              "GPU 2 may fail to exchange large messages")]}
    compare(save(tmp_path / "isolated", {"a": apart, "b": apart}), status=0)


def test_a_node_that_lost_its_driver_replaces_its_capture_and_is_odd(derive, tmp_path):
    def no_nics(node):
        node["devices"] = [each for each in node["devices"] if each["kind"] != "nic"]
    save(tmp_path, dict.fromkeys("abc", capture()))
    done = PLAIN.run(derive(H100, no_nics), "fi_affinity", "capture", tmp_path / "c.json")
    assert "no RDMA device" in done.stderr
    assert ids(compare(tmp_path)) == {"c": ["missing-nic"] * 12}
    assert "no-rdma-device" in run("check", "--from", tmp_path / "c.json", status=1).stdout


def test_a_card_in_another_slot_and_a_gpu_on_another_nic(tmp_path):
    def move(node):
        [place] = [each for each in node["places"] if each["pci"] == card(node, "mlx5_0")["pci"]]
        place.update(pci="0000:31:00.0", path="pci0000:30/0000:30:03.0")
        change("mlx5_0", pci=place["pci"], physfn=place["pci"], uplink=None)(node)
    named = change(*H100_NICS[1:], named="itself")
    found = oddities(compare(save(tmp_path, {"a": capture(), "b": capture(), "moved": capture(move),
                                             "named": capture(named)})))
    assert [kind for kind, _ in found["moved"]] == ["other-slot"]
    assert found["named"] == [("other-nic", "GPU 0 shares mlx5_3 with GPU 1, rather than mlx5_0; "
                                            "GPU 0 may cross rails")]


def test_virtual_functions_come_and_go(tmp_path):
    def without_them(node):
        node["nics"] = [nic for nic in node["nics"] if nic["pci"] == nic["physfn"]]
    node = "a100-pcie-dual-port-with-vfs"
    save(tmp_path, {"a": capture(node=node), "b": capture(without_them, node=node)})
    assert hostlists(compare(tmp_path)) == [["a,b"]]


def test_bad_captures_are_named_and_other_files_are_skipped(tmp_path):
    save(tmp_path, {"n1": capture(), "n2": capture(), "report": {"odd": []}})
    for name, text in {"n3.json": "srun: error", "n4": "", "n5.cap": json.dumps(capture())[:900],
                       "README": "Our nodes", ".n1.json.swp": "", "n6.pod": json.dumps(capture()),
                       "n10.cluster": "", "n11": "ssh: no route", "n12.txt": "", "login": "denied",
                       "n13.json": '{"error": 503}', "notes.txt": "rack A"}.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "older").mkdir()
    (tmp_path / "loop").symlink_to(".")
    result = compare(tmp_path, tmp_path / "n1.json", tmp_path / "absent", status=1)
    assert hostlists(result) == [["n[1-2],n6.pod"]]
    assert [each["node"] for each in result["unreadable"]] == [
        "absent", "login", "n3", "n4", "n5.cap", "n10.cluster", "n11", "n12.txt", "n13"]
    assert [each["node"] for each in result["skipped"]] == ["README", "notes.txt", "report"]
    assert "no capture to compare" in run("compare", tmp_path / "older", status=2).stderr


def test_gzipped_captures_and_subfolders_are_read(tmp_path):
    save(tmp_path, {"n1": capture(), "n2": capture()})
    save(tmp_path / "rack2", {"n3": capture(SLOW)})
    packed = gzip.compress(json.dumps(capture(SLOW)).encode())
    for name, data in {"n4.json.gz": packed, "n5.gz": packed[:-20], "n6.json": gzip.compress(
            b" " * (17 << 20)), "n7": gzip.compress(json.dumps(capture()).encode())}.items():
        (tmp_path / name).write_bytes(data)
    result = compare(tmp_path)
    assert hostlists(result) == [["n[1-2,7]", "n[3-4]"]]
    [damaged, large] = [each["problem"] for each in result["unreadable"]]
    assert "damaged gzip" in damaged and "16 MiB" in large


@pytest.mark.parametrize("nodes, missing", [
    ("n[01-02],n03", []), ("n[01-02].site,n03.site,empty", []), ("n03.other", ["n03.other"]),
    ("n[01-05,09-10],login,n04", ["n04", "n05", "n09", "n10", "login"]),
    ("r[1-2]n[9-10]-ib", ["r1n9-ib", "r1n10-ib", "r2n9-ib", "r2n10-ib"]),
    (" n01\nn1 n[02, 07],", ["n1", "n07"])])
def test_listed_nodes_that_sent_nothing_are_named(tmp_path, nodes, missing):
    save(tmp_path, dict.fromkeys(["n01", "n02", "n03.site"], capture()))
    if "empty" in nodes:
        (tmp_path / "empty").touch()
    assert compare(tmp_path, "--nodes", nodes)["missing"] == missing


def test_missing_nodes_are_folded(tmp_path):
    text = run("compare", save(tmp_path, {"n1": capture()}), "--nodes=n[1-999]", status=1).stdout
    assert text.endswith("no capture from: n[2-999]\nno odd node among 1, 998 missing\n")


@pytest.mark.parametrize("nodes, message", [
    ("n[1-3", "unmatched"), ("n1]", "unmatched"), ("n[[1]]", "unmatched"), ("n[3-1]", "bad range"),
    ("n[]", "bad range"), ("n[1-]", "bad range"), ("n[a-c]", "bad range"), ("n[1,]", "bad range"),
    ("", "no node"), ("n" + "[1]" * 300, "too long"), ("n[0-4000000000]", "more than 1000000")],
    ids=lambda value: value[:16])
def test_a_bad_list_of_nodes_is_a_usage_error(tmp_path, nodes, message):
    assert message in run("compare", "--nodes", nodes, tmp_path, status=2).stderr


def test_names_fold_and_stay_text(tmp_path):
    names = ["n8", "n9", "n10", "n099", "n100", "r1.pod2", "r2.pod2", "a[1]", "\x1b[2J", "%s"]
    save(tmp_path / "x", dict.fromkeys(names, capture()))
    save(tmp_path / "y", {"%s": capture()})
    [[folded]] = hostlists(compare(tmp_path / "x", tmp_path / "y"))
    assert folded == (f"\\x1b[2J,{tmp_path}/x/%s.json,{tmp_path}/y/%s.json,"
                      "a[1],n[8-10,099-100],r[1-2].pod2")


def test_capture_has_subnets_only_when_asked_and_never_an_address(derive):
    node = derive(H100, with_nics(
        mlx5_0={"address": "10.1.2.77/22", "subnet": "fec0000000000003"},
        mlx5_2={"address": "2001:db8:5::77/64", "subnet": "20010db800050000"},
        mlx5_3={"address": "10.3.0.77/32"}, mlx5_4={"address": "10.4.0.76/31"},
        mlx5_5={"address": "10.5.0.0/24"}))
    saved = json.loads(PLAIN.run(node, "fi_affinity", "capture", "--subnets", "-").stdout)
    assert [card(saved, f"mlx5_{number}")["ip_subnets"] for number in (0, 2, 3, 4, 5)] == [
        ["10.1.0.0/22"], ["2001:db8:5::/64"], [], [], []]
    assert [card(saved, name)["ib_prefix"] for name in ("mlx5_0", "mlx5_2")] == [
        "fec0000000000003", None]
    assert not {"ip_subnets", "ib_prefix"} & set(card(capture(), "mlx5_0"))


def test_a_gpu_on_anothers_rail_is_named_in_any_pod(tmp_path):
    def pod(number):
        return on_rails(lambda rail: f"10.{rail}.{number}.0/24")
    crossed = swap("ip_subnets", "mlx5_5", "mlx5_6")
    nodes = {f"a{number}": capture(pod(0)) for number in range(8)}
    nodes |= {"b0": capture(pod(1)), "b1": capture(pod(1)), "b2": capture(pod(1), crossed),
              "c0": capture(pod(2)), "plain": capture(),
              "stray": capture(pod(0), change("mlx5_0", ip_subnets=["192.0.2.0/24"]))}
    found = oddities(compare(save(tmp_path, nodes)))
    assert {node: [text.partition(";")[0] for _, text in each] for node, each in found.items()} == {
        "b2": ["mlx5_5 is on 10.4.1.0/24, the others' rail for mlx5_6",
               "mlx5_6 is on 10.3.1.0/24, the others' rail for mlx5_5"],
        "stray": ["mlx5_0 is on 192.0.2.0/24, not 10.0.0.0/24"]}
    text = run("compare", tmp_path).stdout
    assert "GPU 3 mlx5_5  10.3.0.0/24 (9)" in text and "neither the cables" in text


@pytest.mark.parametrize("astray", [1, 4, 7])
def test_stray_subnets_are_named_in_either_of_two_pods(tmp_path, astray):
    def node(pod, strays=0):
        return capture(on_rails(
            lambda rail: f"10.{rail}.{99 - pod if rail < strays else pod}.0/24"))
    save(tmp_path, {f"p{pod}n{number}": node(pod, astray * (number == 0))
                    for pod in (1, 2) for number in range(4)})
    found = oddities(compare(tmp_path))
    assert {name: len(each) for name, each in found.items()} == {"p1n0": astray, "p2n0": astray}
    assert found["p2n0"][0][1].startswith("mlx5_0 is on 10.0.97.0/24, not 10.0.2.0/24")


def test_pods_may_share_a_rails_subnet(tmp_path):
    save(tmp_path, {f"n{number}": capture(on_rails(
        lambda rail: f"10.{rail}.{rail and number // 4}.0/24")) for number in range(6)})
    compare(tmp_path, status=0)


def test_a_node_alone_on_its_prefix_is_odd_but_a_second_fabric_is_not(tmp_path):
    def on(prefix):
        return capture(change(*H100_NICS, ib_prefix=f"fec000000000000{prefix}"))
    save(tmp_path, {"a": on(1), "b": on(1), "c": on(1), "d": on(2), "plain": capture()})
    assert ids(compare(tmp_path)) == {"d": ["other-rail"] * 8}
    compare(save(tmp_path, {"e": on(2)}), status=0)


def test_infiniband_prefixes_tell_rails_too(tmp_path):
    def planes(node):
        for rail, name in enumerate(H100_NICS):
            card(node, name)["ib_prefix"] = f"fec000000000000{rail % 2}"
    save(tmp_path, {"a": capture(planes), "b": capture(planes), "c": capture(),
                    "d": capture(planes, swap("ib_prefix", "mlx5_0", "mlx5_3"))})
    found = oddities(compare(tmp_path))
    assert list(found) == ["d"] and "mlx5_0 is on fec0000000000001" in found["d"][0][1]


@pytest.mark.parametrize("subnet, shown", [
    (lambda node, rail: f"10.{rail}.{node}.0/30", "one for each node"),
    (lambda node, rail: f"10.{node // 2}.0.0/16", "3 different")], ids=["links", "pods"])
def test_subnets_that_are_no_rails_make_no_node_odd(tmp_path, subnet, shown):
    save(tmp_path, {f"n{node}": capture(on_rails(lambda rail: subnet(node, rail)))
                    for node in range(5)})
    assert shown in run("compare", tmp_path, status=0).stdout
