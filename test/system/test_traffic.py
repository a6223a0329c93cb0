"""fi_affinity traffic, on counter files that the tests write."""
import json
import re
import shlex
import signal

import pytest

from harness import PLAIN
from machines import DGX1_NICS, H100, H100_NICS, with_nics, with_virtual_functions, without

# Each of its NICs is the own of two GPUs: mlx5_0 of GPUs 0 and 1, and so on.
DGX1 = "nvidia-dgx-1"

WORDS = "counters/port_xmit_data", "counters/port_rcv_data"
BYTES = "hw_counters/tx_bytes", "hw_counters/rx_bytes"
PACKETS = "hw_counters/sent_pkts", "hw_counters/rcvd_pkts"
FULL = 2**32 - 1
LOTS = 10**9


def put(nic, sent, received=0, files=WORDS, port=1):
    """The shell's commands that set a NIC's counters."""
    port = shlex.quote(f"/sys/class/infiniband/{nic}/ports/{port}")
    return (f"mkdir -p {port}/{files[0].split('/')[0]}; "
            f"echo '{sent}' > {port}/{files[0]}; echo '{received}' > {port}/{files[1]}; ")


def zero(*nics):
    return "".join(put(nic, 0) for nic in nics)


def measure(node, before, job, build=PLAIN, **variables):
    """The report on one job, as JSON by NIC and as text."""
    done = build.run(
        node, "sh", "-ec", before + "fi_affinity traffic --json --output /dev/stdout "
        'fi_affinity traffic -- sh -ec "$0"', job, writable=True, **variables)
    report = json.loads(done.stdout)
    assert max(map(len, done.stderr[done.stderr.index("RDMA traffic"):].splitlines())) <= 80
    for nic in report["nics"]:
        for way in ("sent", "received"):
            assert (nic[way] is None) == (nic[f"{way}_per_second"] is None)
            assert nic[way] is None or nic[f"{way}_per_second"] == pytest.approx(
                nic[way] / report["seconds"])
    return {nic["name"]: nic for nic in report["nics"]}, done.stderr


def verdicts(nics):
    return {name: nic["verdict"] for name, nic in nics.items() if nic["verdict"]}


def test_each_kind_of_counter_is_read_in_its_unit(build):
    nics, text = measure(
        DGX1,
        put("mlx5_0", 7, 2**40) + put("mlx5_0", 0, 0, PACKETS) + put("mlx5_1", 5, 5, BYTES)
        + put("mlx5_2", "N/A (no PMA)") + put("mlx5_2", 10, 10, PACKETS),
        put("mlx5_0", 7 + 3 * LOTS, 2**40 + 250) + put("mlx5_1", 5, 5 + 6 * LOTS, BYTES)
        + put("mlx5_2", 2058, 30, PACKETS), build)
    assert {name: (nic["counters"], nic["unit"], nic["sent"], nic["received"])
            for name, nic in nics.items()} == {
        "mlx5_0": ("exact", "bytes", 12 * LOTS, 1000), "mlx5_1": ("exact", "bytes", 0, 6 * LOTS),
        "mlx5_2": ("exact", "packets", 2048, 20), "mlx5_3": ("absent", None, None, None)}
    assert nics["mlx5_0"]["gpus"] == [{"pci": "0000:06:00.0", "number": 0},
                                      {"pci": "0000:07:00.0", "number": 1}]
    assert verdicts(nics) == {}
    assert "whole node's" in text
    assert re.search(r"^0-1 mlx5_0 +12.0 GB +1.00 kB +[\d.]+ [GT]?b/s #{20}$", text, re.M)
    assert re.search(r"^2-3 mlx5_1 +0 B +6.00 GB .* #{10}$", text, re.M)
    assert re.search(r"^4-5 mlx5_2 +2.05 kpkt +20 pkt .*pkt/s #{20}$", text, re.M)
    assert re.search(r"^6-7 mlx5_3 +- +- +- uncounted$", text, re.M)


