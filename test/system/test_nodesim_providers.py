"""The simulator's EFA and Slingshot NICs, as stock libfabric and sysfs show them."""
import subprocess

import pytest

from harness import PLAIN, TEST, node_path
from machines import with_nics
from probe import ENODATA, STOCK, call
from provider_nodes import NICS_OF, P4D, TIOGA, VERBS_NICS, with_verbs_nics


def shell(node, script):
    return PLAIN.run(node, "sh", "-ec", script).stdout.splitlines()


def test_an_efa_has_no_link_layer_and_no_interface():
    assert shell(P4D, """cd /sys/class/infiniband/rdmap16s27
        cat device/vendor ports/1/link_layer ports/1/rate
        basename "$(readlink device/driver)"
        ls -d device/infiniband_verbs/* /dev/infiniband/uverbs0
        find /sys/class /sys/devices/pci* -name net""") == [
        "0x1d0f", "Unknown", "100 Gb/sec (4X EDR)", "efa",
        "/dev/infiniband/uverbs0", "device/infiniband_verbs/uverbs0"]


def test_a_slingshot_nic_has_an_interface_and_no_rdma_device():
    assert shell(TIOGA, """cd /sys/class/cxi/cxi2
        basename "$(realpath device)"
        cat device/vendor device/net/hsn2/speed
        ls /dev/cxi2
        find /sys/class /dev/ -maxdepth 1 -name 'infiniband*'""") == [
        "0000:d5:00.0", "0x17db", "200000", "/dev/cxi2"]


def test_efa_lists_the_efas_and_verbs_only_the_others(derive, libfabric):
    verbs, efa, opened = call(PLAIN, P4D, "list", "want-provider efa", "list", "open-domains",
                              LD_LIBRARY_PATH=libfabric, **STOCK)
    assert verbs.ret == ENODATA
    assert efa.gbps == dict.fromkeys(NICS_OF["efa"], 100) and efa.nics() == NICS_OF["efa"]
    assert opened == efa
    [mixed] = call(PLAIN, derive(P4D, with_verbs_nics), "list", LD_LIBRARY_PATH=libfabric, **STOCK)
    assert mixed.nics() == VERBS_NICS


def test_the_cxi_stand_in_follows_the_node_and_its_filter(derive, libfabric):
    node = derive(TIOGA, with_nics(cxi0={"accessible": False}, cxi1={"up": False},
                                   cxi3={"gbps": 100}))
    verbs, cxi, opened = call(PLAIN, node, "list", "want-provider cxi", "list", "open-domains",
                              LD_LIBRARY_PATH=libfabric, **STOCK)
    assert verbs.ret == ENODATA
    assert cxi.gbps == {"cxi1": 0, "cxi2": 200, "cxi3": 100} and opened == cxi
    [chosen] = call(PLAIN, node, "want-provider cxi", "list", FI_CXI_DEVICE_NAME="cxi3,cxi10",
                    LD_LIBRARY_PATH=libfabric, **STOCK)
    assert chosen.nics() == ["cxi1", "cxi3"]


@pytest.mark.parametrize("edit, complaint", [
    ("tac", "the kinds of entry changed their order"), ("sed '$d'", "LIST CHANGED"),
    ("sed '1{h;d};2G'", "layers disagree")], ids=["kinds", "lost", "layers"])
def test_score_fails_on_a_spoilt_efa_list(tmp_path, edit, complaint):
    """This fi_info edits the plugin's list, in which it gives each entry one line."""
    (tmp_path / "fi_info").write_text(f"""#!/bin/sh
        [ "$FI_EFA_AFFINITY_DEVICE" = 0000:10:1c.0 ] || exec /usr/bin/fi_info "$@"
        /usr/bin/fi_info "$@" | paste - - - - - - | {edit} | tr '\\t' '\\n'""")
    (tmp_path / "fi_info").chmod(0o755)
    done = subprocess.run([TEST / "nodesim/score", node_path(P4D)], capture_output=True, text=True,
                          env=PLAIN.environment(PATH=f"{tmp_path}:/usr/bin:/bin"))
    assert done.returncode == 1 and complaint in done.stdout, done
