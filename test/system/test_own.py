"""Each GPU's own NICs: the limit "own", and who shares them out."""
from harness import PLAIN, device_of, load_node
from machines import A100, DGX1, DUAL_PORT, EACH_GPU, GPU7, gpus_of, with_driver, with_nics
from probe import call, commands, firsts, in_child, lists, own_nics, rankings, ucx_nics

A100_STORAGE = ["mlx5_4", "mlx5_5", "mlx5_10", "mlx5_11"]


def test_every_product_gives_a_gpu_both_ports_of_its_card():
    cards = list(load_node(DUAL_PORT)["expect"].values())
    limited = lists(PLAIN, DUAL_PORT, EACH_GPU, policy="auto", limit="own")
    ranked = rankings(PLAIN, DUAL_PORT, EACH_GPU)
    shown, exported = commands(PLAIN, DUAL_PORT, ["show --json", "env --limit OWN --device gpu:3"])
    assert [answer.nics() for answer in limited] == [answer.own for answer in ranked] == cards
    assert own_nics(shown) == cards and ucx_nics(exported) == cards[3]
    assert [answer.nics()[:2] for answer in ranked] == cards


def test_a_cpu_target_owns_one_nic_and_a_maps_device_those_of_its_line(tmp_path):
    (tmp_path / "map").write_text(f"{GPU7} mlx5_1 mlx5_3 mlx5_0")
    manual = {"policy": "manual", "config": tmp_path / "map", "device": GPU7}
    cases = [{"policy": "auto", "device": "cpu", "cpus": "20", "LOCAL_RANK": 0}, manual,
             {**manual, "exclude": "mlx5_3"}]
    expected = [["mlx5_2"], ["mlx5_1", "mlx5_3", "mlx5_0"], ["mlx5_1", "mlx5_0"]]
    assert [answer.nics() for answer in lists(PLAIN, DGX1, cases, limit="own")] == expected
    assert [answer.own for answer in rankings(PLAIN, DGX1, cases)] == expected


def test_eight_tasks_that_can_each_open_one_gpu_get_eight_nics(derive):
    def edit(node):
        with_driver(accessible=[False] * 8)(node)
        with_nics(**dict.fromkeys(A100_STORAGE, {"accessible": False}))(node)

    steps = [step for gpu in range(8) for step in (
        f"sh touch /dev/nvidia{gpu}", *in_child({}, "list"), f"sh rm /dev/nvidia{gpu}")]
    nics = firsts(call(PLAIN, derive(A100, edit), "start", *steps, policy="auto", device="gpu:rank",
                       CUDA_VISIBLE_DEVICES=0))
    assert len(set(nics)) == 8
    assert all(nic in right for nic, right in zip(nics, load_node(A100)["expect"].values()))


def test_gpus_are_spread_over_the_nics_that_verbs_offers(derive, libfabric):
    def edit(node):
        node["devices"] = [*gpus_of(node)[:2], *node["devices"][8:]]
        for name in ("mlx5_0", "mlx5_1"):
            device_of(node, name)["netdev"] = f"other{name[-1]}"

    answers = lists(PLAIN, derive(DGX1, edit), EACH_GPU[:2], policy="auto", FI_VERBS_IFACE="ib",
                    LD_LIBRARY_PATH=libfabric)
    assert {answer.nics("verbs;ofi_rxm")[0] for answer in answers} == {"mlx5_2", "mlx5_3"}


def test_a_first_calls_hints_do_not_shape_the_plan():
    named, later = call(PLAIN, DGX1, "want-domain mlx5_0", "list", "want-domain", "list",
                        policy="auto", device=GPU7, limit="own")
    assert (named.nics(), later.nics()) == (["mlx5_0"], ["mlx5_3"])
