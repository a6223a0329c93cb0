"""Takes real MPI libraries through MPI_Init() on a simulated node."""
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from harness import PLAIN, load_node, topology_of
from stacks import MPICH, OPEN_MPI

HERE = Path(__file__).resolve().parent
SITE_FILE = HERE / "nicaff.conf"

# The simulator cannot open ofi_rxd, which Open MPI's btl would try.
OPEN_MPI_OPTIONS = "-x FI_PROVIDER=^ofi_rxd --allow-run-as-root --mca pml cm --mca mtl ofi"

# The simulator follows no sched_setaffinity(), so each rank picks its CPUs from BINDINGS.
RANK_SCRIPT = """rank=${OMPI_COMM_WORLD_LOCAL_RANK-$MPI_LOCALRANKID} cpus=($BINDINGS)
    NODESIM_CPUS=${cpus[rank]-$NODESIM_CPUS} LD_PRELOAD="$0 $LD_PRELOAD" exec "$1" >rank-$rank"""


def from_conda(prefix):
    # Its mpicc wants conda's compiler.
    return f"cc -I{prefix}/include -L{prefix}/lib -Wl,-rpath,{prefix}/lib -lmpi"


# Each one's compiler and launcher.
LIBRARIES = {
    "openmpi4": ("mpicc.openmpi", f"mpirun.openmpi {OPEN_MPI_OPTIONS} --mca oob_tcp_if_include lo"),
    "openmpi5": (from_conda(OPEN_MPI), f"{OPEN_MPI}/bin/mpirun {OPEN_MPI_OPTIONS}"),
    "mpich5": (from_conda(MPICH), f"{MPICH}/bin/mpiexec -genv FI_PROVIDER verbs,ofi_rxm "
               "-genv MPIR_CVAR_CH4_NETMOD ofi"),
}


def cpus_of_socket(node, socket):
    return ",".join(numa["cpus"] for numa in load_node(node)["numa"]
                    if numa["package"] == socket and numa["cpus"])


@dataclass
class Job:
    opened: list  # for each local rank, MPI's NICs joined by "+"
    listed: list  # likewise, the NICs in the program's own list
    warnings: list


class Mpi:
    def __init__(self, name, folder):
        compiler, self.launcher = (command.split() for command in LIBRARIES[name])
        self.name, self.folder = name, folder
        flags = ["-D_GNU_SOURCE", "-Wall", "-Wextra", "-Werror", "-o"]
        subprocess.run([compiler[0], HERE / "mpi_init.c", *compiler[1:], "-lfabric", *flags,
                        folder / "mpi_init"], check=True)
        subprocess.run(["cc", "-shared", "-fPIC", HERE / "idle_endpoints.c", *flags,
                        folder / "idle_endpoints.so"], check=True)

    def binding_options(self, sockets):
        """Open MPI believes its launcher, and MPICH asks the kernel."""
        if not self.name.startswith("openmpi"):
            return []
        if not sockets:
            return ["--oversubscribe", "--bind-to", "none"]
        in_blocks = f"ppr:{sockets.count(sockets[0])}:" if sockets == sorted(sockets) else ""
        return ["--map-by", f"{in_blocks}socket", "--bind-to", "socket"]

    def run(self, node, ranks=8, sockets=(), **variables):
        """With the site file alone, but for the variables.

        The ranks' sockets, if given, come in turn or in equal blocks.
        """
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        done = PLAIN.run(
            node, "env", "-C", folder, f"TMPDIR={folder}", HERE / "isolate", *self.launcher,
            *self.binding_options(sockets), "-n", ranks, "bash", "-c", RANK_SCRIPT,
            self.folder / "idle_endpoints.so", self.folder / "mpi_init", HOME=folder,
            site=SITE_FILE, **topology_of(node), **variables,
            BINDINGS=" ".join(cpus_of_socket(node, socket) for socket in sockets))
        opened, listed = zip(*(
            [list(dict.fromkeys(line.split()))
             for line in (folder / f"rank-{rank}").read_text().splitlines()]
            for rank in range(ranks)))
        return Job(["+".join(nics) for nics in opened], list(listed),
                   [line for line in done.stderr.splitlines() if "nicaff:" in line])
