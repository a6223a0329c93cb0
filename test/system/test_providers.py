"""The plugin, the library and the command on EFA and Slingshot."""
import json
import shlex
from functools import partial
from itertools import groupby

import pytest

from harness import PLAIN, SETTINGS, libfabric_version, load_node, settings_for
from machines import DGX1, with_nics
from nodesim.simulator.batch import run_all
from probe import ENODEV, call, in_child, lists, use_library
from provider_nodes import (LAST_GPU, NICS_OF, NODE_OF, P5, TIOGA, VERBS_NICS, leak_check,
                            with_verbs_nics, without_plugin)

each_provider = pytest.mark.parametrize("provider", NODE_OF)

# A site's settings, each of which would show in a list that it reached.
FOR_VERBS = {"policy": "auto", "device": LAST_GPU, "limit": 1, "speed": 25, "verbose": 1}

OTHER_STACKS = ("NCCL_IB_HCA", "UCX_NET_DEVICES", "NVSHMEM_HCA_LIST", "EP_NIC_NAME")


def outputs(node, commands, **variables):
    """The commands run side by side."""
    return list(run_all(partial(PLAIN.run, node, **variables), dict(enumerate(commands))).values())


def kinds(answer):
    """The runs of entries with one fabric and endpoint type, each with its NICs."""
    return [(kind, list(dict.fromkeys(row.nic for row in rows))) for kind, rows in
            groupby(answer.rows, lambda row: (row.fabric, row.kind.partition("/")[0]))]


def auto(provider, **more):
    return settings_for(provider, **{"policy": "auto", "device": LAST_GPU, **more})


def test_each_gpu_of_the_p5_owns_four_efas_and_can_open_them(libfabric):
    expect = load_node(P5)["expect"]
    steps = [step for gpu in expect
             for step in in_child(settings_for("efa", device=gpu), "list", "open-domains")]
    answers = call(PLAIN, P5, "start", "want-provider efa", *steps, LD_LIBRARY_PATH=libfabric,
                   **auto("efa", limit="own"))
    assert len(answers) == 2 * len(expect)
    for own, listed, opened in zip(expect.values(), answers[::2], answers[1::2]):
        assert len(kinds(listed)) >= 2 and all(sorted(nics) == own for _, nics in kinds(listed))
        assert opened == listed and (opened.ret, opened.warnings) == (0, [])


@each_provider
def test_nics_are_sorted_within_each_kind_and_every_entry_opens(build, provider, libfabric):
    steps = [NODE_OF[provider], f"want-provider {provider}", "list", "open-domains"]
    stock, _ = call(PLAIN, *steps, LD_LIBRARY_PATH=libfabric)
    listed, opened = call(build, *steps, LD_LIBRARY_PATH=libfabric, **auto(provider),
                          **leak_check(provider, libfabric))
    assert listed.first == NICS_OF[provider][-1] != stock.first
    assert kinds(listed) == [(kind, listed.nics()) for kind, _ in kinds(stock)]
    assert listed.is_reordering_of(stock)
    assert opened == listed and opened.ret == 0


@pytest.mark.parametrize("node", [*NODE_OF.values(), DGX1])
def test_settings_for_verbs_leave_the_others_exactly_stock(node, libfabric):
    asked = [["fi_info", "-p", "efa", "-v"], ["fi_info", "-p", "cxi", "-v"], ["fi_info", "-l"]]
    *ours, our_names, efa, cxi, names = outputs(
        node, [*asked, *(without_plugin(*command) for command in asked)],
        LD_LIBRARY_PATH=libfabric, **FOR_VERBS)
    assert ours == [efa, cxi]
    assert [done.status == 0 for done in ours] == [node == own for own in NODE_OF.values()]

    # libfabric lists the hidden stock verbs beside the plugin.
    def providers(done):
        words = done.stdout.split()
        return [(name, version) for name, version in zip(words[::3], words[2::3])
                if name != "verbs:"]

    assert providers(our_names) == providers(names) != []


@each_provider
def test_one_providers_settings_leave_verbs_in_stock_order(derive, provider):
    node = derive(NODE_OF[provider], with_verbs_nics)
    [answer] = call(PLAIN, node, "list", **auto(provider, limit=1))
    assert (answer.nics(), answer.warnings) == (VERBS_NICS, [])


