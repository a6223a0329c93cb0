"""Open MPI 5 and UCX in the guest, judged by each device's packet counters."""
import re
import subprocess

import pytest

import guest as rig
from guest import OWN_NICS
from simulated_mpi import SITE_FILE
from stacks import NO_PLUGIN, OPEN_MPI, PACKETS_PER_MIB, carriers, without_nicaff

# One worker runs every guest, since ranks that spin slow each other badly.
pytestmark = pytest.mark.xdist_group("guest")

EXEC = "fi_affinity exec --"

MPIRUN = f"'{OPEN_MPI}/bin/mpirun' --allow-run-as-root -n 4"
OVER_OFI = f"{MPIRUN} --mca pml cm --mca mtl ofi"

# Open MPI keeps UCX for Mellanox devices unless told, and on one node UCX prefers shared memory.
OVER_UCX = (f"UCX_TLS=rc,self {MPIRUN} --mca pml ucx --mca pml_ucx_tls any "
            "--mca pml_ucx_devices any")


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    # Its mpicc wants conda's compiler.
    program = tmp_path_factory.mktemp("programs") / "take_turns"
    subprocess.run(["cc", "-o", program, rig.HERE / "take_turns.c", f"-I{OPEN_MPI}/include",
                    f"-L{OPEN_MPI}/lib", f"-Wl,-rpath,{OPEN_MPI}/lib", "-lmpi"], check=True)
    return f"'{program}'"


@pytest.fixture(scope="module")
def guest(app, tmp_path_factory):
    """Comes after the program, because the guest caches the host's files."""
    running = rig.Guest(tmp_path_factory.mktemp("guest"))
    yield running
    running.stop()


def run_stock(guest, script, **variables):
    """The job must work without nicaff, and not find its NICs by chance."""
    with without_nicaff():
        assert carriers(guest.run(script, **variables, **NO_PLUGIN)) != OWN_NICS


class TestOverOfi:
    @pytest.fixture(scope="class", autouse=True)
    def stock(self, guest, app):
        run_stock(guest, f"{OVER_OFI} {app}")

    def test_the_site_file_gives_each_rank_its_own_nic(self, guest, app):
        assert carriers(guest.run(f"{OVER_OFI} {app}", site=SITE_FILE)) == OWN_NICS

    def test_exec_with_a_limit_gives_each_rank_its_own_nic(self, guest, app):
        assert carriers(guest.run(f"{OVER_OFI} fi_affinity exec --limit 1 -- {app}")) == OWN_NICS

    def test_exec_gives_each_rank_its_own_nic(self, guest, app):
        assert carriers(guest.run(f"{OVER_OFI} {EXEC} {app}")) == OWN_NICS


def test_exec_gives_each_ucx_rank_its_own_nic(guest, app):
    run_stock(guest, f"{OVER_UCX} {app}")
    assert carriers(guest.run(f"{OVER_UCX} {EXEC} {app}")) == OWN_NICS


def set_addresses(guest, addresses):
    """Replaces each interface's address, and waits for the GID that the kernel makes of it."""
    script = ""
    for name, address in addresses.items():
        gid = "ffff:{:02x}{:02x}:{:02x}{:02x}".format(*map(int, address.split("/")[0].split(".")))
        script += f"""ip -4 address flush dev {name}
            ip address add {address} dev {name}
            until grep -qs {gid} /sys/class/infiniband/rxe_{name}/ports/1/gids/?; do sleep 0.1; done
            """
    guest.run(script)


class TestOnASubnetForEachNic:
    @pytest.fixture(scope="class", autouse=True)
    def subnets(self, guest):
        listed = guest.run("ip -4 -oneline address show scope global").stdout
        before = dict(re.findall(r"(\S+) +inet (\S+)", listed))
        try:
            with without_nicaff():
                set_addresses(guest, {name: f"192.0.2.{16 * index + 1}/28"
                                      for index, name in enumerate(before)})
            yield
        finally:
            set_addresses(guest, before)

    def test_ucx_connects_over_the_nodes_list(self, guest, app):
        run_stock(guest, f"{OVER_UCX} {app}")
        done = guest.run(f"{OVER_UCX} {EXEC} {app}")
        assert set("+".join(carriers(done)).split("+")) <= set(OWN_NICS)


def perftest(guest, prefix="", **variables):
    """Sends 1 MiB; gives the RDMA devices' packet counts."""
    command = f"{prefix} '{OPEN_MPI}/bin/ucx_perftest' -p 13337"
    return guest.traffic(f"""{command} &
        until ss -Hltn sport = 13337 | grep -q .; do kill -0 $!; sleep 0.1; done
        {command} 127.0.0.1 -t tag_bw -s 65536 -n 16 -w 1
        wait $!""", **variables)


def test_ucx_perftest_sends_on_the_gpus_own_nic(guest):
    with without_nicaff():
        assert OWN_NICS[2] not in perftest(guest, UCX_TLS="rc")
    sent = perftest(guest, "fi_affinity exec --device gpu:2 --", UCX_TLS="rc")
    assert list(sent) == [OWN_NICS[2]]
    assert sent[OWN_NICS[2]] >= PACKETS_PER_MIB


@pytest.mark.parametrize("transports", ["tcp", "^ib,sm"])
def test_ucx_perftest_works_without_rdma(guest, transports):
    with without_nicaff():
        assert not perftest(guest, UCX_TLS=transports)
    assert not perftest(guest, EXEC, UCX_TLS=transports)


def test_a_program_may_choose_tcp_after_it_is_pinned(guest):
    assert not perftest(guest, "fi_affinity exec --device gpu:2 -- env UCX_TLS=tcp")


def test_ucx_keeps_its_tcp_devices_and_knows_every_name(guest):
    def devices(prefix):
        done = guest.run(f"{prefix} '{OPEN_MPI}/bin/ucx_info' -p -u t")
        assert "WARN" not in done.stdout + done.stderr
        return {transport: set(re.findall(rf" {transport}/(\S+)", done.stdout))
                for transport in ("tcp", "rc_verbs")}

    with without_nicaff():
        stock = devices("")
        assert stock["tcp"]
    assert devices("fi_affinity exec --device gpu:2 --") == {
        "tcp": stock["tcp"], "rc_verbs": {f"{OWN_NICS[2]}:1"}}
