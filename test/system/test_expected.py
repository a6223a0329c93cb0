"""Each node's results against those stored in test/expected.

After a change that is meant to alter them, rewrite them and read the diff:

    NICAFF_REWRITE=1 scripts/test.sh -k stored_results
"""
import json
import os
from functools import partial

import pytest

from harness import NODE_NAMES, PLAIN, TEST, load_node, provider_of, settings_for, topology_of
from nodesim.simulator.batch import run_all
from probe import GIGA, lists

EXPECTED = TEST / "expected"

# Its value is a digest of the other variables.
NOT_STORED = "NICAFF_PINNED"


def plugin_sections(name, gpus):
    provider = provider_of(name)
    answers = lists(PLAIN, name, [settings_for(provider, device=gpu) for gpu in gpus], provider,
                    **settings_for(provider, policy="auto"), **topology_of(name))
    yield "plugin: order under auto", [
        " ".join([gpu, *answer.nics(), *["(warns)"] * bool(answer.warnings)])
        for gpu, answer in zip(gpus, answers)]
    yield "plugin: Gb/s", [f"{nic} {speed / GIGA:g}" for nic, speed in sorted(
        {(row.nic, row.speed) for answer in answers for row in answer.rows})]


def show_lines(output):
    return [f"{gpu['pci']} {gpu['nic']}, owns {' '.join(gpu['nics']) or None}"
            for gpu in json.loads(output)["gpus"]]


def map_lines(output):
    return [" ".join(line.split()) for line in output.splitlines() if not line.startswith("#")]


def env_lines(output):
    return [line.removeprefix("export ") for line in output.splitlines() if NOT_STORED not in line]


def check_lines(output):
    return [finding["id"] for finding in json.loads(output)["findings"]]


def explain_lines(output):
    return [f"{place['nic']} {place['distance']} {place['steps'] or ''}".rstrip()
            for place in json.loads(output)["ranking"]]


def command_sections(name, node, gpu):
    cpus = next(numa["cpus"] for numa in node["numa"] if numa["cpus"])
    readers = {
        "fi_affinity show --json": show_lines,
        "fi_affinity map": map_lines,
        f"fi_affinity env --device {gpu}": env_lines,
        "fi_affinity check --json": check_lines,
        f"fi_affinity explain --json {gpu}": explain_lines,
        **{f"NODESIM_CPUS={cpus} LOCAL_RANK={rank} fi_affinity explain --json cpu": explain_lines
           for rank in (0, 1)},
    }
    provider = provider_of(name)
    if provider != "verbs":
        [policy] = settings_for(provider, policy="auto")
        readers = {f"{policy}=auto " * (reader is check_lines) + f"{command} --provider {provider}":
                   reader for command, reader in readers.items()}
    results = run_all(partial(PLAIN.run, name, **topology_of(name)),
                      {command: ["env", *command.split()] for command in readers})
    for command, done in results.items():
        assert done.status in (0, 1) and done.stdout, (command, done)
        title = f"{command} (status {done.status})" if done.status else command
        yield title, readers[command](done.stdout)


@pytest.mark.parametrize("name", NODE_NAMES)
def test_stored_results(name):
    node = load_node(name)
    gpus = list(node["expect"])
    sections = [*plugin_sections(name, gpus), *command_sections(name, node, gpus[0])]
    text = "\n".join("".join(f"{line}\n" for line in [f"[{title}]", *lines])
                     for title, lines in sections)
    path = EXPECTED / f"{name}.txt"
    if os.environ.get("NICAFF_REWRITE"):
        path.write_text(text)
    assert text == path.read_text(), __doc__


def test_no_stored_result_outlives_its_node():
    assert {path.stem for path in EXPECTED.iterdir()} <= set(NODE_NAMES)
