"""Which libfabric provider serves a NIC, or a node's GPUs."""
from .tree import Json

PROVIDERS = ("verbs", "efa", "cxi")


def provider_of(nic: Json) -> str:
    provider: str = nic.get("provider", "verbs")
    if provider not in PROVIDERS:
        raise ValueError(f"provider {provider!r} is none of {', '.join(PROVIDERS)}")
    return provider


def node_provider(node: Json) -> str:
    """That of the NICs which the node expects."""
    expected = {name for names in node.get("expect", {}).values() for name in names}
    return next((provider_of(nic) for nic in node["devices"] if nic.get("name") in expected),
                "verbs")