@pytest.mark.parametrize("names", [
    ["tx_rdma_ucast_bytes rx_rdma_ucast_bytes"],
    ["ip4OutOctets ip4InOctets", "ip6OutOctets ip6InOctets"],
    ["tx_bytes_cnt rx_bytes_cnt"], ["hw_tx_bytes_cnt hw_rx_bytes_cnt"],
], ids=["ionic", "irdma", "erdma", "vendors-erdma"])
def test_each_drivers_own_counters_give_bytes(names):
    def counted(sent, received):
        return "".join(put("mlx5_0", sent, received, [f"hw_counters/{n}" for n in pair.split()])
                       for pair in names)

    nic = measure(DGX1, counted(1, 2), counted(101, 22))[0]["mlx5_0"]
    assert (nic["unit"], nic["sent"], nic["received"]) == (
        "bytes", 100 * len(names), 20 * len(names))


def test_both_active_ports_of_a_device_count(derive):
    nics, _ = measure(derive(DGX1, with_nics(mlx5_0={"second_port": True})),
                      zero("mlx5_0") + put("mlx5_0", 0, port=2),
                      put("mlx5_0", 1) + put("mlx5_0", 100, port=2))
    assert nics["mlx5_0"]["sent"] == 404


def test_counters_that_fail_give_no_false_figure(build):
    nics, text = measure(
        H100,
        zero("mlx5_0", "mlx5_5", "mlx5_6", "mlx5_9") + put("mlx5_3", FULL, FULL)
        + put("mlx5_4", LOTS) + put("mlx5_10", FULL - LOTS),
        put("mlx5_0", FULL) + put("mlx5_4", 9) + put("mlx5_9", 2**64 - 1)
        + put("mlx5_10", FULL + LOTS)
        + "rm /sys/class/infiniband/mlx5_5 /sys/class/infiniband/mlx5_6/ports/1/counters/*rcv*",
        build)
    assert [(nics[name]["counters"], nics[name]["sent"]) for name in H100_NICS[:7]] == [
        ("stopped", 4 * FULL), ("stopped", 0), ("reset", None), ("vanished", None),
        ("vanished", None), ("reset", None), ("exact", 8 * LOTS)]
    assert verdicts(nics) == {}
    assert re.search(r"mlx5_0 +>17.2 GB .* stopped$", text, re.M)
    assert {"stopped", "reset", "vanished"} <= set(re.findall(r"^(\w+)  ", text, re.M))


