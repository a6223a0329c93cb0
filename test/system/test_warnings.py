"""Nothing is lost to a bad setting, and nothing fails in silence."""
import os
import re
import socket

import pytest

from harness import PLAIN
from machines import AUTO, DGX1, DGX1_NICS, GPU7, GPU7_RANKING, TWO_ADDRESSES, with_driver
from probe import call, commands, in_child, lists

AS_AUTO = " ".join([GPU7, *GPU7_RANKING])


def manual(config):
    return {"policy": "manual", "config": config}


# Each changes AUTO.  A map that ends in a newline stands for a file with that text.
# These leave the list as stock has it...
FATAL = {
    "unknown-policy": ({"policy": "nearest"}, '"nearest".*none, manual'),
    "no-device": ({"device": None}, "set FI_VERBS_AFFINITY_DEVICE"),
    "garbled-device": ({"device": "0000:zz"}, '"0000:zz" is not a device'),
    "device-with-a-newline": ({"device": "gpu\n\x1b0"}, r'"gpu\?\?0" is not a device'),
    "endless-device": ({"device": "0" * 50000}, "is not a device; give"),
    "absent-device": ({"device": "0000:ee:00.0"}, "0000:ee:00.0.*no such PCI device"),
    "gpu-out-of-range": ({"device": "gpu:8"}, "out of range.*8 GPUs"),
    "negative-gpu": ({"device": "gpu:-1"}, "is not a device"),
    "ambiguous-uuid": ({"device": "GPU-0000"}, "ambiguous"),
    "unknown-uuid": ({"device": "GPU-abcdef"}, "no GPU with this UUID"),
    "mig-uuid": ({"device": "gpu:0", "CUDA_VISIBLE_DEVICES": "MIG-1234"}, "give a PCI address"),
    "limit-without-policy": ({"policy": None}, "LIMIT needs a policy"),
    "all-excluded": ({"exclude": ",".join(DGX1_NICS)}, "every NIC is down, excluded"),
    "no-map": (manual(None), "set FI_VERBS_NIC_AFFINITY_CONFIG"),
    "missing-map": (manual("/no/such/map"), "/no/such/map: No such file"),
    "directory-as-map": (manual("/dev"), "/dev: Is a directory"),
    "endless-map": (manual("/dev/zero"), "size limit of 1 MiB"),
    "binary-map": (manual("\x7fELF\0\0\n"), "is not text"),
    "empty-map": (manual("/dev/null"), f"no line for {GPU7}"),
    "unknown-nic": (manual(f"{GPU7} mlx5_9\n"), 'map:1: unknown NIC "mlx5_9"'),
    "line-without-nic": (manual(f"{GPU7}\n"), "map:1: .*names no NIC"),
    "cpu-under-manual": ({**manual(f"{GPU7} mlx5_3\n"), "device": "cpu"}, "use the auto policy"),
}

# ... and these are ignored.
IGNORED = {
    "word-as-limit": ({"limit": "one"}, 'LIMIT "one" is ignored'),
    "negative-limit": ({"limit": "-1"}, 'LIMIT "-1" is ignored'),
    "huge-limit": ({"limit": 2**32 + 1}, "LIMIT .* is ignored"),
    "unknown-network": ({"network": "infiniban"}, 'NETWORK: unknown NIC "infiniban"'),
    "absent-link-layer": ({"network": "ethernet"}, "NETWORK is ignored"),
    "absent-subnet": ({"network": "192.0.2.0/24"}, "NETWORK is ignored"),
    "garbled-subnet": ({"network": "192.0.2.0/33"}, '"192.0.2.0/33" is not an IP subnet'),
    "unknown-tree": ({"tree": "lspci"}, 'TREE "lspci" is ignored; give hwloc or sysfs'),
    "word-as-verbose": ({"verbose": "very"}, 'VERBOSE "very" is ignored'),
    "other-port-excluded": ({"exclude": "mlx5_3:2"}, '"mlx5_3:2" is ignored.* port 1'),
    "unknown-excluded-nic": ({"exclude": "mlx5_"}, 'EXCLUDE: unknown NIC "mlx5_"'),
    "word-as-speed": ({"speed": "fast"}, 'SPEED "fast" is ignored'),
    "zero-speed": ({"speed": 0}, 'SPEED "0" is ignored'),
    "speed-in-bits": ({"speed": 400 * 10**9}, "gigabits per second"),
    "speed-of-unknown-nic": ({"speed": "mlx5_9=400"}, 'SPEED: unknown NIC "mlx5_9"'),
    "missing-topology": ({"topology": "/no/such.xml"}, "/no/such.xml is ignored: No such file"),
    "bad-map-line": (manual(f"{AS_AUTO}\n0000:zz mlx5_0\n"), "map:2: line skipped"),
    "device-named-twice": (manual(f"{AS_AUTO}\n\ngpu:7 mlx5_0\n"),
                           "map:3: .*named twice, and line 1 stands"),
}


