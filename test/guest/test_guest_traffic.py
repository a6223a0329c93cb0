"""fi_affinity traffic on a real kernel's counters."""
import json
import re

import pytest

from guest import NO_PLUGIN, OWN_NICS

pytestmark = pytest.mark.xdist_group("guest")

PINGPONG = """pingpong='fi_pingpong -p verbs -e msg -I 16 -S 65536'
    $pingpong >server &
    until ss -Hltn sport = 47592 | grep -q .; do kill -0 $!; sleep 0.1; done
    fi_affinity traffic --json --output json -- fi_affinity traffic -- $pingpong 127.0.0.1 >&2
    wait $!
    cat json"""

# 16 messages of 64 packets, each way.
PACKETS = 2048


@pytest.mark.parametrize("plugin, carrier", [
    (NO_PLUGIN, "rxe_nic0"), ({}, OWN_NICS[0])],
    ids=["stock", "plugin"])
def test_the_load_is_on_the_nic_that_pingpong_took(guest, plugin, carrier):
    before = guest.sent_packets()[carrier]
    done = guest.run(PINGPONG, policy="auto", device="gpu:0", **plugin)
    by_kernel = guest.sent_packets()[carrier] - before

    nics = {nic["name"]: nic for nic in json.loads(done.stdout)["nics"]}
    assert PACKETS <= nics[carrier]["sent"] <= by_kernel
    assert nics[carrier]["unit"] == "packets"
    assert {name for name in nics if nics[name]["verdict"] == "idle"} == {*OWN_NICS} - {carrier}
    assert re.findall(r"^ +(\d) (\S+) .* #+$", done.stderr, re.M) == [
        (str(OWN_NICS.index(carrier)), carrier)]