@each_provider
def test_on_a_mixed_node_each_provider_follows_its_own_settings(derive, provider, libfabric):
    node = derive(NODE_OF[provider], with_verbs_nics)
    verbs, other = call(PLAIN, node, "list", f"want-provider {provider}", "list",
                        LD_LIBRARY_PATH=libfabric, **auto("verbs"),
                        **auto(provider, device="gpu:2", limit=1))
    assert (verbs.nics(), verbs.warnings) == (VERBS_NICS[::-1], [])
    # An older efa gives up at the first device that is no EFA.
    if provider == "efa" and libfabric_version(libfabric) < (2, 3) and not other.rows:
        assert not other.warnings
    else:
        assert (other.nics(), other.warnings) == ([NICS_OF[provider][1]], [])


def test_a_slingshot_nic_that_is_down_is_passed_over(derive):
    node = derive(NODE_OF["cxi"], with_nics(cxi3={"up": False}))
    [answer] = lists(PLAIN, node, [{}], "cxi", **auto("cxi"))
    assert sorted(answer.nics()) == NICS_OF["cxi"] and answer.nics()[-1] == "cxi3"


@each_provider
def test_the_library_ranks_reorders_and_finds_rails(build, provider):
    node, last = NODE_OF[provider], NICS_OF[provider][-1]
    ranked, speed, stock, rails, reordered = use_library(
        build, node, f"rank {LAST_GPU}", f"speed {last}", f"want-provider {provider}", "list",
        f"rails 32 {LAST_GPU}", f"reorder {LAST_GPU}", **leak_check(provider))
    [plugin] = lists(PLAIN, node, [{}], provider, **auto(provider))
    assert ranked.first == last and ranked.nics() == plugin.nics()
    assert speed.rows[0].speed == stock.rows[0].speed > 0
    assert reordered.entries == plugin.entries != stock.entries
    assert [row.nic for row in rails.rows] == plugin.nics()
    assert {(row.fabric, row.kind) for row in rails.rows} == {stock.rows[0][3:5]}


def pins(node, *options, hint=None):
    """The variables that env prints, and those that exec adds."""
    options = ["--device", LAST_GPU, *options]
    before, printed, after = outputs(node, [["env"], ["fi_affinity", "env", *options],
                                            ["fi_affinity", "exec", *options, "--", "env"]])
    assert (printed.status, after.status) == (0, 0), (printed, after)
    assert not hint or [done.stderr.count(hint) for done in (printed, after)] == [1, 1]
    lines = [[shlex.split(line)[1] for line in printed.stdout.splitlines()],
             set(after.stdout.splitlines()) - set(before.stdout.splitlines())]
    return [dict(line.split("=", 1) for line in each) for each in lines]


@each_provider
def test_env_and_exec_narrow_nothing_unless_the_provider_is_named(provider):
    for variables in pins(NODE_OF[provider], "--limit", "1", hint="--provider"):
        assert not [name for name in variables
                    if name in OTHER_STACKS or name.startswith(f"FI_{provider.upper()}_")]


@each_provider
def test_naming_the_provider_sets_its_variables_and_no_other_stacks(provider):
    for variables in pins(NODE_OF[provider], "--provider", provider, "--limit", "1"):
        assert variables.items() >= settings_for(provider, policy="auto", limit="1").items()
        assert not [name for name in variables
                    if name in OTHER_STACKS or name.startswith("FI_VERBS_")]
    [answer] = lists(PLAIN, NODE_OF[provider], [variables], provider, **variables)
    assert (answer.nics(), answer.warnings) == (NICS_OF[provider][-1:], [])


@each_provider
def test_a_few_verbs_nics_beside_them_get_pins_only_on_request(derive, provider):
    node = derive(NODE_OF[provider], with_verbs_nics)
    assert pins(node, hint="--provider") == [{}, {}]
    for variables in pins(node, "--provider", "verbs"):
        assert variables["NVSHMEM_HCA_LIST"] == f"{VERBS_NICS[-1]}:1"
        assert not [name for name in variables if name.startswith(f"FI_{provider.upper()}_")]
        assert not [nic for nic in NICS_OF[provider] if nic in " ".join(variables.values())]


