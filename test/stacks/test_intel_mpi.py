"""Intel MPI, whose libfabric has no provider built in and loads only one directory."""
import json
import re
import subprocess
from functools import partial

import pytest

import guest as rig
from guest import OWN_NICS
from harness import PLAIN, TEST, load_node, settings_for
from machines import H100, H100_NICS
from nodesim.simulator.batch import run_all
from provider_nodes import LAST_GPU, NICS_OF, P4D
from simulated_mpi import SITE_FILE
from stacks import INTEL_MPI, MPICH, carriers, without_nicaff

THEIRS = INTEL_MPI / "lib"

# The one in bin is a script for another layout.
FI_INFO = INTEL_MPI / "bin/libfabric/fi_info"

# What conda's activation sets.
ACTIVE = {"I_MPI_ROOT": INTEL_MPI, "LD_LIBRARY_PATH": THEIRS,
          "FI_PROVIDER_PATH": f"{THEIRS}:/usr/lib64/libfabric"}


def appended(*files):
    """The plugin loads after Intel's providers."""
    return ":".join([ACTIVE["FI_PROVIDER_PATH"], *(f"+{file}" for file in files)])


def linked(folder):
    """The plugin loads before Intel's verbs."""
    for file in [*THEIRS.glob("*-fi.so"), *PLAIN.plugin.parent.glob("*-fi.so")]:
        (folder / file.name).symlink_to(file)
    return str(folder)


@pytest.fixture(params=["appended", "linked"])
def provider_path(request, tmp_path):
    return linked(tmp_path) if request.param == "linked" else appended(
        *sorted(PLAIN.plugin.parent.glob("*-fi.so"), reverse=True))


def listings(node, cases, *options):
    """For each case's variables, Intel's fi_info as (provider, domain, type) for each entry."""
    commands = {number: ["env", *(f"{name}={value}" for name, value in case.items()),
                         str(FI_INFO), *options] for number, case in enumerate(cases)}
    # Some of its providers would probe the host's network.
    results = run_all(partial(PLAIN.run, node, TEST / "stacks/isolate", **ACTIVE), commands)
    assert all((done.status, done.stderr) == (0, "") for done in results.values()), results
    return [re.findall(r"provider: (\S+)\n.*\n +domain: (.*)\n.*\n +type: (\S+)", done.stdout)
            for done in results.values()]


def first_domains(entries, provider):
    """Of the provider, and of each layer on it."""
    return {name: domain for name, domain, _ in reversed(entries) if name.startswith(provider)}


def test_fi_info_lists_each_gpus_nic_first_and_loses_nothing(provider_path):
    stock, *lists = listings(H100, [{}, *(
        {"FI_PROVIDER_PATH": provider_path, **settings_for("verbs", policy="auto", device=gpu)}
        for gpu in load_node(H100)["expect"])])
    assert {"verbs", "tcp", "shm"} <= {provider for provider, _, _ in stock}
    assert [first_domains(entries, "verbs") for entries in lists] == [
        {"verbs": nic, "verbs;ofi_rxm": nic} for nic in H100_NICS]
    assert all(sorted(entries) == sorted(stock) for entries in lists)


def test_its_efa_is_ordered_only_on_request(provider_path):
    stock, untouched, ordered = listings(P4D, [{}, *(
        {"FI_PROVIDER_PATH": provider_path,
         **settings_for(provider, policy="auto", device=LAST_GPU)} for provider in ("verbs", "efa")
    )], "-p", "efa")
    assert untouched == stock and sorted(ordered) == sorted(stock)
    assert ordered[0][1] == f"{NICS_OF['efa'][-1]}-rdm" != stock[0][1]


@pytest.mark.parametrize("path", [f"{THEIRS}:{PLAIN.plugin.parent}",
                                  f"{PLAIN.plugin.parent}:{THEIRS}"],
                         ids=["plugin unread", "verbs unread"])
def test_check_names_a_second_directory_and_its_remedy_works(path):
    def findings(path):
        done = PLAIN.run(H100, TEST / "stacks/isolate", "fi_affinity", "check", "--json",
                         status=None, **{**ACTIVE, "FI_PROVIDER_PATH": path}, policy="auto")
        return json.loads(done.stdout)["findings"]

    [finding] = [each for each in findings(path) if each["id"] == "plugin-not-loaded"]
    assert re.search(r"\b(first|one) directory", f"{finding['problem']} {finding['remedy']}")
    [remedy] = re.findall(r"FI_PROVIDER_PATH=(\S+\.so)", finding["remedy"])
    stock, mended = listings(H100, [{}, {
        "FI_PROVIDER_PATH": remedy, **settings_for("verbs", policy="auto", device=LAST_GPU)}])
    assert set(first_domains(mended, "verbs").values()) == {H100_NICS[-1]}
    assert sorted(mended) == sorted(stock)
    assert findings(remedy) == []


@pytest.mark.xdist_group("guest")
class TestInTheGuest:
    # ofi keeps the ranks from shared memory.  With longer queues, Intel's ofi_rxm asks for a longer
    # completion queue than rxe has, whatever FI_UNIVERSE_SIZE says.
    MPIEXEC = ("I_MPI_FABRICS=ofi FI_PROVIDER=verbs FI_OFI_RXM_MSG_RX_SIZE=16 "
               f"FI_OFI_RXM_MSG_TX_SIZE=12 '{INTEL_MPI}/bin/mpiexec' -n 4")

    @pytest.fixture(scope="class")
    def app(self, tmp_path_factory):
        # The runtime has no mpi.h, and MPICH's has the same binary interface.
        program = tmp_path_factory.mktemp("programs") / "take_turns"
        subprocess.run(["cc", "-o", program, rig.HERE / "take_turns.c", f"-I{MPICH}/include",
                        THEIRS / "libmpi.so.12", f"-Wl,-rpath,{THEIRS}"], check=True)
        return f"'{program}'"

    @pytest.fixture(scope="class")
    def links(self, tmp_path_factory):
        return linked(tmp_path_factory.mktemp("providers"))

    @pytest.fixture(scope="class")
    def guest(self, app, links, tmp_path_factory):
        """Comes after the files, because the guest caches the host's."""
        running = rig.Guest(tmp_path_factory.mktemp("guest"))
        try:
            with without_nicaff():
                assert carriers(running.run(f"{self.MPIEXEC} {app}", **ACTIVE)) != OWN_NICS
            yield running
        finally:
            running.stop()

    @pytest.mark.parametrize("recipe, pinning", [("appended", 1), ("linked", 0)])
    def test_the_site_file_gives_each_rank_its_own_nic(self, guest, app, links, recipe, pinning):
        """Any other caller than MPI would follow the stale LOCAL_RANK."""
        path = links if recipe == "linked" else appended(PLAIN.plugin)
        done = guest.run(f"{self.MPIEXEC} {app}", **{**ACTIVE, "FI_PROVIDER_PATH": path},
                         site=SITE_FILE, LOCAL_RANK=0, I_MPI_PIN=pinning)
        assert carriers(done) == OWN_NICS

    def test_exec_gives_each_rank_its_own_nic(self, guest, app):
        done = guest.run(f"{self.MPIEXEC} fi_affinity exec --limit 1 -- {app}",
                         **{**ACTIVE, "FI_PROVIDER_PATH": appended(PLAIN.plugin)})
        assert carriers(done) == OWN_NICS
