"""The health check and the timer, as they are installed."""
import re
import shlex
import shutil
import subprocess

import pytest

from harness import PLAIN
from machines import A100, H100, with_nics

EXAMPLES = PLAIN.prefix / "share/doc/nicaff/examples"
SERVICE, TIMER = EXAMPLES / "nicaff-metrics.service", EXAMPLES / "nicaff-metrics.timer"


@pytest.fixture
def health_check(tmp_path):
    """health_check(NODE): the words that scontrol got, if it was run."""
    (tmp_path / "scontrol").write_text(f"#!/bin/sh\nprintf '%s\\n' \"$@\" >{tmp_path}/words\n")
    (tmp_path / "scontrol").chmod(0o755)

    def run(node, status=0, **variables):
        (tmp_path / "words").write_text("")
        PLAIN.run(node, EXAMPLES / "slurm-health-check", status=status, SLURMD_NODENAME="n7",
                  PATH=f"{tmp_path}:{PLAIN.environment()['PATH']}",
                  NICAFF_KINDS=tmp_path / "kinds", **variables)
        return (tmp_path / "words").read_text().splitlines()
    return run


def test_a_fault_drains_the_node_with_its_reason(health_check, derive):
    assert health_check(H100) == []
    assert health_check(derive(H100, with_nics(mlx5_4={"up": False}))) == [
        "update", "NodeName=n7", "State=DRAIN",
        "Reason=nicaff: nearest-nic-down: mlx5_4, a nearest NIC of GPU 0000:52:00.0, is down"]


def test_each_node_is_held_against_its_own_kind(health_check, derive, tmp_path):
    def lose_a_nic(node):
        node["devices"] = [each for each in node["devices"] if each.get("name") != "mlx5_11"]
    (tmp_path / "kinds").mkdir()
    assert health_check(H100) == []
    PLAIN.run(H100, "fi_affinity", "capture", tmp_path / "kinds/h100.json")
    assert health_check(H100) == health_check(A100) == []
    assert "missing-nic: mlx5_11" in health_check(derive(H100, lose_a_nic))[-1]


def test_a_removed_plugin_drains_only_where_a_policy_is_set(health_check, tmp_path):
    assert health_check(H100, FI_PROVIDER_PATH=tmp_path) == []
    assert "plugin-not-loaded" in health_check(H100, FI_PROVIDER_PATH=tmp_path, policy="auto")[-1]


@pytest.mark.parametrize("status, output", [(1, ""), (2, "fault: x"), (127, "")])
def test_a_failure_of_the_check_itself_drains_nothing(health_check, tmp_path, status, output):
    (tmp_path / "fi_affinity").write_text(f"#!/bin/sh\necho '{output}'; exit {status}\n")
    (tmp_path / "fi_affinity").chmod(0o755)
    assert health_check(H100, status) == []


def start_service(node, folder, setup=":"):
    """Returns the service's status, and what is then in nicaff.prom."""
    [line] = re.findall(r"^ExecStart=(.*)", SERVICE.read_text(), re.M)
    assert not re.search(r"[$%\\]", line), "systemd would expand these"
    script = f'{setup}; cd "$0"; echo old >nicaff.prom; "$@"; echo $?; cat nicaff.prom'
    done = PLAIN.run(node, "sh", "-c", script, folder, *shlex.split(line))
    status, *lines = done.stdout.splitlines()
    return int(status), lines


def test_the_service_writes_the_metrics_of_a_faulty_node_too(tmp_path):
    status, lines = start_service("made-up-bonds", tmp_path)
    assert status == 0 and 'nicaff_findings{id="bond-member-down"} 1' in lines


@pytest.mark.parametrize("setup", [
    'mount -n -t tmpfs -o size=1 none "$0"',
    'ln -s /bin/false "$0/fi_affinity"; PATH=$0:$PATH',
], ids=["full-disk", "no-answer"])
def test_the_old_metrics_outlast_a_failure(tmp_path, setup):
    status, lines = start_service(H100, tmp_path, setup)
    assert status != 0 and lines == ["old"]


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="there is no systemd")
def test_systemd_accepts_the_units():
    done = subprocess.run(["systemd-analyze", "verify", "--man=no", SERVICE, TIMER],
                          capture_output=True, text=True)
    assert done.returncode == 0 and "nicaff" not in done.stderr, done.stderr
