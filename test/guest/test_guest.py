"""Real traffic on a real kernel, judged by each device's packet counters."""
import json
import re
from contextlib import contextmanager

import pytest

from guest import BOND, GPUS, HERE, MPICH, NO_PLUGIN, OWN_NICS, PACKETS_PER_MIB, carriers_in
from harness import PLAIN, device_of, load_node

# One worker runs them all, so that they share a boot.
pytestmark = pytest.mark.xdist_group("guest")

MACHINE = HERE / "machine.json"
FIRST_IN_STOCK_ORDER = "rxe_nic0"
GIGABIT = 10**9


def set_member(guest, state, mbps):
    guest.run(f"""ip link set nic5 {state}
        until grep -qx {state} /sys/class/net/nic5/bonding_slave/mii_status &&
            grep -qx {mbps} /sys/class/net/bond0/speed; do sleep 0.1; done""")


@pytest.fixture
def dead_member(guest):
    try:
        set_member(guest, "down", 100000)
        yield
    finally:
        set_member(guest, "up", 200000)


@contextmanager
def without_addresses(guest, nics):
    def change(verb, wait):
        # The kernel updates the GID table a little later.
        guest.run("\n".join(
            f"""ip address {verb} {nic['address']} dev {nic['netdev']}
            {wait} grep -q :ffff: /sys/class/infiniband/{nic['name']}/ports/1/gids/1
            do sleep 0.1; done"""
            for nic in (device_of(load_node(MACHINE), name) for name in nics)))

    try:
        change("delete", "while")
        yield
    finally:
        change("replace", "until")


# The rig


def test_a_hung_script_fails_alone_and_leaves_nothing_running(guest):
    with pytest.raises(AssertionError, match="timed out"):
        guest.run("setsid flock /run/hung sleep infinity & wait", timeout=5)
    guest.run("flock /run/hung true")


# The simulator against the kernel

LISTINGS = """fi_info -p verbs -v; echo =; FI_VERBS_IFACE=nic3 fi_info -p verbs -v; echo =
    cat /proc/net/route"""


def essentials(output):
    """Each listing's entries, less their GIDs and the hardware's limits; and the routes."""
    *listings, routes = re.sub(r"\[fe80::.*?\]", "[GID]", output).split("\n=\n")
    entry = (r"^    addr_format: (\S+).*?src_addr: (\S+).*? type: (\S+)\s+protocol: (\S+)"
             r".*?fi_domain_attr:.*? name: (\S+).*?fi_fabric_attr:\s+name: (\S+)"
             r"\s+prov_name: (\S+)")
    return [re.findall(entry, text, re.M | re.S) for text in listings], sorted(routes.splitlines())


@pytest.mark.parametrize("bare", [[], ["rxe_nic3"], [*OWN_NICS, BOND]],
                         ids=["all-addressed", "one-not", "none"])
def test_the_simulator_lists_what_the_kernel_does(guest, derive, libfabric, bare):
    def strip(node):
        for name in bare:
            del device_of(node, name)["address"]
            device_of(node, name)["ip"] = False

    variables = {"LD_LIBRARY_PATH": libfabric, **NO_PLUGIN}
    with without_addresses(guest, bare):
        real = essentials(guest.run(LISTINGS, **variables).stdout)
    assert {"FI_SOCKADDR_IB", "FI_ADDR_IB_UD"} <= {entry[0] for entry in real[0][0]}
    assert real == essentials(
        PLAIN.run(derive(MACHINE, strip), "sh", "-ec", LISTINGS, **variables).stdout)


# Stock fi_pingpong

PINGPONG_MIB = 2
ENDPOINTS = {"msg": "-p verbs -e msg", "rdm": "-p 'verbs;ofi_rxm' -e rdm"}


def pingpong(guest, endpoint, **variables):
    command = f"fi_pingpong {ENDPOINTS[endpoint]} -c -I {PINGPONG_MIB * 8} -S 65536"
    return guest.traffic(f"""{command} &
        until ss -Hltn sport = 47592 | grep -q .; do kill -0 $!; sleep 0.1; done
        {command} 127.0.0.1
        wait $!""", **variables)


@pytest.mark.parametrize("gpu", range(len(GPUS)))
@pytest.mark.parametrize("endpoint", ENDPOINTS)
def test_pingpong_sends_on_the_gpus_own_nic(guest, endpoint, gpu):
    sent = pingpong(guest, endpoint, policy="auto", device=GPUS[gpu])
    assert list(sent) == [OWN_NICS[gpu]]
    assert sent[OWN_NICS[gpu]] >= PINGPONG_MIB * PACKETS_PER_MIB


