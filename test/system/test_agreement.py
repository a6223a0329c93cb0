"""On random machines whose NICs all have addresses, every product gives one order."""
import json
import random
from itertools import count

import pytest

from harness import PLAIN
from probe import commands, in_child, own_nics, run, ucx_nics

NUMA = [{"id": 0, "package": 0, "cpus": "0-1"}, {"id": 1, "package": 0, "cpus": "2-3"},
        {"id": 2, "package": 1, "cpus": "4-7"}]
ALL = 100


def random_devices(dice):
    """GPUs and cards of one or two ports, each on one of three switches or on a root port."""
    slots, buses = count(), [count(0x40 * n + 3) for n in range(3)]

    def place():
        numa, slot = dice.randrange(3), next(slots) + 1
        root = 0x40 * numa
        if dice.random() < 0.7:
            path = [f"{root:02x}:00.0", f"{root + 1:02x}:00.0", f"{root + 2:02x}:{slot:02x}.0",
                    f"{next(buses[numa]):02x}:00."]
        else:
            path = [f"{root:02x}:{slot:02x}.0", f"{root + 0x20 + slot:02x}:00."]
        *bridges, card = (f"0000:{address}" for address in path)
        return lambda function: {"numa": numa, "path": [*bridges, f"{card}{function}"]}

    gpus = [{"kind": "gpu", "vendor": "nvidia", **place()(0)} for _ in range(dice.randint(1, 4))]
    nics = []
    for _ in range(dice.randint(3, 7)):
        at = place()
        card = {"kind": "nic", "link": dice.choice(["InfiniBand", "InfiniBand", "Ethernet"]),
                "gbps": dice.choice([400, 400, 400, 200, 25]),
                "device_id": dice.choice(["1021", "1021", "a2dc"])}
        nics += [{**card, **at(port), "up": len(nics) < 2 or dice.random() < 0.8}
                 for port in range(dice.choice([1, 1, 2]))]
    for nic, number in zip(nics, dice.sample(range(10, 10 + len(nics)), len(nics))):
        nic["name"] = f"mlx5_{number}" if number % 2 else f"roce{number - 4}"
    return sorted(gpus, key=lambda gpu: gpu["path"][-1]), nics


@pytest.mark.parametrize("seed", range(12))
def test_the_plugin_the_library_env_and_show_give_one_order(tmp_path, seed):
    dice = random.Random(seed)
    gpus, nics = random_devices(dice)
    names, steady = [nic["name"] for nic in nics], nics[0]["name"]
    settings = {"config": tmp_path / "map", "tree": dice.choice(["hwloc", "sysfs"]),
                "exclude": ",".join(dice.sample(names[1:], dice.randrange(2)))}
    settings["config"].write_text("".join(
        f"gpu:{gpu} {' '.join(dice.sample(names[1:], dice.randrange(3)))} {steady}\n"
        for gpu in range(len(gpus))))
    dice.shuffle(nics)
    node = tmp_path / "node.json"
    node.write_text(json.dumps({"numa": NUMA, "devices": gpus + nics}))

    cases = [{"policy": policy, "device": f"gpu:{gpu}", "limit": dice.choice([1, 2, 3, ALL, "own"])}
             for policy in ("auto", "manual") for gpu in range(len(gpus))]
    answers = iter(run(PLAIN, "library", node, "start", "open", *(
        step for case in cases for step in (*in_child({**case, "limit": None}, "rank", "list"),
                                            *in_child({**case, "limit": ALL}, "list"),
                                            *in_child(case, "list"))), **settings))
    *exported, auto, manual = commands(PLAIN, node, [
        *("env --policy {policy} --device {device} --limit {limit}".format(**c) for c in cases),
        "show --json --policy auto", "show --json --policy manual"], **settings)

    up = {nic["name"] for nic in nics if nic["up"]}
    for case, env, shown in zip(cases, exported, own_nics(auto) + own_nics(manual), strict=True):
        ranked, whole, network, limited = (next(answers) for _ in range(4))
        usable = [row.nic for row in ranked.rows if row.usable == "1"]
        assert all("whose ports are all down" in warning for warning in whole.warnings), case
        assert whole.nics() == [nic for nic in ranked.nics() if nic in up], case
        assert shown == ranked.own == usable[:len(shown)] != [], case
        assert network.nics() == usable[:max(len(network.nics()), len(shown))], case
        kept = shown if case["limit"] == "own" else network.nics()[:case["limit"]]
        assert limited.nics() == kept, case

        # Where a map mixes link layers, UCX gets every GPU's own NICs.
        mapped = list(dict.fromkeys(sum(own_nics(manual), [])))
        mixed = len({nic["link"] for nic in nics if nic["name"] in mapped}) > 1
        assert ucx_nics(env) == (mapped if mixed and case["policy"] == "manual" else kept), case
