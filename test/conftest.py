import json
from pathlib import Path

import pytest

from harness import ASAN, LIBFABRICS, PLAIN, load_node


@pytest.fixture(params=[PLAIN, ASAN], ids=lambda build: build.name)
def build(request):
    """Runs a test as built for users, and again under AddressSanitizer and UBSan."""
    return request.param


@pytest.fixture(params=[None, *LIBFABRICS],
                ids=lambda path: Path(path).parent.name if path else "system")
def libfabric(request):
    """Runs a test on each libfabric: the value for LD_LIBRARY_PATH."""
    return request.param


@pytest.fixture
def derive(tmp_path):
    """derive(NAME, edit): the path of a node file after edit(node) has changed it."""
    def write(name, edit):
        node = load_node(name)
        edit(node)
        path = tmp_path / f"node{len(list(tmp_path.glob('node*.json')))}.json"
        path.write_text(json.dumps(node))
        return path
    return write
