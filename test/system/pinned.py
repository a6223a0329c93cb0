"""Reads what fi_affinity env prints."""
import shlex

from harness import PLAIN


def exported(done):
    pairs = [shlex.split(line)[1].split("=", 1) for line in done.stdout.splitlines()]
    return {name: value for name, value in pairs if name != "NICAFF_PINNED"}


def pins(node, *options, build=PLAIN, **variables):
    return exported(build.run(node, "fi_affinity", "env", *options, **variables))


def ports(nics):
    return ",".join(f"{nic}:1" for nic in nics)