@pytest.mark.parametrize("endpoint", ENDPOINTS)
def test_pingpong_takes_the_first_nic_without_the_plugin(guest, endpoint):
    sent = pingpong(guest, endpoint, policy="auto", device=GPUS[0], **NO_PLUGIN)
    assert list(sent) == [FIRST_IN_STOCK_ORDER]


# MPI

# Beside the site file, each MPI must be told to use libfabric's verbs provider.  NOLOCAL keeps
# MPICH's ranks, which here share a node, from using shared memory.  By core, each rank
# is bound to its GPU's socket.
LAUNCHERS = {
    "openmpi": "mpirun.openmpi --allow-run-as-root --mca pml cm --mca mtl ofi --map-by core",
    "mpich": "MPIR_CVAR_CH4_NETMOD=ofi FI_PROVIDER=verbs MPIR_CVAR_NOLOCAL=1 "
             f"'{MPICH}/bin/mpiexec'",
}
each_mpi = pytest.mark.parametrize("mpi", [
    "openmpi",
    pytest.param("mpich", marks=pytest.mark.skipif(not MPICH, reason="NICAFF_MPICH is not set"))])


def run_ranks(guest, programs, mpi, **variables):
    return guest.run(f"{LAUNCHERS[mpi]} -n 4 '{programs / mpi}'", **variables)


def nics_of_ranks(guest, programs, mpi, **variables):
    return carriers_in(run_ranks(guest, programs, mpi, **variables).stdout)


@each_mpi
def test_each_rank_sends_on_its_own_nic(guest, programs, site, mpi):
    assert nics_of_ranks(guest, programs, mpi, **site) == OWN_NICS


@each_mpi
def test_ranks_miss_their_nics_without_the_plugin(guest, programs, site, mpi):
    assert nics_of_ranks(guest, programs, mpi, **site, **NO_PLUGIN) != OWN_NICS


def test_ranks_without_a_gpu_runtime_stay_on_their_sockets(guest, programs, site):
    launcher = LAUNCHERS["openmpi"].replace("core", "socket")
    nics = carriers_in(guest.run(f"{launcher} -n 4 '{programs}/openmpi'", **site).stdout)
    assert (set(nics[0::2]), set(nics[1::2])) == (set(OWN_NICS[:2]), set(OWN_NICS[2:]))


def test_open_mpi_warns_of_a_nic_without_an_address_and_avoids_it(guest, programs, site):
    bare = "rxe_nic3"
    with without_addresses(guest, [bare]):
        before = guest.sent_packets()[bare]
        done = run_ranks(guest, programs, "openmpi", **site)
        assert guest.sent_packets()[bare] == before
    assert bare in done.stderr
    assert bare not in carriers_in(done.stdout)


# The example

MULTIRAIL_PACKETS = 6 * PACKETS_PER_MIB

# GPU 0's rails, best first.  The bond is beside no GPU, and so counts only where it is named.
RAILS = ["rxe_nic2", "rxe_nic0", BOND]

# The library alone must do the work.
MULTIRAIL = {"LD_LIBRARY_PATH": PLAIN.prefix / "lib", "device": "gpu:0", **NO_PLUGIN}


def start_server(programs, variables=""):
    return f"""{variables} '{programs}/multirail' >server &
        server=$!
        until test -s server; do kill -0 $server; sleep 0.1; done
        read -r address port <server"""


def multirail(guest, programs, rails="", server_variables="", **variables):
    return guest.traffic(f"""{start_server(programs, server_variables)}
        '{programs}/multirail' $address $port {rails}
        wait $server""", **MULTIRAIL, **variables)


def assert_shares(sent, weights):
    """A packet can be sent again on a busy host, so each share is a floor."""
    for nic, weight in weights.items():
        assert sent[nic] >= MULTIRAIL_PACKETS * weight // sum(weights.values())


def test_the_example_uses_one_nic_unless_asked(guest, programs):
    sent = multirail(guest, programs)
    assert set(sent) == {RAILS[0]}
    assert_shares(sent, {RAILS[0]: 1})


def test_the_example_uses_two_nics_when_asked(guest, programs):
    sent = multirail(guest, programs, 2)
    assert set(sent) == set(RAILS[:2])
    assert_shares(sent, dict.fromkeys(RAILS[:2], 1))


def test_the_example_gives_the_bond_a_double_share(guest, programs):
    sent = multirail(guest, programs, 3, network=",".join(RAILS))
    assert set(sent) == set(RAILS)
    assert_shares(sent, dict(zip(RAILS, [1, 1, 2])))


def test_the_example_stripes_by_the_slower_end(guest, programs):
    # The server's rails are rxe_nic3 and rxe_nic1.
    sent = multirail(guest, programs, 2,
                     "FI_VERBS_AFFINITY_DEVICE=gpu:2 FI_VERBS_NIC_SPEED=rxe_nic1=50")
    assert set(sent) == {*RAILS[:2], "rxe_nic3", "rxe_nic1"}
    assert_shares(sent, dict(zip(RAILS, [2, 1])))


