"""Moves this process into a mount namespace that shows a built node.

It calls the kernel directly: a dozen runs of mount(8) would double a start.
"""
import ctypes
import os
import sys

CLONE_NEWNS, CLONE_NEWUSER = 0x20000, 0x10000000
MS_RDONLY, MS_REMOUNT, MS_BIND, MS_REC, MS_PRIVATE = 1, 0x20, 0x1000, 0x4000, 0x40000
SIGPIPE, SIGXFSZ = 13, 25

CPU_TREE = "/sys/devices/system"
HOST_DEVICES = ("null", "zero", "full", "random", "urandom", "tty", "shm", "mqueue")
DEVICE_LINKS = {"fd": "/proc/self/fd", "stdin": "fd/0", "stdout": "fd/1", "stderr": "fd/2",
                "ptmx": "pts/ptmx"}
REMEDY = ("Run as root (in a container, with CAP_SYS_ADMIN), or allow user namespaces with the "
          "sysctls kernel.unprivileged_userns_clone=1, "
          "kernel.apparmor_restrict_unprivileged_userns=0 and user.max_user_namespaces above 0.")

libc = ctypes.CDLL(None, use_errno=True)


def check(result: int, what: str) -> None:
    if result:
        code = ctypes.get_errno()
        raise OSError(code, f"{what}: {os.strerror(code)}")


def mount(source: str, target: str, kind: str = "", flags: int = 0, data: str = "") -> None:
    check(libc.mount(os.fsencode(source), os.fsencode(target), kind.encode(),
                     ctypes.c_ulong(flags), os.fsencode(data)), f"mount {target}")


def mount_empty(target: str) -> None:
    mount("nodesim", target, "tmpfs", data="mode=755")


def bind_read_only(source: str, target: str) -> None:
    mount(source, target, flags=MS_BIND)
    # A user namespace may not drop these flags.
    locked = os.statvfs(target).f_flag & (os.ST_NOSUID | os.ST_NODEV | os.ST_NOEXEC)
    mount("", target, flags=MS_REMOUNT | MS_BIND | MS_RDONLY | locked)


def write(path: str, data: bytes, mode: int = 0o644) -> None:
    fd = os.open(path, os.O_WRONLY | os.O_CREAT, mode)
    try:
        os.write(fd, data)
    finally:
        os.close(fd)


def copy_into(source: str, target: str, mode: int = 0o644) -> None:
    """Unlike `cp -a`, it parts the cache's hard links, so a write changes one file."""
    for entry in list(os.scandir(source)):
        path = f"{target}/{entry.name}"
        if entry.is_symlink():
            os.symlink(os.readlink(entry.path), path)
        elif entry.is_dir():
            os.mkdir(path, 0o755)
            copy_into(entry.path, path, mode)
        else:
            with open(entry.path, "rb", buffering=0) as file:
                write(path, file.readall(), mode)


def unshare() -> None:
    uid, gid = os.geteuid(), os.getegid()
    try:
        if uid or libc.unshare(CLONE_NEWNS):
            check(libc.unshare(CLONE_NEWUSER | CLONE_NEWNS), "unshare")
            write("/proc/self/setgroups", b"deny")
            write("/proc/self/uid_map", b"0 %d 1" % uid)
            write("/proc/self/gid_map", b"0 %d 1" % gid)
        # AppArmor lets unshare() pass and refuses what follows.
        mount("", "/", flags=MS_REC | MS_PRIVATE)
    except OSError as error:
        sys.exit(f"nodesim: cannot make a mount namespace ({error.strerror}). {REMEDY}")


def mount_writable_sys(node: str) -> None:
    """The devices are copied, as an overlay cannot rename their folders; the CPUs are too many."""
    mount_empty("/sys")
    for name in ("view", "upper", "work"):
        os.mkdir(f"/sys/{name}", 0o755)
    copy_into(f"{node}/sys", "/sys/view")
    lower, target = f"{node}/cpu-tree{CPU_TREE}", CPU_TREE.replace("/sys", "/sys/view", 1)
    try:
        mount("nodesim", target, "overlay",
              data=f"lowerdir={lower},upperdir=/sys/upper,workdir=/sys/work,userxattr")
    except OSError:  # Linux before 5.11
        copy_into(lower, target)
    mount("/sys/view", "/sys", flags=MS_BIND | MS_REC)


def mount_dev(node: str) -> None:
    """Only the harmless devices come from the host, so none of its GPUs or NICs shows."""
    host = os.open("/dev", os.O_PATH)
    mount_empty("/dev")
    for name in HOST_DEVICES:
        source = f"/proc/self/fd/{host}/{name}"
        if os.path.isdir(source):
            os.mkdir(f"/dev/{name}")
        elif os.path.exists(source):
            write(f"/dev/{name}", b"")
        else:
            continue
        mount(source, f"/dev/{name}", flags=MS_BIND | MS_REC)
    os.close(host)
    # The host's ptmx works only beside the host's pts.
    os.mkdir("/dev/pts", 0o755)
    mount("devpts", "/dev/pts", "devpts", data="newinstance,ptmxmode=666")
    for name, target in DEVICE_LINKS.items():
        os.symlink(target, f"/dev/{name}")
    copy_into(f"{node}/dev", "/dev", 0o666)


def enter(node: str, writable: bool) -> None:
    unshare()
    umask = os.umask(0)
    if writable:
        mount_writable_sys(node)
    else:
        bind_read_only(f"{node}/sys", "/sys")
        bind_read_only(f"{node}/cpu-tree{CPU_TREE}", CPU_TREE)
    mount_dev(node)
    # A covered part of /proc bars a nested namespace from mounting its own.
    if os.path.exists(f"{node}/proc/driver") or os.path.exists("/proc/driver/nvidia"):
        mount_empty("/proc/driver")
    if os.path.exists(f"{node}/proc/driver"):
        copy_into(f"{node}/proc/driver", "/proc/driver")
    os.umask(umask)


def execute(command: list[str]) -> None:
    # Python ignores these two, and the command would inherit that.
    for number in (SIGPIPE, SIGXFSZ):
        libc.signal(number, None)
    try:
        os.execvp(command[0], command)
    except OSError as error:
        print(f"nodesim: {command[0]}: {error.strerror}", file=sys.stderr)
        sys.exit(127 if isinstance(error, FileNotFoundError) else 126)