def test_an_idle_own_nic_and_load_outside_the_plan_are_pointed_out():
    nics, text = measure(
        H100, zero(*H100_NICS, "mlx5_1", "mlx5_7"),
        put("mlx5_0", LOTS) + put("mlx5_3", LOTS // 200) + put("mlx5_4", 0, LOTS // 50)
        + put("mlx5_1", LOTS) + put("mlx5_7", 300), CUDA_VISIBLE_DEVICES="0,1,2,3")
    assert verdicts(nics) == {"mlx5_3": "idle", "mlx5_5": "idle", "mlx5_1": "outside-plan"}
    assert list(nics)[:8] == H100_NICS
    assert re.search(r"^ +1 mlx5_3 .* idle$", text, re.M)
    assert re.search(r"^ +- mlx5_1 .* #+ outside$", text, re.M)
    assert re.search(r"^other mlx5_6 ", text, re.M)


def test_a_quiet_node_has_no_idle_nic():
    nics, text = measure(DGX1, zero(*DGX1_NICS), put("mlx5_0", 72))
    assert verdicts(nics) == {} and "#" not in text and "No NIC was seen to be busy" in text


def test_load_on_another_function_of_the_port_is_on_the_plans_wire(derive):
    nics, text = measure(derive(DGX1, with_virtual_functions), zero(*DGX1_NICS, "mlx5_0v2"),
                         put("mlx5_0v2", LOTS))
    assert verdicts(nics) == dict.fromkeys(["mlx5_1", "mlx5_2", "mlx5_3"], "idle")
    assert (nics["mlx5_0"]["sent"], nics["mlx5_0v2"]["shares_wire_with"]) == (0, "mlx5_0")
    assert re.search(r"mlx5_0v2 .* #+ same wire$", text, re.M)


def test_another_pods_load_is_not_outside_the_plan():
    nics, text = measure("pod-one-gpu-far-nic", zero("mlx5_0", "mlx5_2"),
                         put("mlx5_0", LOTS) + put("mlx5_2", LOTS))
    assert verdicts(nics) == {} and nics["mlx5_0"]["gpus"] == []
    assert re.search(r"mlx5_0 .* #+ withheld$", text, re.M)


def test_without_gpus_the_plan_is_the_jobs_network(derive):
    nics, _ = measure(derive(DGX1, without("gpu")), zero(*DGX1_NICS),
                      put("mlx5_1", LOTS) + put("mlx5_3", LOTS), exclude="mlx5_3")
    assert verdicts(nics) == {"mlx5_3": "outside-plan"}


def test_without_a_plan_the_load_is_still_shown():
    nics, _ = measure(DGX1, zero(*DGX1_NICS), put("mlx5_0", LOTS), policy="manual")
    assert nics["mlx5_0"]["sent"] == 4 * LOTS and verdicts(nics) == {}


def test_bars_give_way_to_a_long_name(derive):
    name = "a name of 30 bytes with blanks"
    _, text = measure(derive(DGX1, with_nics(mlx5_0={"name": name})), zero(name),
                      put(name, LOTS, LOTS))
    assert re.search(rf"{name} +4.00 GB .* #+", text)


def test_the_job_keeps_its_streams_arguments_and_status():
    done = PLAIN.run(DGX1, "sh", "-c", 'echo in | fi_affinity traffic sh -c "$0" --json "a b"',
                     'cat; echo "$0" "$1"; echo err >&2; exit 42', status=42)
    assert done.stdout == "in\n--json a b\n" and done.stderr.startswith("err\nRDMA traffic")


def test_the_job_inherits_what_it_would_without_traffic():
    look = "sh -c 'env; ls /proc/self/fd'"
    signals = "grep -E 'Sig(Blk|Ign)' /proc/self/status"
    ignoring = "env --ignore-signal=HUP,INT,CHLD --block-signal=USR1"
    direct, wrapped = PLAIN.run(DGX1, "sh", "-ec", "echo =; ".join(
        f"{wrap} {look}; {ignoring} {wrap} {signals}; "
        for wrap in ("", "fi_affinity traffic --output /dev/null"))).stdout.split("\n=\n")
    assert direct.splitlines() == wrapped.splitlines()


@pytest.mark.parametrize("command, status", [
    (["sh", "-c", "kill -KILL $$"], 128 + signal.SIGKILL),
    (["sh", "-c", "kill -INT $PPID; kill -QUIT $PPID; exit 3"], 3),
    (["sh", "-c", "(kill -TERM $PPID) & exec sleep 100"], 128 + signal.SIGTERM),
    (["sh", "-c", "trap 'kill $!; exit 7' USR1; sleep 100 & (kill -USR1 $PPID); wait"], 7),
    (["/nonexistent"], 127),
    (["/"], 126),
], ids=["killed", "keys", "term", "usr1", "absent", "folder"])
def test_the_report_comes_however_the_job_ends(command, status):
    done = PLAIN.run(DGX1, "fi_affinity", "traffic", "--", *command, status=status)
    assert "mlx5_3" in done.stderr and done.stdout == ""


COUNTING_JOB = """
import signal
signals = {signal.SIGTERM, signal.SIGUSR1}
signal.pthread_sigmask(signal.SIG_BLOCK, signals)
print(flush=True)
while True:
    print(signal.sigwait(signals).name, flush=True)
"""

# Each SIGUSR1 shows that traffic has dealt with what came before it.
SIGNALLER = """
import os, signal, subprocess, sys
traffic = subprocess.Popen(["fi_affinity", "traffic", *sys.argv[1:]], stdout=subprocess.PIPE,
                           start_new_session=True, text=True)
traffic.stdout.readline()
for send, number in [(os.kill, signal.SIGUSR1), (os.killpg, signal.SIGTERM),
                     (os.kill, signal.SIGUSR1), (os.kill, signal.SIGUSR1),
                     (os.kill, signal.SIGTERM), (os.kill, signal.SIGUSR1)]:
    send(traffic.pid, number)
    print(traffic.stdout.readline().strip())
traffic.send_signal(signal.SIGHUP)
print(traffic.wait(), *traffic.stdout)
"""


@pytest.mark.parametrize("group", ["", "import os; os.setpgrp()"], ids=["ours", "its-own"])
def test_the_job_gets_each_signal_once_whatever_its_process_group(group):
    done = PLAIN.run(DGX1, "python3", "-c", SIGNALLER, "python3", "-c", group + COUNTING_JOB)
    assert done.stdout.split() == [
        "SIGUSR1", "SIGTERM", "SIGUSR1", "SIGUSR1", "SIGTERM", "SIGUSR1", "129"]


def test_a_stop_does_not_end_the_interval():
    done = PLAIN.run(DGX1, "sh", "-c", """
        fi_affinity traffic --json --interval 1 & waiter=$!
        while kill -STOP $waiter && kill -CONT $waiter; do sleep 0.05; done 2>/dev/null &
        wait $waiter; wait""")
    assert json.loads(done.stdout)["seconds"] >= 1


def test_the_job_runs_though_nobody_reads_a_warning():
    done = PLAIN.run(DGX1, "python3", "-c", """if True:
        import os, subprocess, sys
        reader, writer = os.pipe()
        os.close(reader)
        sys.exit(subprocess.call(sys.argv[1:], stderr=writer))""", "fi_affinity", "traffic",
                     "--exclude", "nosuch", "sh", "-c", "echo ran; exit 5", status=5)
    assert done.stdout == "ran\n"


def test_a_report_that_cannot_be_written_leaves_the_jobs_status():
    done = PLAIN.run(DGX1, "fi_affinity", "traffic", "--output", "/dev/full", "true")
    assert "cannot write /dev/full" in done.stderr


def test_a_job_runs_without_a_nic(build, derive):
    done = build.run(derive(DGX1, without("nic")), "fi_affinity", "traffic", "--json", "sh", "-c",
                     "echo ran; exit 5", status=5)
    warning, report = done.stderr.split("\n", 1)
    assert (done.stdout, json.loads(report)["nics"]) == ("ran\n", []) and "no RDMA" in warning


def test_an_interval_needs_a_nic(derive):
    done = PLAIN.run(derive(DGX1, without("nic")), "fi_affinity", "traffic", "--interval", 1000,
                     status=1)
    assert "no RDMA device" in done.stderr


def test_an_interval_ends_by_itself():
    done = PLAIN.run(DGX1, "fi_affinity", "traffic", "--interval", "0.01s")
    assert "mlx5_3" in done.stdout and done.stderr == ""


def test_an_interval_counts_another_process_and_a_signal_ends_it():
    # The first reading is over once the pipe that stands for its last file has been opened.
    last = f"/sys/class/infiniband/mlx5_3/ports/1/{PACKETS[0]}"
    done = PLAIN.run(DGX1, "sh", "-ec", f"""{zero("mlx5_0")}
        mkdir $(dirname {last}); mkfifo {last}
        env --block-signal=TERM fi_affinity traffic --json --interval 1000 &
        : > {last}
        {put("mlx5_0", 25)} kill $!; wait $!""", writable=True)
    assert json.loads(done.stdout)["nics"][0]["sent"] == 100


def test_usage_errors_exit_2_and_run_nothing():
    lines = ["", "--interval 1 echo ran", "--interval 0", "--interval 1m", "--interval 86401",
             "--output /nonexistent/report echo ran"]
    done = PLAIN.run(DGX1, "sh", "-c", "".join(
        f"(fi_affinity traffic {line}; echo $?) & " for line in lines) + "wait")
    assert done.stdout.split() == ["2"] * len(lines)
