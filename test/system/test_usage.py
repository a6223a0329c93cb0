"""What all of fi_affinity's commands share: options, help, completion and written files."""
import json
import os
import re
import shlex
import stat
import subprocess

import pytest

from harness import PLAIN, TOP, libfabric_file, libfabric_version
from machines import DGX1, H100
from probe import commands


def here(*words, status=0, **variables):
    """For what reads no machine."""
    done = subprocess.run(["fi_affinity", *words], env=PLAIN.environment(**variables), text=True,
                          stdin=subprocess.DEVNULL, capture_output=True, timeout=60)
    assert done.returncode == status, done.stderr
    return done


def command_names():
    names = re.findall(r"^  ([a-z]+)  ", here("--help").stdout, re.M)
    assert "show" in names
    return names


def options_of(command):
    return re.findall(r"^  (--[\w-]+)", here("help", command).stdout, re.M)


def completions(line):
    script = ('. "$0"; COMP_WORDS=(fi_affinity "$@"); COMP_CWORD=$#; _fi_affinity; '
              'echo "${COMPREPLY[@]}"')
    file = PLAIN.prefix / "share/bash-completion/completions/fi_affinity"
    return subprocess.check_output(["bash", "-c", script, file, *line.split(" ")], text=True,
                                   env=PLAIN.environment()).split()


def test_the_top_help_fits_a_screen():
    text = here("--help").stdout
    assert text == here("help").stdout == here("-h").stdout
    assert len(text.splitlines()) < 24 and max(map(len, text.splitlines())) <= 80
    assert re.fullmatch(r"fi_affinity \(nicaff\) [\d.]+\n", here("--version").stdout)


def test_each_command_has_its_own_help_and_an_example_that_it_takes():
    for name in command_names():
        text = here("help", name).stdout
        assert text == here(name, "--help").stdout == here("--help", name).stdout
        assert text.startswith(f"Usage: fi_affinity {name} ")
        assert max(map(len, text.splitlines())) <= 80
        example = re.search(f"Example:\n.*fi_affinity {name}(.*)", text)[1].split(" -- ")[0]
        assert set(re.findall(r"--[\w-]+", example)) <= set(options_of(name))
    assert "--dot" in options_of("show") and "--dot" not in options_of("map")


def test_completion_has_the_helps_commands_and_options():
    assert completions("") == ["help", *command_names()]
    for name in command_names():
        assert completions(f"{name} --") == ["--help", *options_of(name)]


def test_the_manual_has_the_helps_options():
    manual = (TOP / "man/fi_affinity.1").read_text().replace("\\-", "-")
    for name in command_names():
        assert set(options_of(name)) <= set(re.findall(r"--[\w-]+", manual)), name


@pytest.mark.parametrize("line, words", [
    ("ex", "explain exec"), ("help ca", "capture"), ("--json sh", "show"), ("--ver", "--version"),
    ("env --policy m", "manual"), ("env --format s", "sh slurm"), ("map --format s", "sglang"),
    ("exec --limit ", "own"), ("explain c", "cpu"), ("explain gpu : r", "rank"),
    ("show --from ", ""), ("capture ", ""), ("exec -- --fo", "")])
def test_completion(line, words):
    assert completions(line) == words.split()


@pytest.mark.parametrize("words, message", [
    ("shwo", 'unknown command "shwo"'),
    ("help shwo", 'unknown command "shwo"'),
    ("--jsno", '"--jsno" is unknown'),
    ("--json=1", "takes no value"),
    ("env --nccl", "ambiguous"),
    ("show --topology", "needs a value; see fi_affinity show --help"),
    ("show extra", "one word too many"),
    ("compare --nodes 6 x", "not a number"),
    ("map --json", "map does not take --json"),
    ("compare --device gpu:99 x", "compare does not take --device"),
    ("--limit 1 show", "show does not take --limit"),
    ("capture --policy manual -", "capture does not take --policy"),
    ("traffic --verbose true", "traffic does not take --verbose"),
    ("show --from x --tree sysfs", "either --from or --tree"),
    ("show --policy auto --config x", "--config is for --policy manual"),
    ("--json --dot", "either"),
    ("explain 00:zz", "not a device"),
    ("explain 3 --device gpu:2", "--device only once"),
    ("env --limit 1 --limit 2", "--limit only once"),
    ("env --limit x", "give a whole number"),
    ("show --tree lspci", "give hwloc or sysfs"),
    ("show --provider psm", "use verbs, efa or cxi"),
    ("check --policy best", "--policy cannot be"),
    ("exec --", "exec needs -- COMMAND"),
    ("capture", "capture needs FILE"),
])
def test_usage_errors_exit_2(words, message):
    done = here(*words.split(), status=2)
    assert message in done.stderr and done.stdout == ""


def test_a_format_may_be_written_as_its_makers_do():
    usual, as_written = commands(PLAIN, DGX1, ["map --format sglang", "map --format SGLang"])
    assert json.loads(as_written.stdout) == json.loads(usual.stdout)


def test_a_list_may_be_given_in_parts_and_options_may_come_first(build):
    excluded, speeds, network, numbered = (json.loads(done.stdout) for done in commands(
        build, DGX1, ["--exclude mlx5_0 --json show --exclude mlx5_3",
                      "--json --speed mlx5_0=1 --speed mlx5_1=2",
                      "--json --network mlx5_0 --network mlx5_3", "--json explain 3"]))
    assert [nic["state"] for nic in excluded["nics"]] == ["excluded", "up", "up", "excluded"]
    assert [nic["gbps"] for nic in speeds["nics"]] == [1, 2, 100, 100]
    assert {gpu["nic"] for gpu in network["gpus"]} == {"mlx5_0", "mlx5_3"}
    assert (numbered["target"], numbered["pci"]) == ("gpu:3", "0000:0b:00.0")


