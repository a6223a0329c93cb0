"""gpu:N and UUIDs, numbered as each vendor's runtime would."""
import pytest

from harness import PLAIN, load_node
from machines import H100, H100_NICS, gpus_of, uuid, with_driver
from probe import ENODEV, call, firsts, in_child, lists, use_library

ALL = list(range(8))
BACKWARDS = ALL[::-1]
CUDA, ROCR, HIP = "CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"
MASK, HIERARCHY = "ZE_AFFINITY_MASK", "ZE_FLAT_DEVICE_HIERARCHY"


def only(*gpus):
    return [gpu in gpus for gpu in ALL]


def twice(*gpus):
    return [gpu for gpu in gpus for _ in range(2)]


# An edit of the H100, then cases: the variables, and the GPUs that 0, 1 and so on mean.
NUMBERINGS = {
    "cuda": (with_driver(minor=BACKWARDS), [
        ({}, ALL),
        ({CUDA: "6,2"}, [6, 2]),
        ({CUDA: ""}, []),
        ({CUDA: "0,2,-1,1"}, [0, 2]),
        ({CUDA: "5,8,1"}, [5]),
        ({CUDA: f"{uuid(3)},{uuid(1)[:12]}"}, [3, 1]),
        ({CUDA: "GPU-0000"}, []),
        ({CUDA: f"MIG-{uuid(4)}/1/0"}, [4]),
        ({ROCR: "1", HIP: "1", MASK: "1"}, ALL)]),
    "cuda-container": (with_driver(minor=BACKWARDS, accessible=only(2, 5)), [
        ({}, [2, 5]),
        ({CUDA: "1"}, [5]),
        ({CUDA: uuid(0)}, [])]),
    "cuda-container-with-one-gpu": (with_driver(accessible=only(6)), [
        ({CUDA: "0"}, [6]),
        ({CUDA: "MIG-11111111-2222-3333-4444-555555555555"}, [6])]),
    "cuda-excluded": (with_driver(excluded=only(0, 3)), [({}, [1, 2, 4, 5, 6, 7])]),
    "cuda-without-driver": (lambda node: None, [({}, ALL), ({CUDA: "7,0"}, [7, 0])]),
    "hip": (with_driver("amd", kfd_node=[2, 3, 0, 1, 7, 6, 5, 4]), [
        ({}, [2, 3, 0, 1, 7, 6, 5, 4]),
        ({ROCR: "4,0,4,1"}, [7, 2]),
        ({ROCR: "GPU-A0D0000000000005"}, [5]),
        ({ROCR: ""}, []),
        ({HIP: "1,1,2"}, [3, 0]),
        ({ROCR: "4,5,6", HIP: "2,0"}, [5, 7]),
        ({CUDA: "3"}, [1]),
        ({CUDA: "3", HIP: "0"}, [2])]),
    # KFD nodes 10 and up sort after 9 only as numbers.
    "hip-partitions": (with_driver("amd", partitions=[2] * 8), [
        ({}, twice(*ALL)),
        ({HIP: "15,2"}, [7, 1])]),
    "hip-container": (with_driver("amd", accessible=only(1, 6), partitions=[2] * 8), [
        ({}, twice(1, 6)),
        ({ROCR: "2"}, [6])]),
    "level-zero": (with_driver("intel"), [
        ({}, twice(*ALL)),
        ({HIERARCHY: "COMPOSITE"}, ALL),
        ({HIERARCHY: "COMPOSITE", MASK: "5,2"}, [2, 5]),
        ({HIERARCHY: "COMPOSITE", MASK: "3.1"}, [3]),
        ({HIERARCHY: "FLAT", MASK: "2,15"}, [1, 7]),
        ({MASK: "4.0"}, [4])]),
    "level-zero-container": (with_driver("intel", accessible=only(3, 4), tiles=[1] * 8), [
        ({}, [3, 4]),
        ({MASK: "1"}, [4])]),
    "gaudi": (with_driver("habana", module_id=BACKWARDS), [
        ({}, BACKWARDS),
        ({"HABANA_VISIBLE_MODULES": "1,4"}, [6, 3])]),
    "gaudi-container": (with_driver("habana", module_id=BACKWARDS, accessible=only(0, 1)), [
        ({"HABANA_VISIBLE_DEVICES": "0,1"}, [1, 0]),
        ({"HABANA_VISIBLE_MODULES": "7"}, [0])]),
}


