"""Each allocation that our own code makes fails in turn."""
import pytest

from harness import ASAN, PLAIN, device_of
from machines import BONDS, H100, H100_NICS, with_driver
from probe import ENOMEM, STOCK, in_child, run

# The second GPU is nearest to the second NIC, and the file agrees.
TOPOLOGY = """<system><cpu numaid="0"><pci busid="ffff:ff:01.0">
<pci busid="0000:23:00.0"/><pci busid="0000:24:00.0"/></pci></cpu></system>"""


@pytest.fixture
def small_node(derive):
    """Two GPUs and two bonds, since each file in a directory is an allocation."""
    def make(vendor):
        def edit(node):
            node.update(devices=node["devices"][:4], bonds=node["bonds"][:2])
            for device in node["devices"]:
                device["path"] = device["path"][-1:]
            node["bonds"][1]["vlan"] = "bond1.7"
            device_of(node, "mlx5_bond_0")["accessible"] = True
            with_driver(vendor, tiles=[1, 1])(node)
        return derive(BONDS, edit)
    return make


@pytest.fixture
def files(tmp_path):
    (tmp_path / "topology").write_text(TOPOLOGY)
    (tmp_path / "map").write_text("gpu:0 bond0\ngpu:1 bond1\n")
    return {"topology": tmp_path / "topology", "config": tmp_path / "map"}


def fail_each(build, name, node, owner, before, step, after, **variables):
    """Yields, for no failure and then for each, the answer to the step and those after it."""
    def attempt(numbers):
        steps = [word for number in numbers for word in in_child(
            {}, f"fail {number} {owner}", step, "stop-failing", *after)]
        answers = run(build, name, node, *before, *steps, **variables)
        return [answers[n:n + 2 + len(after)] for n in range(0, len(answers), 2 + len(after))]

    [(sound, count, *rest)] = attempt([0])
    assert count.ret > 10
    yield sound, *rest
    for number, (answer, made, *rest) in enumerate(attempt(range(1, count.ret + 1)), 1):
        assert made.ret >= number
        yield answer, *rest


@pytest.mark.parametrize("build, vendor, policy", [
    (ASAN, "nvidia", "auto"), (ASAN, "amd", "manual"), (PLAIN, "nvidia", "auto"),
    (PLAIN, "intel", "manual"), (PLAIN, "habana", "manual")],
    ids=lambda value: getattr(value, "name", value))
def test_the_plugin_loses_no_entry_and_recovers(small_node, files, build, vendor, policy):
    node = small_node(vendor)
    # One pass through the plugin, so that a later one cannot hide what went wrong.
    before = ["start", "want-provider verbs;^ofi_rxm;^ofi_rxd"]
    [stock] = run(build, "failing-caller", node, *before, "list", **STOCK)
    (sound, _), *failures = fail_each(
        build, "failing-caller", node, "libverbs-affinity", before, "list", ["list"],
        policy=policy, device="gpu:1", limit=1, speed="bond1=800", **files)
    assert sound.nics() == ["mlx5_bond_1"] and len(stock.rows) == 2 * len(sound.rows)
    for number, (answer, again) in enumerate(failures, 1):
        if answer != sound:
            assert answer.entries == stock.entries and "out of memory" in answer.warning, number
        assert again == sound, number


@pytest.mark.parametrize("step", ["rank gpu:1", "reorder gpu:1"])
def test_the_library_says_so_leaves_the_list_and_recovers(small_node, files, step):
    before = ["open", "entry name=mlx5_bond_0", "entry pci=0000:13:00.0", "entry name=mlx5_bond_1"]
    (sound, _), *failures = fail_each(ASAN, "failing-library", small_node("nvidia"), "libnicaff",
                                      before, step, [step], **files)
    assert sound.first == "mlx5_bond_1"
    assert any(answer.ret == ENOMEM for answer, _ in failures)
    for number, (answer, again) in enumerate(failures, 1):
        assert answer == sound or (answer.ret == ENOMEM and answer.nics() in (
            [], ["mlx5_bond_0", "", "mlx5_bond_1"])), number
        assert again == sound, number


def test_a_process_short_of_memory_takes_the_tree_from_sysfs():
    """hwloc would crash."""
    spares = [*range(0, 1024, 64), 3072, 200000]
    steps = [step for spare in spares for step in in_child(
        {}, f"spare {spare}", "rank gpu:7", "is-loaded libhwloc")]
    *answers, right, loaded = run(PLAIN, "failing-library", H100, "open", *steps, "rank gpu:7",
                                  "is-loaded libhwloc")
    assert (right.first, loaded.ret) == (H100_NICS[7], 1)
    for spare, answer, loaded in zip(spares, answers[::2], answers[1::2]):
        assert answer == right or (answer.ret == ENOMEM and spare < 1024), spare
        assert not loaded.ret, spare