@pytest.mark.parametrize("node, line, status, message", [
    (DGX1, "map --config /nonexistent", 1, "map /nonexistent: No such file.*--config"),
    (DGX1, "show --exclude nosuch", 0, "--exclude.*nosuch"),
    (DGX1, "show --speed fast", 0, "--speed.*fast"),
    (DGX1, "explain gpu:8", 1, "gpu:8"),
    ("aws-p4d-24xl", "show --json --config /tmp/FI_VERBS_maps/a", 1, "map /tmp/FI_VERBS_maps/a"),
])
def test_an_error_names_what_the_user_typed(node, line, status, message):
    done = PLAIN.run(node, "fi_affinity", *line.split(), status=status)
    assert re.search(message, done.stderr) and not re.search("FI_[A-Z]+_[A-Z]", done.stderr)


QUICK = ["--version", "show", "explain 0", "map", "env", "exec true", "capture -", "traffic true"]


def test_only_check_opens_libfabric():
    *quick, check = commands(PLAIN, DGX1, [*QUICK, "check"], LD_DEBUG="files", policy="auto",
                             device="gpu:rank")
    for line, done in zip(QUICK, quick):
        assert done.status == 0 and "file=libjansson" in done.stderr, line
        assert "file=libfabric" not in done.stderr, line
    assert "file=libfabric" in check.stderr


def test_the_commands_run_where_no_libfabric_can_be_loaded(tmp_path):
    (tmp_path / "libfabric.so.1").write_text("")
    for done in commands(PLAIN, DGX1, [*QUICK, "check"], LD_LIBRARY_PATH=tmp_path,
                         FI_VERBS_IFACE="ib0"):
        assert done.status == 0, done


def test_libfabrics_libraries_leave_the_signals_alone(tmp_path):
    """Debian's PSM would turn SIGTERM into status 1.  check opens libfabric before the map."""
    done = PLAIN.run(DGX1, "sh", "-c", """
        mkfifo "$0"; fi_affinity check --expect "$0" & exec 3> "$0"
        grep SigCgt /proc/$!/status; grep -c libfabric /proc/$!/maps
        kill $!; wait $!""", tmp_path / "pipe", status=143, IPATH_NO_BACKTRACE=None)
    _, caught, mappings = done.stdout.split()
    assert int(caught, 16) % 2**31 == 0 and int(mappings)


def test_a_setting_in_libfabric_conf_is_followed(libfabric, tmp_path):
    if libfabric_version(libfabric) < (2, 0):
        pytest.skip("libfabric.conf came with libfabric 2.0")
    library = libfabric_file(libfabric).read_bytes()
    folder = re.search(rb"\0(/[^\0]*)/libfabric\.conf\0", library)[1].decode()

    def run(conf):
        """The simulator's mounts are private, so the real folder stays as it is."""
        (tmp_path / "libfabric.conf").write_text(conf)
        done = PLAIN.run(H100, "sh", "-ec", 'mount --bind "$0" "$1"; LD_LIBRARY_PATH=$2 '
                         "LD_DEBUG=files fi_affinity explain --json 0", tmp_path, folder, libfabric)
        return json.loads(done.stdout)["ranking"][0]["nic"], "file=libfabric" in done.stderr

    assert run("FI_LOG_LEVEL=warn\n#FI_VERBS_NIC_AFFINITY_EXCLUDE=mlx5_0\n") == ("mlx5_0", False)
    assert run("FI_VERBS_NIC_AFFINITY_NETWORK=mlx5_4\n") == ("mlx5_4", True)
    assert run("FI_VERBS_DEVICE_NAME=mlx5_5\n")[0] == "mlx5_5"


WRITERS = ["capture", "traffic --json --interval 0.001 --output"]


@pytest.mark.parametrize("writer", WRITERS)
def test_a_full_disk_keeps_the_old_file(writer, tmp_path):
    done = PLAIN.run(DGX1, "sh", "-ec", f"""
        mount -t tmpfs -o size=16k none "$0"; cd "$0"; echo old > file
        cat /dev/zero > filler 2>/dev/null || :
        fi_affinity {writer} file || echo $?; cat file; ls -A""", tmp_path)
    assert done.stdout.split() == ["1", "old", "file", "filler"] and "No space" in done.stderr


@pytest.mark.parametrize("writer", WRITERS)
def test_links_modes_pipes_and_descriptors_survive_a_write(build, writer, tmp_path):
    build.run(DGX1, "sh", "-ec", f"""
        cd {shlex.quote(str(tmp_path))}; umask 027
        touch kept; chmod 604 kept; ln -s kept link; ln -s made dangling; mkfifo pipe
        cat pipe > piped &
        for path in new link dangling pipe; do fi_affinity {writer} $path; done
        (echo '[1,'; fi_affinity {writer} /dev/stdout; echo ']') >> appended; wait""")
    for name in "new", "kept", "made", "piped":
        assert json.loads((tmp_path / name).read_text())["nics"]
    assert json.loads((tmp_path / "appended").read_text())[1]["nics"]
    assert [stat.filemode(os.lstat(tmp_path / name).st_mode)[:8] for name in (
        "new", "kept", "link", "dangling", "pipe")] == [
        "-rw-r---", "-rw----r", "lrwxrwxr", "lrwxrwxr", "prw-r---"]