def test_the_example_makes_do_with_the_servers_rails(guest, programs):
    others = ",".join({*OWN_NICS, BOND} - {RAILS[0]})
    sent = multirail(guest, programs, 2, f"FI_VERBS_NIC_AFFINITY_EXCLUDE={others}")
    assert set(sent) == {RAILS[0]}
    assert_shares(sent, {RAILS[0]: 1})


@pytest.mark.parametrize("rails", [1, 2])
def test_the_example_opens_only_the_rails_that_it_needs(guest, programs, rails):
    # A stopped server holds the client at its first message, with its rails open.
    done = guest.run(f"""{start_server(programs)}
        kill -STOP $server
        '{programs}/multirail' $address $port {rails} &
        until rdma resource show cm_id | grep -q "state CONNECT .* pid $! "; do
            kill -0 $!; sleep 0.1
        done
        echo $server $!
        rdma -j resource show cq""", **MULTIRAIL)
    pids, queues = done.stdout.split("\n", 1)
    server, client = ({queue["ifname"] for queue in json.loads(queues) if queue.get("pid") == pid}
                      for pid in map(int, pids.split()))
    assert server == {RAILS[0]}
    assert client == set(RAILS[:rails])


# The bond


def speeds(guest, **variables):
    """What stock fi_info reports for each NIC, in Gb/s."""
    output = guest.run("fi_info -p verbs -t FI_EP_MSG -v", **variables).stdout
    pairs = set(re.findall(r"fi_device_attr:\s+name: (\S+).*?speed: (\d+)", output, re.S))
    assert len(pairs) == len(dict(pairs))
    return {nic: int(speed) / GIGABIT for nic, speed in pairs}


def test_the_bond_reports_its_aggregate(guest):
    assert speeds(guest) == {**dict.fromkeys(OWN_NICS, 100), BOND: 200}
    assert speeds(guest, **NO_PLUGIN)[BOND] == 100


def test_the_bond_reports_one_members_speed_once_the_other_is_down(guest, dead_member):
    assert speeds(guest)[BOND] == 100


# The programs


def test_the_fabtests_program_passes(guest, site):
    cases = guest.run("fi_nic_affinity_test --list").stdout.split()
    done = guest.run("fi_nic_affinity_test --require", timeout=900, **site)
    assert {*re.findall(r"^(\S+) +PASS$", done.stdout, re.M), "auto-cpu"} == set(cases)


def test_the_calls_of_runfabtests_pass_with_the_site_file_on(guest, site):
    baseline = guest.run("fi_nic_affinity_test --test baseline", **site).stdout.strip()
    assert baseline == guest.run("fi_nic_affinity_test --test baseline", **NO_PLUGIN).stdout.strip()
    for case in ["none_sanity", "manual_sanity", "manual_no_device", "manual_invalid_device",
                 "manual_missing_config", "manual_malformed_config", "auto_sanity",
                 "auto_no_device", "auto_invalid_device", "invalid_policy"]:
        guest.run(f"fi_nic_affinity_test --expected {baseline} --test {case}", **site)


def test_check_finds_the_guest_healthy(guest, site):
    assert json.loads(guest.run("fi_affinity check --json", **site).stdout)["findings"] == []


def test_check_names_a_dead_member(guest, dead_member):
    report = guest.run(f"fi_affinity check --network {BOND}", status=1).stdout
    assert "nic5" in report
    assert "nic4" not in report


def test_show_matches_the_machine(guest):
    shown = json.loads(guest.run("fi_affinity show --json").stdout)
    assert ([(gpu["pci"], gpu["numa"], gpu["nic"]) for gpu in shown["gpus"]]
            == list(zip(GPUS, [0, 0, 1, 1], OWN_NICS)))
    assert {nic["name"]: (nic["pci"], nic["numa"], nic["gbps"]) for nic in shown["nics"]} == {
        "rxe_nic2": ("0000:44:00.0", 0, 100),
        "rxe_nic0": ("0000:48:00.0", 0, 100),
        "rxe_nic3": ("0000:84:00.0", 1, 100),
        "rxe_nic1": ("0000:88:00.0", 1, 100),
        BOND: ("0000:49:00.0", 0, 200),
    }


@pytest.mark.parametrize("gpu, nearest", [(0, RAILS[:2]), (3, ["rxe_nic1", "rxe_nic3"])])
def test_explain_ranks_the_gpus_switch_and_then_its_socket(guest, gpu, nearest):
    ranking = json.loads(guest.run(f"fi_affinity explain --json {gpu}").stdout)["ranking"]
    assert [place["nic"] for place in ranking[:len(nearest)]] == nearest
