"""The manual policy."""
from harness import PLAIN, TEST
from machines import DGX1, DGX1_NICS, GPU7, H100, uuid, with_driver, with_nics
from probe import call, firsts, lists

SAMPLE = TEST / "system/samples/map-v1.txt"
SAMPLE_NICS = [["mlx5_11", "mlx5_1"], ["mlx5_10", "mlx5_2"], ["mlx5_9", "mlx5_7"],
               ["mlx5_6", "mlx5_7"], ["mlx5_5"], ["mlx5_4"], ["mlx5_5"], ["mlx5_0"]]
IN_NAME_ORDER = [f"mlx5_{number}" for number in range(12)]


def test_the_first_releases_map_is_read_without_a_warning(build, derive, libfabric):
    stock, *answers = lists(
        build, derive(H100, with_driver()), [{"policy": None}] + [{"LOCAL_RANK": rank}
                                                                  for rank in range(8)],
        policy="manual", config=SAMPLE, device="gpu:rank", LD_LIBRARY_PATH=libfabric)
    for answer, listed in zip(answers, SAMPLE_NICS):
        assert answer.first == listed[0]
        assert answer.nics() == listed + [nic for nic in IN_NAME_ORDER if nic not in listed]
        assert answer.is_reordering_of(stock)


def test_any_form_of_target_finds_a_line_in_any_other_form(derive, libfabric):
    cases = [{"device": uuid(0)}, {"device": "0000:9d:00.0"}, {"device": "gpu:5"},
             {"device": "gpu:0", "CUDA_VISIBLE_DEVICES": "2"}]
    answers = lists(PLAIN, derive(H100, with_driver()), cases, policy="manual", config=SAMPLE,
                    LD_LIBRARY_PATH=libfabric)
    assert firsts(answers) == [SAMPLE_NICS[gpu][0] for gpu in (0, 4, 5, 2)]


def test_the_next_nic_on_the_line_stands_in_for_a_dead_or_excluded_one(derive, tmp_path):
    (tmp_path / "map").write_text(f"{GPU7} mlx5_3 mlx5_1 mlx5_2")
    down, excluded, limited = lists(
        PLAIN, derive(DGX1, with_nics(mlx5_3={"up": False})),
        [{}, {"exclude": "mlx5_1"}, {"limit": 1}],
        policy="manual", device="gpu:7", config=tmp_path / "map")
    assert firsts([down, excluded]) == ["mlx5_1", "mlx5_2"]
    assert excluded.nics()[-1] == "mlx5_1"
    assert limited.nics() == ["mlx5_1"]


def test_a_job_without_gpus_keeps_its_list_in_silence(tmp_path):
    (tmp_path / "map").write_text(f"{GPU7} mlx5_3")
    [answer] = lists(PLAIN, DGX1, [{"CUDA_VISIBLE_DEVICES": ""}], policy="manual",
                     device="gpu:rank", config=tmp_path / "map")
    assert (answer.nics(), answer.warnings) == (DGX1_NICS, [])


def test_a_rescan_keeps_a_map_whose_file_is_gone(tmp_path):
    (tmp_path / "map").write_text("gpu:0: [mlx5_3, mlx5_1]\n")
    before, after = call(PLAIN, DGX1, "list", f"sh rm {tmp_path}/map", "list rescan",
                         policy="manual", device="gpu:0", config=tmp_path / "map")
    assert before.first == after.first == "mlx5_3"


def test_a_map_and_a_device_without_a_policy_get_a_warning():
    [answer] = lists(PLAIN, DGX1, [{}], config=SAMPLE, device="gpu:7")
    assert answer.nics() == DGX1_NICS and "CONFIG needs a policy" in answer.warning
