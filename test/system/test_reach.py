"""reach without traffic: the meeting, the verdict and the report.  test/guest has the traffic."""
import json
import os
import pty
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pytest

from harness import ASAN, PLAIN, TEST, TOP, node_path

H100 = "nvidia-dgx-h100"
NOTHING, SMALL, LARGE = range(3)

# Enough for any wait that must end by itself, and for one that must run out.
AMPLE, BRIEF = 100, 4


# Many nodes, on a model of the network


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    sources = [TEST / "system/programs/reach_nodes.c",
               *(TOP / f"util/{name}.c" for name in [
                   "reach/meeting", "reach/node", "reach/report", "reach/run", "reach/verdict",
                   "reach/wait", "common/child", "common/fatal", "common/hostlist",
                   "common/json", "common/text", "common/vote"])]
    folder = tmp_path_factory.mktemp("reach")

    def program(build):
        path = folder / build.name
        if not path.exists():
            subprocess.run(
                ["cc", "-std=c11", "-D_GNU_SOURCE", "-Wall", "-Wextra", "-Werror", "-o", path,
                 *(["-fsanitize=address,undefined"] if build is ASAN else []),
                 *(f"-I{TOP / name}" for name in ["src", "util"]), *sources,
                 "-ffunction-sections", "-Wl,--gc-sections,--wrap=file_read",
                 build.prefix.parent / "src/.libs/libcore.a", "-ljansson"], check=True)
        return path
    return program


def cluster(count, rails=8, isolated=False):
    return [{"name": f"n{number:04}",
             "nics": [{"name": f"mlx5_{rail}", "mtu": 4096, "error": "",
                       "address": [rail * isolated, LARGE]} for rail in range(rails)]}
            for number in range(count)]


@dataclass
class Run:
    stdout: str
    statuses: list
    files_read: list

    def findings(self):
        return [(each["id"], each["node"], each["nic"])
                for each in json.loads(self.stdout)["findings"]]


@pytest.fixture
def reach(programs, tmp_path):
    def run(nodes, build=PLAIN, expected=None, seconds=AMPLE, as_json=True):
        request = {"folder": str(tmp_path), "seconds": seconds, "json": as_json, "nodes": nodes,
                   "expected": dict.fromkeys(expected or [node["name"] for node in nodes])}
        done = subprocess.run([programs(build)], input=json.dumps(request), capture_output=True,
                              text=True, timeout=5 * AMPLE, check=True)
        ends = [line.split() for line in done.stderr.splitlines()]
        assert all(len(end) == 3 for end in ends), done.stderr
        return Run(done.stdout, [int(end[1]) for end in ends], sorted(int(end[2]) for end in ends))
    return run


def assert_fits_a_screen(text):
    lines = text.splitlines()
    assert len(lines) <= 23 and max(map(len, lines)) <= 80, text


def test_only_the_reporter_of_1000_nodes_reads_many_files(reach, tmp_path):
    done = reach(cluster(1000, isolated=True), as_json=False)
    assert done.statuses == [0] * 1000
    assert done.files_read[-2] == 3
    assert done.stdout.startswith("isolated: tried 8 rails on n[0000-0999]\n")
    assert done.stdout.endswith("\n  RAILS=isolated\n")
    assert_fits_a_screen(done.stdout)
    assert not list(tmp_path.iterdir())


def test_many_faults_of_1000_nodes_fit_a_screen(reach):
    nodes = cluster(1000)
    for number in range(0, 990, 15):
        rail = number % 7
        nodes[number]["nics"][rail]["address"][1] = NOTHING
        nodes[number + 2]["nics"][rail]["address"][1] = SMALL
        nodes[number + 4]["nics"][rail]["mtu"] = 1024
        nodes[number + 6]["nics"][rail].update(address=[], error="fi_enable: Invalid argument")
        del nodes[number + 8]["nics"][rail]
        for nic in nodes[number + 10]["nics"][rail:rail + 2]:
            nic["address"][1] = NOTHING
        nodes[number + 12]["name"] = nodes[number + 13]["name"]
    done = reach(nodes, expected=[node["name"] for node in cluster(1000)], as_json=False)
    assert done.statuses == [1] * 1000
    assert_fits_a_screen(done.stdout)
    assert len([line for line in done.stdout.splitlines()[1:-1] if line[0] != " "]) == 7
    assert done.stdout.endswith("--json lists all.\n")


