"""nicaff.conf, for the plugin, the library and the command."""
import os
import re

import pytest

from harness import PLAIN, SETTINGS, libfabric_file, libfabric_version
from machines import DGX1, DGX1_NICS, H100, H100_NICS
from probe import answers_of, commands, firsts, lists, own_nics, program, rankings

POLICY, DEVICE, EXCLUDE = SETTINGS["policy"], SETTINGS["device"], SETTINGS["exclude"]
TWO_LINES = f"{POLICY}=auto\n{DEVICE}=gpu:rank\n"


@pytest.fixture
def site(tmp_path):
    def write(text, encoding="utf-8"):
        path = tmp_path / f"nicaff{len(list(tmp_path.iterdir()))}.conf"
        path.write_bytes(text.encode(encoding))
        return path
    return write


def test_two_lines_give_each_rank_its_gpus_nic(build, site, libfabric):
    answers = lists(build, H100, [{"LOCAL_RANK": rank} for rank in range(8)],
                    site=site(TWO_LINES), LD_LIBRARY_PATH=libfabric)
    assert firsts(answers) == H100_NICS


def test_it_is_read_as_people_type_it(site):
    files = [
        site(f"# Site defaults\r\n\r\n  {POLICY} = Auto  # since May\r\n{DEVICE}='gpu:rank'"),
        site(f'export {POLICY}="auto"\nexport\t{DEVICE}=gpu:rank\n#{POLICY}=off\n'),
        site(f"{POLICY}=off\n{TWO_LINES}"),
        site(TWO_LINES.lower()),
        site(f"export {POLICY}=auto {DEVICE}=gpu:rank"),
        site(f"{POLICY}=\u201cauto\u201d\n{DEVICE}=gpu:rank\u00a0\n", "utf-8-sig"),
        site(TWO_LINES, "utf-16"),
    ]
    answers = lists(PLAIN, H100, [{"site": file} for file in files], LOCAL_RANK=7)
    assert firsts(answers) == [H100_NICS[7]] * len(files)


@pytest.mark.parametrize("line, words", [
    ("POLICY=auto", "none of nicaff's settings"),
    (f"{SETTINGS['limit']} 1", 'no "="'),
    (f"{SETTINGS['rails']}=joined", "connected or isolated"),
    (f"{EXCLUDE}=mlx5_99", 'unknown NIC "mlx5_99"'),
])
def test_a_bad_line_gets_one_warning_for_the_node_and_the_rest_apply(build, site, line, words):
    path = site(f"{POLICY}=auto\n{line}\n{DEVICE}=gpu:rank\n")
    first, other = lists(build, H100, [{"LOCAL_RANK": 0}, {"LOCAL_RANK": 7}], site=path)
    assert f"{path}:2: " in first.warning and words in first.warning
    assert other.first == H100_NICS[7]


def test_a_second_line_of_nics_gets_a_warning(site):
    [answer] = lists(PLAIN, H100, [{}], site=site(f"{EXCLUDE}=mlx5_0\n{EXCLUDE}=mlx5_3"))
    assert ":2: this line replaces line 1" in answer.warning


def test_a_mistyped_device_gets_one_warning_and_drains_no_node(site):
    path = site(TWO_LINES.replace("gpu:rank", "gpu:rnak"))
    first, other = lists(PLAIN, H100, [{"LOCAL_RANK": 0}, {"LOCAL_RANK": 7}], site=path)
    assert f"{path}:2: " in first.warning and other.first == "mlx5_0"
    assert "note: bad-site-setting" in PLAIN.run(H100, "fi_affinity", "check", site=path).stdout


def test_a_file_that_cannot_be_read_is_named_and_never_waited_for(site, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    paths = [tmp_path / "absent", tmp_path, tmp_path / "pipe", site("\0\1"), site("#" * (2 << 20))]
    *bad, null, empty = lists(PLAIN, DGX1, [{"site": path} for path in [*paths, "/dev/null", ""]])
    for answer, path in zip(bad, paths):
        assert f"site file {path} is ignored" in answer.warning and answer.nics() == DGX1_NICS
    assert null.first == empty.first == DGX1_NICS[0]


def test_the_environment_wins_even_if_it_is_empty(site):
    path = site(f"{TWO_LINES}{EXCLUDE}=mlx5_11\n")
    cases = [{}, {"exclude": ""}, {"device": "gpu:1"}, {"policy": "none"}, {"policy": ""}]
    excluded, *others = firsts(lists(PLAIN, H100, cases, site=path, LOCAL_RANK=7))
    assert excluded in H100_NICS[4:7]
    assert others == ["mlx5_11", "mlx5_3", "mlx5_0", "mlx5_0"]


def test_off_keeps_the_plugin_from_attaching(site):
    done = PLAIN.run(DGX1, "fi_info", "-e", site=site(f"{POLICY}=off"))
    assert POLICY in done.stdout and SETTINGS["limit"] not in done.stdout


def test_the_library_and_the_command_follow_it_and_an_option_wins(site):
    path = site(f"{SETTINGS['network']}=ethernet")
    [ranked] = rankings(PLAIN, H100, [{"device": "gpu:0"}], site=path)
    shown = commands(PLAIN, H100, ["show --json", "show --json --network ib"], site=path)
    assert [ranked.first, *(own_nics(done)[0][0] for done in shown)] == [
        "mlx5_2", "mlx5_2", "mlx5_0"]


def test_only_its_own_lines_reach_efa(site):
    def first(text):
        return lists(PLAIN, "aws-p4d-24xl", [{}], "efa", site=site(text), LOCAL_RANK=7)[0].first
    assert first("") == first(TWO_LINES) != first(TWO_LINES.replace("VERBS", "EFA"))


@pytest.mark.parametrize("name, steps", [("caller", "list"), ("library", "open rank")])
def test_libfabric_conf_wins_over_it(site, libfabric, tmp_path, name, steps):
    if libfabric_version(libfabric) < (2, 0):
        pytest.skip("libfabric.conf came with libfabric 2.0")
    folder = re.search(rb"\0(/[^\0]*)/libfabric\.conf\0", libfabric_file(libfabric).read_bytes())
    path = site(TWO_LINES)
    (tmp_path / "libfabric.conf").write_text(f"{DEVICE}=gpu:7\n")

    # The simulator's mounts are private, so the real folder stays as it is.
    done = PLAIN.run(H100, "sh", "-ec", f'mount --bind "$1" "$2"; LD_LIBRARY_PATH=$3 "$4" {steps}',
                     "sh", tmp_path, folder[1].decode(), libfabric, program(PLAIN, name), site=path)
    assert answers_of(done)[0].first == H100_NICS[7]
