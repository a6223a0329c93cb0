"""Builds the programs in programs/, runs their steps on a node, and reads their answers.

One process takes many steps, since starting libfabric costs more than most cases.
"""
import errno
import fcntl
import json
import re
import subprocess
from collections import namedtuple
from dataclasses import dataclass
from functools import partial

from harness import ASAN, SANITIZER_EXIT, SETTINGS, TEST, TSAN
from nodesim.simulator.batch import run_all

SOURCES = TEST / "system/programs"
FOLDER = None  # for what is compiled; conftest.py sets it

# A program's files of steps, and its pkg-config modules.
PROGRAMS = {
    "caller": ("fabric domain host spoil", "libfabric"),
    "library": ("fabric host library entry", "nicaff"),
    "failing-caller": ("fabric failing", "libfabric"),
    "failing-library": ("host library entry failing", "nicaff"),
    "dlopen-host": ("dlopen", ""),
    "hwloc-host": ("fabric hwloc", "libfabric hwloc"),
}
SANITIZERS = {ASAN: ["-fsanitize=address,undefined"], TSAN: ["-fsanitize=thread"]}

# With this, libfabric finds no plugin.
STOCK = {"FI_PROVIDER_PATH": SOURCES}

# For a caller without hints.
VERBS_ALONE = {"FI_PROVIDER": "verbs,ofi_rxm,ofi_rxd"}

EINVAL, EMFILE, ENODATA, ENODEV, ENOMEM, EREMOTEIO = (
    -errno.EINVAL, -errno.EMFILE, -errno.ENODATA, -errno.ENODEV, -errno.ENOMEM, -errno.EREMOTEIO)
GIGA = 10**9

Entry = namedtuple("Entry", "provider nic domain fabric kind speed")
Ranked = namedtuple("Ranked", "nic pci port usable own distance reason speed")
Speed = namedtuple("Speed", "speed")


@dataclass
class Answer:
    ret: int
    rows: list
    warnings: list

    def nics(self, provider=None):
        """The NICs, in the order of their first rows."""
        return list(dict.fromkeys(row.nic for row in self.rows
                                  if not provider or row.provider == provider))

    @property
    def first(self):
        """The first NIC, which every provider must agree on, and without a warning."""
        assert self.rows and not self.warnings, self
        heads = {getattr(row, "provider", None): row.nic for row in reversed(self.rows)}
        assert len(set(heads.values())) == 1, heads
        return self.rows[0].nic

    @property
    def own(self):
        return [row.nic for row in self.rows if row.own == "1"]

    @property
    def warning(self):
        assert len(self.warnings) == 1, self.warnings
        return self.warnings[0]

    @property
    def entries(self):
        """The rows without their speeds, which every policy corrects."""
        return [row[:-1] for row in self.rows]

    @property
    def domains(self):
        return [row.domain for row in self.rows]

    @property
    def gbps(self):
        speeds = {(row.nic, row.speed / GIGA) for row in self.rows}
        assert len(speeds) == len(dict(speeds)), speeds
        return dict(speeds)

    def is_reordering_of(self, other):
        """Whether the entries are the same, and each NIC's are in the same order."""
        def by_nic(answer):
            return sorted(answer.entries, key=lambda entry: entry[:2])
        return bool(self.rows) and by_nic(self) == by_nic(other)


def pkg_config(build, modules):
    return subprocess.check_output(
        ["pkg-config", "--cflags", "--libs", *modules], text=True,
        env=build.environment(PKG_CONFIG_PATH=build.prefix / "lib/pkgconfig")).split()


def cc(out, *arguments):
    subprocess.run(["cc", "-std=c11", "-D_GNU_SOURCE", "-g", "-pthread", "-o", out, *arguments],
                   check=True)


def program(build, name):
    files, modules = PROGRAMS[name]
    path = FOLDER / f"{name}-{build.name}"
    with open(f"{path}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():
            cc(path, *SANITIZERS.get(build, []), SOURCES / "steps.c",
               "-Wl,--export-dynamic-symbol=in_constructor",
               "-O2" if "failing" in files else "-O0",  # for its tail calls
               *(SOURCES / f"{file}_steps.c" for file in files.split()),
               *(pkg_config(build, modules.split()) if modules else []),
               f"-Wl,--enable-new-dtags,-rpath,{build.prefix}/lib")
    return path


def library(name, source="middleware.c"):
    """One of the small libraries in programs/, under any file name."""
    path = FOLDER / name
    with open(f"{path}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():
            cc(path, "-shared", "-fPIC", "-x", "c", SOURCES / source, "-Wl,--as-needed",
               "-lfabric")
    return path


def parse_row(line):
    *fields, speed = line.split("\t")
    kind = next(kind for kind in (Entry, Ranked, Speed) if len(kind._fields) == len(fields) + 1)
    return kind(*fields, int(speed))


def answers_of(done):
    *out, out_rest = re.split(r"^= (-?\d+)\n", done.stdout, flags=re.M)
    *err, err_rest = re.split(r"^= -?\d+\n", done.stderr, flags=re.M)
    assert not out_rest and not err_rest, (out_rest, err_rest)
    return [Answer(int(ret), [parse_row(line) for line in rows.splitlines()], lines.splitlines())
            for rows, ret, lines in zip(out[::2], out[1::2], err)]


def run(build, name, node, *steps, **options):
    """The answers to the steps.  The options are those of Build.run()."""
    return answers_of(build.run(node, program(build, name), *steps, **options))


def call(build, node, *steps, **options):
    return run(build, "caller", node, *steps, **options)


def use_library(build, node, *steps, **options):
    return run(build, "library", node, "open", *steps, **{**STOCK, **options})


def stock_list(build, node, *steps, **options):
    return call(build, node, *steps, "list", **STOCK, **options)[-1]


def variable(key):
    return {**SETTINGS, "cpus": "NODESIM_CPUS"}.get(key, key)


def in_child(case, *steps):
    """The steps for a child with a case's variables, which may include cpus."""
    return ["fork", *(f"env {variable(key)}" + ("" if value is None else f"={value}")
                      for key, value in case.items()), *steps, "exit"]


def lists(build, node, cases, provider="verbs", **options):
    """For each case, the list from a process's first fi_getinfo()."""
    steps = [step for case in cases for step in in_child(case, "list")]
    answers = call(build, node, "start", f"want-provider {provider}", *steps, **options)
    assert len(answers) == len(cases)
    return answers


def rankings(build, node, cases, **options):
    """For each case, the library's ranking."""
    steps = [step for case in cases for step in in_child(case, "rank")]
    answers = use_library(build, node, *steps, **options)
    assert len(answers) == len(cases)
    return answers


def commands(build, node, lines, **options):
    """What each of fi_affinity's lines did, with its variables before it as in a shell."""
    def words(line):
        variables = [word for word in line.split() if re.match("[A-Z_]+=", word)]
        return ["env", *variables, "fi_affinity", *line.split()[len(variables):]]

    done = run_all(partial(build.run, node, **options), dict(enumerate(map(words, lines))))
    assert all(each.status != SANITIZER_EXIT for each in done.values()), done
    return list(done.values())


def ucx_nics(done):
    """The NICs that fi_affinity env gave UCX."""
    return re.findall(r"([^,]+):\d", re.search("UCX_NET_DEVICES='(.*)'", done.stdout)[1])


def own_nics(done):
    """Each GPU's, from fi_affinity show --json."""
    return [gpu["nics"] for gpu in json.loads(done.stdout)["gpus"]]


def firsts(answers):
    return [answer.first for answer in answers]
