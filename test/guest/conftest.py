"""The guest and the pair of guests that every file's tests share."""
import os
import subprocess

import pytest

from guest import HERE, MPICH, Guest
from harness import PLAIN
from pair import Pair


def pkg_config(module):
    return subprocess.check_output(
        ["pkg-config", "--cflags", "--libs", module], text=True,
        env={**os.environ, "PKG_CONFIG_PATH": str(PLAIN.prefix / "lib/pkgconfig")}).split()


@pytest.fixture(scope="session")
def programs(tmp_path_factory):
    """The folder of the programs that the tests compile."""
    folder = tmp_path_factory.mktemp("programs")
    builds = {
        "multirail": [PLAIN.prefix / "share/doc/nicaff/examples/multirail.c",
                      *pkg_config("nicaff")],
        "all_to_all": [HERE / "all_to_all.c", *pkg_config("libfabric")],
        "openmpi": [HERE / "take_turns.c", *pkg_config("ompi-c")],
    }
    if MPICH:
        # Its mpicc wants conda's compiler.
        builds["mpich"] = [HERE / "take_turns.c", f"-I{MPICH}/include", f"-L{MPICH}/lib",
                           f"-Wl,-rpath,{MPICH}/lib", "-lmpi"]
    for name, arguments in builds.items():
        subprocess.run(["cc", "-Wall", "-Wextra", "-Werror", "-o", folder / name, *arguments],
                       check=True)
    return folder


@pytest.fixture(scope="session")
def guest(programs, tmp_path_factory):
    """Comes after the programs, because the guest caches the host's files."""
    running = Guest(tmp_path_factory.mktemp("guest"))
    yield running
    running.stop()


@pytest.fixture(scope="session")
def pair(programs, tmp_path_factory):
    running = Pair(tmp_path_factory.mktemp("pair"))
    yield running
    running.stop()


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The variable that points at a site file of two lines."""
    path = tmp_path_factory.mktemp("site") / "nicaff.conf"
    path.write_text("FI_VERBS_NIC_AFFINITY_POLICY=auto\nFI_VERBS_AFFINITY_DEVICE=gpu:rank\n")
    return {"NICAFF_CONF": path}
