"""Gives the same lists of devices to a real stack and to fi_affinity check."""
import json
from functools import partial

from harness import PLAIN
from nodesim.simulator.batch import run_all


def selected_by(node, variable, values, command):
    """For each value: the command's result, and the NICs that check says are selected."""
    def run(*words):
        return run_all(partial(PLAIN.run, node),
                       {value: ["env", f"{variable}={value}", *words] for value in values})

    def nics(done):
        stacks = json.loads(done.stdout)["in_force"]["stacks"]
        return next(set(stack["nics"]) for stack in stacks if stack["variable"] == variable)

    checks = run("fi_affinity", "check", "--json")
    return run(*command), {value: nics(done) for value, done in checks.items()}
