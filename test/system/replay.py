"""The captures in test/captures, and what the command makes of one.  No simulator runs."""
import json
import subprocess

from harness import NODE_FILES, PLAIN, TEST, load_node

CAPTURES = TEST / "captures"
NAMES = sorted(path.stem for path in CAPTURES.glob("*.json"))


def load(name):
    return json.loads((CAPTURES / f"{name}.json").read_text())


def store(name, capture):
    """With a line for each NIC, GPU and place."""
    text = json.dumps(capture).replace('{"name": "', '\n{"name": "').replace(
        ', {"pci"', ',\n{"pci"').replace(", \n", ",\n")
    (CAPTURES / f"{name}.json").write_text(text + "\n")


def wanted(name):
    """The keys expect, distinct and warns: its node file's, or else its own."""
    return load_node(NODE_FILES[name]) if name in NODE_FILES else load(name)


def ask(capture, *words):
    """The JSON that a command prints, and its warnings."""
    done = subprocess.run(["fi_affinity", *words, "--json", "--from", "-"], text=True,
                          input=json.dumps(capture), capture_output=True, timeout=60,
                          env=PLAIN.environment())
    return json.loads(done.stdout or "null"), done.stderr


def places(capture, target):
    """A target's ranking in libfabric's lists."""
    answer, _ = ask(capture, "explain", target)
    return answer["libfabric_ranking"] or answer["ranking"]


def summary(capture):
    """Each GPU's own NICs and the rest in order, and the rule that drops each NIC."""
    lines = []
    for target in [gpu["pci"] for gpu in capture["gpus"]] or ["cpu"]:
        ranking = places({**capture, "process": {**capture["process"], "local_rank": 0}}, target)
        lines.append(" ".join([f"{target}:", *(place["nic"] + "*" * place["own"]
                                               for place in ranking)]))
    lines += sorted(f"{place['nic']}: {place['rule']}" for place in ranking if place["rule"])
    return "".join(f"{line}\n" for line in lines)