@pytest.mark.parametrize("count, rails", [(2, 1), (2, 2), (3, 8)])
def test_a_sound_cluster_is_connected(reach, build, count, rails):
    nodes = cluster(count, rails)
    done = reach(nodes, build)
    assert done.statuses == [0] * count
    assert json.loads(done.stdout) == {
        "verdict": "connected", "setting": "RAILS=connected", "expected": count, "rails": rails,
        "nodes": [node["name"] for node in nodes], "findings": []}


def cross(nics):
    nics[1]["address"], nics[2]["address"] = nics[2]["address"], nics[1]["address"]


@pytest.mark.parametrize("spoil, cause, nics", [
    (lambda nics: nics[1].update(address=[1, NOTHING]), "dead-link", [1]),
    (lambda nics: nics[1].update(address=[1, SMALL]), "large-messages-lost", [1]),
    (lambda nics: nics[1].update(address=[1, SMALL], mtu=1024), "other-mtu", [1]),
    (lambda nics: nics[1].update(address=[]), "no-endpoint", [1]),
    (lambda nics: nics.pop(1), "other-nics", [1]),
    (cross, "crossed-cables", [1, 2])])
def test_a_fault_is_laid_to_its_nic_and_not_to_the_neighbours(reach, build, spoil, cause, nics):
    nodes = cluster(5, isolated=True)
    spoil(nodes[2]["nics"])
    done = reach(nodes, build)
    assert done.statuses == [1] * 5
    assert done.findings() == [(cause, "n0002", f"mlx5_{rail}") for rail in nics]


def test_a_rail_in_two_halves_fails_at_both_ends_of_each_break(reach):
    nodes = cluster(6, isolated=True)
    for node in nodes[3:]:
        node["nics"][4]["address"][0] = 99
    assert reach(nodes).findings() == [("dead-link", f"n000{number}", "mlx5_4")
                                       for number in [0, 2, 3, 5]]


def test_two_tasks_on_one_node_prove_nothing(reach, build):
    done = reach(cluster(1) * 2, build, ["n0000", "n0001"])
    assert (done.statuses, done.findings()) == ([1, 1], [("repeated-node", "n0000", None)])


def test_a_node_that_never_comes_is_named_even_if_it_came_before(reach, build, tmp_path):
    *nodes, earlier = cluster(4)
    token = "a" * 16
    (tmp_path / "reach.token").write_text(json.dumps({"token": token, "node": earlier["name"]}))
    (tmp_path / f"reach.{token}.hello.{token}").write_text(json.dumps(earlier))
    nodes[0]["name"] += ".cluster"
    done = reach(nodes, build, ["n0000", "n0001.cluster", "n0002", "n0003"], BRIEF)
    assert (done.statuses, done.findings()) == ([1] * 3, [("absent-node", "n0003", None)])


@pytest.mark.parametrize("role, survivors", [("reporter", 2), ("member", 1)])
def test_killed_nodes_are_named_once_and_spoil_no_later_run(reach, build, role, survivors):
    done = reach([{**node, "dies": role} for node in cluster(3)], build, seconds=BRIEF)
    assert done.statuses == [1] * survivors
    assert [cause for cause, _, _ in done.findings()] == ["silent-node"] * (3 - survivors)
    assert reach(cluster(3), build).statuses == [0] * 3


# The command


def command(build, folder, *options, status=1, node=H100, **variables):
    return build.run(node, "fi_affinity", "reach", *options, folder, status=status,
                     SLURMD_NODENAME="n1", **variables)