@each_provider
def test_an_inner_exec_keeps_the_outer_ones_provider(provider):
    done = PLAIN.run(NODE_OF[provider], "fi_affinity", "exec", "--provider", provider, "--limit", 1,
                     "--", "env", "LOCAL_RANK=7", "LOCAL_WORLD_SIZE=8", "fi_affinity", "exec", "--",
                     "fi_info", "-p", provider)
    assert {nic for nic in NICS_OF[provider] if nic in done.stdout} == {NICS_OF[provider][-1]}


@each_provider
def test_the_default_kind_is_the_one_opted_in_or_else_the_commonest(derive, provider):
    def kind(node, *options, **variables):
        shown = json.loads(PLAIN.run(node, "fi_affinity", "--json", *options, **variables).stdout)
        return "verbs" if shown["gpus"][-1]["nic"] in VERBS_NICS else provider

    def with_fewer(node):
        with_verbs_nics(node)
        node["devices"] = [device for device in node["devices"]
                           if device.get("name") not in NICS_OF[provider][1:]]

    mostly = derive(NODE_OF[provider], with_verbs_nics)
    assert (kind(mostly, policy="auto"), kind(mostly, "--provider", "verbs")) == (provider, "verbs")
    barely = derive(NODE_OF[provider], with_fewer)
    assert [kind(barely, **settings_for(provider, policy=policy))
            for policy in (None, "off", "auto")] == ["verbs", "verbs", provider]


@each_provider
def test_the_library_answers_for_the_kind_that_it_is_given(build, derive, provider):
    _, reordered, speed, ranked, unknown = use_library(
        build, derive(NODE_OF[provider], with_verbs_nics), "list", f"reorder {LAST_GPU}",
        f"speed {VERBS_NICS[0]}", f"rank {LAST_GPU}", "speed mlx5_9", **leak_check(provider))
    assert (reordered.nics(), speed.rows[0].speed) == (VERBS_NICS[::-1], 100 * 10**9)
    assert ranked.first == NICS_OF[provider][-1] and unknown.ret == ENODEV


@each_provider
def test_verbs_variables_do_not_answer_for_another_provider(provider):
    node, last = NODE_OF[provider], NICS_OF[provider][-1]
    for kind in "verbs", provider:
        variables = settings_for(kind, exclude=last)
        [ranked] = use_library(PLAIN, node, f"rank {LAST_GPU}", **variables)
        explained = PLAIN.run(node, "fi_affinity", "explain", "--json", LAST_GPU, **variables)
        assert ranked.nics()[0] == json.loads(explained.stdout)["ranking"][0]["nic"]
        assert (ranked.nics()[0] == last) == (kind == "verbs")


def test_cxi_attaches_without_the_link_for_efa(tmp_path):
    for name in ("verbs", "cxi"):
        (tmp_path / f"lib{name}-affinity-fi.so").symlink_to(PLAIN.plugin)
    [answer] = lists(PLAIN, TIOGA, [{}], "cxi", FI_PROVIDER_PATH=tmp_path, **auto("cxi"))
    assert answer.first == "cxi3"


@pytest.mark.parametrize("provider, node", [("efa", P5), ("cxi", TIOGA)])
def test_check_says_when_only_verbs_has_a_policy(provider, node):
    [variable] = settings_for(provider, policy="auto")
    unordered, ordered = outputs(node, [["env", f"{name}=auto", "fi_affinity", "check"]
                                        for name in (SETTINGS["policy"], variable)])
    assert "provider-not-ordered" in unordered.stdout and "exec --provider" in unordered.stdout
    assert "provider-not-ordered" not in ordered.stdout
    assert (unordered.status, ordered.status) == (0, 0)


def test_a_capture_keeps_its_provider(tmp_path):
    capture = tmp_path / "tioga.json"
    _, live, replayed, other = (PLAIN.run(TIOGA, "fi_affinity", *words, status=None) for words in (
        ["capture", capture], ["map"], ["map", "--from", capture],
        ["map", "--from", capture, "--provider", "efa"]))
    assert replayed.stdout == live.stdout and "FI_CXI_NIC_AFFINITY_POLICY" in live.stdout
    assert other.returncode == 2 and "cxi" in other.stderr
