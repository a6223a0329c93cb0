"""Commands side by side in one run of nodesim, since Debian's libfabric sleeps as it starts."""
import shlex
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

Key = TypeVar("Key")

AT_ONCE = 24


class Done(NamedTuple):
    status: int
    stdout: str
    stderr: str


def run_all(on_node: Callable[..., object],
            commands: Mapping[Key, Sequence[str]]) -> dict[Key, Done]:
    """on_node(*words) runs one command on the node."""
    with tempfile.TemporaryDirectory() as folder:
        def file(number: int, kind: str) -> Path:
            return Path(folder, f"{number}.{kind}")

        lines = []
        for number, words in enumerate(commands.values(), 1):
            out, err, status = (shlex.quote(str(file(number, kind))) for kind in "oes")
            lines.append(f"{{ {shlex.join(words)} >{out} 2>{err}; echo $? >{status}; }} &")
            if number % AT_ONCE == 0:
                lines.append("wait")
        Path(folder, "script").write_text("\n".join([*lines, "wait"]))
        on_node("sh", f"{folder}/script")
        return {key: Done(int(file(number, "s").read_text()),
                          *(file(number, kind).read_text(errors="replace") for kind in "oe"))
                for number, key in enumerate(commands, 1)}