def while_it_waits(folder, run, act):
    """Calls act(token) once the command has arrived, and gives the command's result."""
    with ThreadPoolExecutor() as threads:
        running = threads.submit(run)
        while not (running.done() or list(folder.glob("reach.*.hello.*"))):
            time.sleep(0.05)
        act(json.loads((folder / "reach.token").read_text())["token"])
        return running.result()


def test_a_lone_node_says_who_is_missing(build, tmp_path):
    done = command(build, tmp_path / "new", "--nodes", "n[1-3]\nn2", "--timeout", 1)
    assert done.stdout.startswith("failed: tried 8 rails on n1\nNodes never came")
    assert "\n  n[2-3]\n" in done.stdout
    assert_fits_a_screen(done.stdout)
    assert not list((tmp_path / "new").iterdir())


def test_a_count_cannot_name_them(tmp_path):
    assert "2 of 3; a host list" in command(PLAIN, tmp_path, "--nodes=3", "--timeout=1s").stdout


def test_a_node_without_nics_still_comes(build, derive, tmp_path):
    def remove_nics(node):
        node["devices"] = [device for device in node["devices"] if device["kind"] != "nic"]

    done = command(build, tmp_path, "--nodes=2", "--timeout=1", node=derive(H100, remove_nics))
    assert "\n  n1: has none\n" in done.stdout


@pytest.mark.parametrize("folder, cause", [
    ("absent/new", "No such file or directory"), ("file", "Not a directory")])
def test_an_unwritable_folder_is_refused_at_once(build, tmp_path, folder, cause):
    (tmp_path / "file").touch()
    done = command(build, tmp_path / folder, "--nodes", 2, "--timeout", 3600)
    assert f"{tmp_path / folder}: {cause}; give a folder" in done.stderr
    assert not done.stdout


@pytest.mark.parametrize("text", ['{"name": "n2", "nics": [', '{"name": "n2", "nics": [7]}', ""])
def test_a_damaged_hello_is_named(build, tmp_path, text):
    def damage(token):
        (tmp_path / f"reach.{token}.hello.{'0' * 16}").write_text(text)

    done = while_it_waits(tmp_path, lambda: command(build, tmp_path, "--nodes", 2, "--json"),
                          damage)
    finding = json.loads(done.stdout)["findings"][0]
    assert finding["id"] == "damaged-file"
    assert (tmp_path / finding["detail"].replace("hello", "status")).exists()


@pytest.mark.parametrize("text", ["", '{"token": "../elsewhere/abc", "node": "n2"}'])
def test_a_damaged_token_ends_the_run(build, tmp_path, text):
    done = while_it_waits(tmp_path, lambda: command(build, tmp_path, "--nodes", 2),
                          lambda _: (tmp_path / "reach.token").write_text(text))
    assert f"{tmp_path}/reach.token is damaged" in done.stderr


def test_progress_shows_on_a_terminal_alone(tmp_path):
    assert not command(PLAIN, tmp_path, "--nodes=2", "--timeout=1").stderr
    reader, terminal = pty.openpty()
    subprocess.run([TEST / "nodesim/nodesim", node_path(H100), "fi_affinity", "reach", "--nodes=2",
                    "--timeout=1", tmp_path], env=PLAIN.environment(), stderr=terminal,
                   timeout=AMPLE)
    shown = os.read(reader, 65536).decode()
    os.close(reader)
    os.close(terminal)
    assert "1 of 2 nodes have come" in shown
    assert shown.endswith("\r\033[K")


@pytest.mark.parametrize("options, message", [
    ([], "needs --nodes"), (["--nodes=1"], "from 2 to"), (["--nodes=-4"], "from 2 to"),
    (["--nodes=n1"], "from 2 to"), (["--nodes=99999999999"], "from 2 to"),
    (["--nodes=n[1-"], "--nodes has"), (["--nodes=2", "--timeout=0"], "give seconds"),
    (["--nodes=2", "--timeout=5m"], "give seconds")])
def test_bad_options_are_refused(tmp_path, options, message):
    assert message in command(PLAIN, tmp_path, *options, status=2).stderr
