"""Runs in the guest: executes the scripts that guest.py sends, one at a time."""
import json
import subprocess
import tempfile

PORT = "/dev/vport1p4"

# A script's PID namespace takes along all that it started, MPI ranks included.
SHELL = ["unshare", "--pid", "--kill-child", "--mount-proc", "bash", "-euc"]

# Verbs reads the kernel's symbols twice as it starts, which takes seconds on an emulated CPU.
PROLOGUE = "/bin/busybox mount -o bind /dev/null /proc/kallsyms; "


def run(script, environment, limit):
    with tempfile.TemporaryDirectory(dir="/run") as folder, \
            tempfile.TemporaryFile("w+", errors="replace", dir="/run") as stdout, \
            tempfile.TemporaryFile("w+", errors="replace", dir="/run") as stderr:
        try:
            status = subprocess.run([*SHELL, PROLOGUE + script], env=environment, cwd=folder,
                                    stdout=stdout, stderr=stderr, timeout=limit).returncode
        except subprocess.TimeoutExpired:
            status = None
        stdout.seek(0)
        stderr.seek(0)
        return {"status": status, "stdout": stdout.read(), "stderr": stderr.read()}


def main():
    with open(PORT, "r+b", buffering=0) as port, \
            open(port.fileno(), "r", closefd=False) as requests, \
            open(port.fileno(), "w", closefd=False) as replies:
        for request in requests:
            print(json.dumps(run(**json.loads(request))), file=replies, flush=True)


if __name__ == "__main__":
    main()
