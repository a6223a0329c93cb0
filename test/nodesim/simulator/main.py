"""usage: nodesim [--cpus LIST] [--writable] [--preload LIB] NODE.json COMMAND...

The command sees the node's /sys, /dev and /proc/driver in a private mount
namespace, and a stand-in for libibverbs and librdmacm, so an unmodified
libfabric lists the node's NICs.

  --cpus LIST    simulated CPUs that the command is bound to (default: all)
  --writable     give the command a private /sys that it may change
  --preload LIB  preload LIB first, in the command but not in nodesim
"""
import os
import sys

from . import cache, namespace

SOURCES = os.path.dirname(os.path.abspath(__file__))


def parse(args: list[str]) -> tuple[dict[str, str], str, list[str]]:
    """Options, node file and command. Importing argparse would slow each start."""
    options = {}
    while args and args[0].startswith("-"):
        name, equals, value = args.pop(0).partition("=")
        if name in ("-h", "--help"):
            print(__doc__, end="")
            sys.exit(0)
        if name in ("--cpus", "--preload") and (equals or args):
            options[name] = value if equals else args.pop(0)
        elif name == "--writable" and not equals:
            options[name] = "1"
        elif name == "--":
            break
        else:
            sys.exit(f"nodesim: bad option {name}; try --help")
    if args[1:2] == ["--"]:
        del args[1]
    if len(args) < 2:
        sys.exit(__doc__.splitlines()[0])
    return options, args[0], args[1:]


def built_library(names: list[str], file: str, packages: str, *libraries: str) -> str:
    """The cached folder that holds the given file, compiled from these sources and headers."""
    paths = [f"{os.path.dirname(SOURCES)}/{name}" for name in names]

    def build(out: str) -> None:
        import subprocess

        # Under a preloaded sanitizer the compiler would fail on its own leaks.
        env = {key: value for key, value in os.environ.items() if key != "LD_PRELOAD"}
        command = ["cc", "-O2", "-g", "-shared", "-fPIC", "-Wl,-z,now",
                   "-o", f"{out}/{file}",
                   *(path for path in paths if path.endswith(".c")), *libraries]
        if subprocess.run(command, env=env).returncode:
            sys.exit(f"nodesim: cannot build {file}; install {packages}")

    return cache.built(file, b"".join(map(cache.read, paths)), build)


def offer_cxi() -> None:
    folder = built_library(["fake_cxi.c"], "libcxi-fi.so", "libfabric-dev", "-lfabric")
    path = [folder, os.environ.get("FI_PROVIDER_PATH")]
    os.environ.update(NODESIM_PROVIDERS=folder, FI_PROVIDER_PATH=":".join(filter(None, path)))


def built_node(path: str) -> str:
    """The cached folder that holds the node's sys, dev and proc."""
    text = cache.read(path)
    version = b"".join(cache.read(f"{SOURCES}/{name}")
                       for name in sorted(os.listdir(SOURCES)) if name.endswith(".py"))

    def build(out: str) -> None:
        from .build import build_node

        try:
            build_node(out, text, version)
        except KeyError as error:
            sys.exit(f"nodesim: {path}: {error} is missing or unknown")
        except (ValueError, TypeError) as error:
            sys.exit(f"nodesim: {path}: {error}")

    return cache.built("node", version + text, build)


def main() -> None:
    options, path, command = parse(sys.argv[1:])
    try:
        verbs = built_library(["fake_verbs.c", "fake_network.c", "node.h"], "fake_verbs.so",
                              "libibverbs-dev and librdmacm-dev")
        node = built_node(path)
        if os.path.exists(f"{node}/sys/class/cxi"):
            offer_cxi()
        cpus = options.get("--cpus") or cache.read(f"{node}/cpus").decode().strip()
        namespace.enter(node, "--writable" in options)
    except OSError as error:
        sys.exit(f"nodesim: {error}")

    preloads = [options.get("--preload"), os.environ.get("LD_PRELOAD"), f"{verbs}/fake_verbs.so"]
    os.environ.update(
        LD_PRELOAD=" ".join(filter(None, preloads)), NODESIM_CPUS=cpus,
        NODESIM_WRITABLE=options.get("--writable", "0"),
        HWLOC_COMPONENTS="-x86")  # CPUID describes the real processor
    namespace.execute(command)