@pytest.mark.parametrize("name", NUMBERINGS)
def test_gpus_have_their_runtimes_numbers(build, derive, name):
    edit, cases = NUMBERINGS[name]
    steps = [step for variables, gpus in cases
             for step in in_child(variables, *(f"rank gpu:{n}" for n in range(len(gpus) + 1)))]
    answers = iter(use_library(build, derive(H100, edit), *steps))
    for variables, gpus in cases:
        assert [H100_NICS.index(next(answers).first) for _ in gpus] == gpus, variables
        assert next(answers).ret == ENODEV, variables


@pytest.mark.parametrize("name", NUMBERINGS)
def test_the_plugin_gives_the_last_rank_the_last_gpu(derive, name):
    edit, [(variables, gpus), *_] = NUMBERINGS[name]
    listing = PLAIN.fi_info(derive(H100, edit), policy="auto", device="gpu:rank",
                            LOCAL_RANK=len(gpus) - 1, **variables)
    assert (listing.nics()[0], listing.warnings) == (H100_NICS[gpus[-1]], [])


def test_amd_ranks_follow_the_kfd_order_rather_than_pci_order(derive):
    name, order = "amd-mi300x-8gpu-8nic", [3, 1, 0, 2, 7, 5, 4, 6]
    node = derive(name, with_driver("amd", kfd_node=[order.index(gpu) for gpu in ALL]))
    right = list(load_node(name)["expect"].values())
    answers = lists(PLAIN, node, [{"LOCAL_RANK": r} for r in ALL], policy="auto", device="gpu:rank")
    assert [[nic] for nic in firsts(answers)] == [right[gpu] for gpu in order]


def test_a_uuid_or_a_unique_prefix_names_a_gpu_even_if_hidden(build, derive):
    cases = [{"device": uuid(5)}, {"device": uuid(2)[:12].lower()}, {"device": uuid(7), CUDA: "0"}]
    answers = lists(build, derive(H100, with_driver()), cases, policy="auto")
    assert firsts(answers) == [H100_NICS[gpu] for gpu in (5, 2, 7)]


def test_mixed_models_get_a_warning_unless_the_order_is_certain(derive):
    node = derive(H100, with_driver(model=["NVIDIA T4"] + ["NVIDIA H100"] * 7))
    doubtful, *certain = lists(PLAIN, node, [
        {}, {"CUDA_DEVICE_ORDER": "PCI_BUS_ID"}, {CUDA: f"{uuid(0)},{uuid(1)}"},
        {"device": uuid(1)}], policy="auto", device="gpu:1")
    assert "CUDA_DEVICE_ORDER=PCI_BUS_ID" in doubtful.warning
    assert [doubtful.nics()[0], *firsts(certain)] == [H100_NICS[1]] * 4


def test_a_display_chip_of_another_make_has_no_number(derive):
    def edit(node):
        with_driver("amd")(node)
        node["devices"].append({**gpus_of(node)[0], "vendor": "nvidia", "path": ["0000:00:02.0"]})

    answers = lists(PLAIN, derive(H100, edit), [{"device": "gpu:7"}], policy="auto")
    assert firsts(answers) == [H100_NICS[7]]


def test_a_privileged_container_counts_the_gpus_that_its_driver_files_omit(derive):
    def with_two_listed(node):
        gpus = [gpu["path"][-1] for gpu in gpus_of(load_node(node))]
        trim = f"sh cd /proc/driver/nvidia/gpus && rm -r {' '.join(gpus[:2] + gpus[4:])}"
        return firsts(call(PLAIN, node, trim, "list", writable=True, policy="auto", device="gpu:0"))

    assert with_two_listed(derive(H100, with_driver())) == [H100_NICS[0]]
    assert with_two_listed(derive(H100, with_driver(accessible=only(2, 3)))) == [H100_NICS[2]]
