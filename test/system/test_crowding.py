"""check judges the plan that is in force."""
import json

from harness import PLAIN
from machines import DGX1
from probe import commands


def test_a_map_that_crowds_one_nic_is_a_finding_and_autos_own_is_none(tmp_path):
    (tmp_path / "crowded").write_text("".join(f"gpu:{gpu} mlx5_2\n" for gpu in range(8)))
    (tmp_path / "fair").write_text("".join(f"gpu:{gpu} mlx5_{gpu // 2}\n" for gpu in range(8)))
    crowded, fair = commands(PLAIN, DGX1, [f"check --json --config {tmp_path / name}"
                                           for name in ("crowded", "fair")])
    [finding] = [each for each in json.loads(crowded.stdout)["findings"]
                 if each["id"] == "crowded-nic"]
    assert crowded.status == 1 and "8 GPUs share mlx5_2" in json.dumps(finding)
    assert (fair.status, json.loads(fair.stdout)["findings"]) == (0, [])
