"""What the tests know of the nodes with EFA and Slingshot."""
from harness import libfabric_version

P4D, P5, TIOGA = "aws-p4d-24xl", "aws-p5-48xl", "llnl-eas-tioga"
NODE_OF = {"efa": P4D, "cxi": TIOGA}

# In stock order.  The last GPU of each node is nearest to the last NIC.
NICS_OF = {"efa": ["rdmap16s27", "rdmap32s27", "rdmap144s27", "rdmap160s27"],
           "cxi": ["cxi0", "cxi1", "cxi2", "cxi3"]}
LAST_GPU = "gpu:7"

# In stock order, too.
VERBS_NICS = ["mlx5_0", "mlx5_1"]


def with_verbs_nics(node):
    """Adds one beside the first NIC and one beside the last, each on that NIC's bus."""
    nics = [device for device in node["devices"] if device["kind"] == "nic"]
    for name, beside in zip(VERBS_NICS, (nics[0], nics[-1])):
        *bridges, address = beside["path"]
        node["devices"].append({"kind": "nic", "name": name, "link": "InfiniBand", "gbps": 100,
                                "numa": beside["numa"], "path": [*bridges, f"{address[:-4]}02.0"]})


def leak_check(provider, libfabric=None):
    """Stock efa leaks its own entries in libfabric 1.17, 2.0 and 2.3.1."""
    leaks = provider == "efa" and libfabric_version(libfabric) < (2, 6)
    return {"LSAN_OPTIONS": f"detect_leaks={int(not leaks)}"}


def without_plugin(*command):
    """Unlike probe.STOCK it keeps the simulator's own providers, and hides a plugin anywhere."""
    return ["sh", "-c", 'FI_PROVIDER_PATH=${NODESIM_PROVIDERS:-/nonexistent} exec "$@"', "stock",
            *command]