@pytest.fixture
def try_each(derive, tmp_path):
    """try_each(build, table, *steps): the answers to the steps, by the name of the case."""
    def run(build, table, *steps, **variables):
        children = []
        for name, (case, _) in table.items():
            if (case.get("config") or "").endswith("\n"):
                (tmp_path / f"{name}.map").write_text(case["config"])
                case = {**case, "config": tmp_path / f"{name}.map"}
            children += in_child(case, *steps)
        answers = call(build, derive(DGX1, with_driver()), "start", *children, **AUTO, **variables)
        assert len(answers) == len(table) * len(steps)
        return {name: answers[n * len(steps):][:len(steps)] for n, name in enumerate(table)}
    return run


@pytest.mark.parametrize("table, reference, limit", [(FATAL, {"policy": "none"}, 1),
                                                     (IGNORED, {}, None)], ids=["fatal", "ignored"])
def test_a_bad_setting_loses_nothing_and_gets_one_warning(build, libfabric, try_each, table,
                                                          reference, limit):
    [expected] = lists(PLAIN, DGX1, [reference], LD_LIBRARY_PATH=libfabric, **AUTO)
    assert expected.nics() == (DGX1_NICS if reference else GPU7_RANKING)
    answers = try_each(build, table, "list", "list rescan", limit=limit, LD_LIBRARY_PATH=libfabric)
    for name, (first, again) in answers.items():
        assert first.rows == again.rows == expected.rows, name
        assert len(first.warnings) == 1 and not again.warnings, (name, first.warnings)
        assert re.match(f"nicaff: {socket.gethostname()}: .*{table[name][1]}", first.warning), name
        assert "; " in first.warning, f"{name} has no remedy"


def test_every_rank_warns_of_its_own_settings(try_each):
    answers = try_each(PLAIN, {**FATAL, **IGNORED}, "list", limit=1, SLURM_LOCALID=5)
    assert [name for name, [answer] in answers.items() if len(answer.warnings) != 1] == []


def test_local_rank_zero_alone_says_what_is_wrong_with_the_machine():
    answers = lists(PLAIN, TWO_ADDRESSES, [{"LOCAL_RANK": r} for r in (0, 1, 5)],
                    policy="auto", device="gpu:rank")
    assert "no IPv4 address" in answers[0].warning
    assert [answer.warnings for answer in answers[1:]] == [[], []]


def test_a_warning_goes_to_libfabrics_log_when_that_is_on(libfabric):
    done = PLAIN.run(DGX1, "fi_info", "-p", "verbs", policy="nearest", FI_LOG_LEVEL="warn",
                     LD_LIBRARY_PATH=libfabric)
    [line] = [line for line in done.stderr.splitlines() if "nicaff" in line]
    assert re.match(r'libfabric:.*verbs.*<warn> nicaff: .*"nearest"', line)
    assert "nicaff" not in done.stdout


def test_a_warning_is_not_lost_to_a_log_of_other_providers():
    listing = PLAIN.fi_info(DGX1, policy="nearest", FI_LOG_LEVEL="warn", FI_LOG_PROV="tcp")
    assert sum(line.startswith("nicaff: ") for line in listing.warnings) == 1


def test_a_pipe_without_a_writer_does_not_hang_the_job(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    as_map, as_topology = lists(PLAIN, DGX1, [manual(tmp_path / "pipe"),
                                              {"topology": tmp_path / "pipe"}], **AUTO)
    assert "pipe" in as_map.warning and as_map.nics() == DGX1_NICS
    assert "pipe" in as_topology.warning and as_topology.nics() == GPU7_RANKING


def test_env_and_exec_warn_of_a_later_ranks_own_settings():
    lines = [f"{word} {option}{rest}" for word, rest in [("env", ""), ("exec", " -- true")]
             for option in ("--config /no/such/map", "--exclude mlx5_9")]
    for line, done in zip(lines, commands(PLAIN, DGX1, lines, LOCAL_RANK=5)):
        [warning] = done.stderr.splitlines()
        assert line.split()[2] in warning


def test_a_range_in_cuda_visible_devices_gets_a_warning():
    [answer] = lists(PLAIN, DGX1, [{"CUDA_VISIBLE_DEVICES": "4-7"}], policy="auto",
                     device="gpu:rank", LOCAL_RANK=1)
    assert 'CUDA_VISIBLE_DEVICES: "4-7"' in answer.warning
    assert sorted(answer.nics()) == sorted(DGX1_NICS)
