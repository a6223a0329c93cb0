"""Reads what fi_affinity env prints."""
import shlex

from harness import PLAIN


def without_interfaces(devices):
    """UCX's list also has the IP interfaces, whose names have no colon."""
    return ",".join(device for device in devices.split(",") if ":" in device)


def exported(done):
    pairs = dict(shlex.split(line)[1].split("=", 1) for line in done.stdout.splitlines())
    return {name: without_interfaces(value) if name == "UCX_NET_DEVICES" else value
            for name, value in pairs.items() if name != "NICAFF_PINNED"}


def pins(node, *options, build=PLAIN, **variables):
    return exported(build.run(node, "fi_affinity", "env", *options, **variables))


def ports(nics):
    return ",".join(f"{nic}:1" for nic in nics)
