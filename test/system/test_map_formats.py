"""fi_affinity map --format: the maps of inference servers."""
import json

import pytest

from harness import PLAIN, device_of, load_node
from machines import H100, H100_NICS, gpus_of, with_driver, with_nics, with_roce_rails, without

DGX1, DUAL_PORT, POD = "nvidia-dgx-1", "oci-a100-dual-port", "pod-two-gpus-two-nics"


def mapped(node, form, *options, build=PLAIN, **variables):
    done = build.run(node, "fi_affinity", "map", "--format", form, *options, **variables)
    assert done.stderr == ""
    if form == "vllm":
        return dict(pair.split("=") for pair in done.stdout.removesuffix("\n").split(","))
    return json.loads(done.stdout)


def refusal(node, form, build=PLAIN, **variables):
    done = build.run(node, "fi_affinity", "map", "--format", form, status=1, **variables)
    assert done.stdout == ""
    return done.stderr


def test_vllm_gets_one_address_for_every_gpu_whichever_are_visible(build):
    node = load_node(DUAL_PORT)
    firsts = [f"mlx5_{number}" for number in (6, 8, 0, 2, 14, 16, 10, 12)]
    assert mapped(DUAL_PORT, "vllm", build=build, CUDA_VISIBLE_DEVICES="3") == dict(zip(
        sorted(gpu["path"][-1] for gpu in gpus_of(node)),
        (device_of(node, name)["path"][-1] for name in firsts)))


def test_sglang_gets_all_own_nics_under_the_visible_numbers(build):
    assert mapped(DUAL_PORT, "sglang", build=build, CUDA_VISIBLE_DEVICES="4,1") == {
        "0": "mlx5_14,mlx5_15", "1": "mlx5_8,mlx5_9"}


def test_mooncake_falls_back_to_the_other_gpus_nics_and_no_storage_port(build):
    matrix = mapped(H100, "mooncake", build=build, CUDA_VISIBLE_DEVICES="5,0")
    near, far = H100_NICS[:4], H100_NICS[4:]
    assert list(matrix) == ["cpu:0", "cpu:1", "cuda:0", "cuda:1"]
    assert (matrix["cpu:0"], matrix["cpu:1"]) == ([near, far], [far, near])
    assert (matrix["cuda:0"][0], matrix["cuda:1"][0]) == (["mlx5_9"], ["mlx5_0"])
    fallback = matrix["cuda:0"][1]
    assert ({*fallback[:3]}, sorted(fallback[3:])) == ({*far} - {"mlx5_9"}, near)


def test_mooncake_prefers_some_nic_for_memory_that_is_far_from_all():
    assert mapped(POD, "mooncake") == {
        "cpu:0": [["mlx5_0", "mlx5_1"], []], "cpu:1": [["mlx5_0", "mlx5_1"], []],
        "cuda:0": [["mlx5_0"], ["mlx5_1"]], "cuda:1": [["mlx5_1"], ["mlx5_0"]]}


def test_mooncake_needs_no_gpu(derive):
    assert mapped(derive(DGX1, without("gpu")), "mooncake", exclude="mlx5_3") == {
        "cpu:0": [["mlx5_0", "mlx5_1"], ["mlx5_2"]], "cpu:1": [["mlx5_2"], ["mlx5_0", "mlx5_1"]]}


def test_each_partition_of_an_amd_gpu_has_a_number(derive):
    node = derive(H100, with_driver("amd", partitions=[2] * 8))
    twice = [nic for nic in H100_NICS for _ in range(2)]
    assert mapped(node, "sglang") == {str(number): nic for number, nic in enumerate(twice)}
    matrix = mapped(node, "mooncake")
    assert matrix["hip:15"][0] == [H100_NICS[7]]
    assert all(matrix[f"rocm:{number}"] == matrix[f"hip:{number}"] for number in range(16))


def test_vllm_gets_no_map_on_amd_gpus(build):
    assert "NVIDIA GPUs" in refusal("amd-mi300x-8gpu-8nic", "vllm", build)


def test_vllm_gets_no_map_where_ucx_could_not_reach_other_rails(derive):
    assert len(mapped(derive(H100, with_roce_rails(24)), "vllm")) == 8
    for edit in (with_roce_rails(28), with_roce_rails(24, sysctl={"accept_local": 0}),
                 with_nics(mlx5_11={"subnet": "fe80000000000001"})):
        assert "other rails" in refusal(derive(H100, edit), "vllm")


def test_vllm_gets_a_map_on_efa_whose_nics_have_no_subnet():
    assert len(mapped("aws-p5-48xl", "vllm")) == 8


def test_vllm_gets_no_other_pods_gpu():
    assert mapped(POD, "vllm") == {"0008:00:00.0": "0101:00:00.0", "0018:00:00.0": "0102:00:00.0"}


def test_a_sites_own_map_is_followed(tmp_path):
    (tmp_path / "map").write_text("0000:06:00.0 mlx5_3 mlx5_2\n")
    site = {"policy": "manual", "config": tmp_path / "map"}
    done = PLAIN.run(DGX1, "fi_affinity", "map", "--format", "sglang", **site,
                     CUDA_VISIBLE_DEVICES="0")
    assert done.stdout == '{"0":"mlx5_3,mlx5_2"}\n'
    for form in ("vllm", "sglang", "mooncake"):
        assert "GPU 0000:07:00.0 has no NIC" in refusal(DGX1, form, **site)


@pytest.mark.parametrize("form, name", [
    ("vllm", "a,b"), ("sglang", "a,b"), ("sglang", "a "), ("sglang", "n\udcff"),
    ("mooncake", "n\udcff")])
def test_a_name_that_the_format_cannot_carry_is_refused(derive, form, name):
    assert "cannot carry the name" in refusal(derive(DGX1, with_nics(mlx5_3={"name": name})), form)


def test_other_odd_names_stay_text(derive):
    name = "a\"b\\ $(x) \u00e9"
    node = derive(DGX1, with_nics(mlx5_3={"name": name}))
    assert mapped(node, "sglang")["7"] == name
    assert mapped(node, "mooncake")["cuda:7"][0] == [name]


def test_vllm_cannot_tell_two_nics_at_one_address_apart(build, derive):
    def add_function(node):
        node["devices"].append({**device_of(node, "mlx5_3"), "name": "sf0", "netdev": "sf0",
                                "sf": True})

    assert "would take mlx5_3 for sf0" in refusal(derive(DGX1, add_function), "vllm", build)


@pytest.mark.parametrize("form", ["sglang", "mooncake"])
@pytest.mark.parametrize("visible, message", [("", "sees no GPU"), ("MIG-1234", "UUIDs")])
def test_numbers_are_never_guessed(derive, form, visible, message):
    assert message in refusal(derive(DGX1, with_driver()), form, CUDA_VISIBLE_DEVICES=visible)


def test_mooncake_gets_no_invented_name_for_a_gpu(build):
    assert "intel GPUs" in refusal("intel-max-1550-8gpu", "mooncake", build)


def test_a_map_file_that_is_missing_gives_no_output():
    done = PLAIN.run(DGX1, "fi_affinity", "map", "--config", "/nonexistent", status=1)
    assert not done.stdout and "/nonexistent" in done.stderr


def test_an_unknown_format_is_a_usage_error():
    done = PLAIN.run(DGX1, "fi_affinity", "map", "--format", "cray-mpich", status=2)
    assert "vllm, sglang or mooncake" in done.stderr
