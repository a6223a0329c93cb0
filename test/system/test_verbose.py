"""FI_VERBS_NIC_AFFINITY_VERBOSE and --verbose."""
import re

from harness import PLAIN
from machines import DGX1, DUAL_PORT, GPU7
from probe import call, commands, in_child, lists

RANK_7 = f"nicaff: .*: rank 7, GPU {GPU7}: mlx5_3 .under a shared PCIe switch, 2 steps up."


def test_each_rank_names_its_gpu_nics_and_distance_once(build, tmp_path):
    (tmp_path / "map").write_text(f"{GPU7} mlx5_3")
    cases = [{"verbose": 1}, {"verbose": "Yes"}, {"verbose": 1, "policy": "manual"}]
    steps = [step for case in cases for step in in_child(case, "list", "list rescan")]
    *answers, quiet = call(build, DGX1, "start", *steps, *in_child({"verbose": 0}, "list"),
                           policy="auto", device="gpu:rank", config=tmp_path / "map", LOCAL_RANK=7)
    assert answers[0].rows == quiet.rows and quiet.first == "mlx5_3"
    for first, again in zip(answers[::2], answers[1::2]):
        assert re.fullmatch(RANK_7, first.warning) and not again.warnings


def test_the_line_has_the_own_nics_or_those_under_the_limit_or_says_that_there_is_no_order():
    own, limited, none = lists(PLAIN, DUAL_PORT, [{}, {"limit": 1}, {"policy": "none"}], verbose=1,
                               policy="auto", device="gpu:0")
    assert ": mlx5_6 mlx5_7 (" in own.warning and ": mlx5_6 (" in limited.warning
    assert "libfabric's own order" in none.warning


def test_env_and_exec_give_one_line_even_when_the_plugin_loads_too():
    lines = ["env --verbose", "exec --verbose -- true", "exec --verbose -- fi_info -p verbs",
             "exec --verbose --limit 1 -- fi_info -p verbs",
             "FI_VERBS_NIC_AFFINITY_VERBOSE=1 exec -- fi_info -p verbs"]
    for line, done in zip(lines, commands(PLAIN, DGX1, lines, LOCAL_RANK=7, LOCAL_WORLD_SIZE=8)):
        assert done.status == 0 and re.fullmatch(RANK_7 + "\n", done.stderr), line
