import sys

import pytest

from harness import TEST

# These tests share the other suites' guest and what they know of the nodes.
sys.path += [str(TEST / "guest"), str(TEST / "system")]

pytest.register_assert_rewrite("jobs")


@pytest.fixture
def launch(derive, tmp_path):
    """A Launcher on a DGX H100 with NVIDIA's driver."""
    from jobs import Launcher
    from machines import H100, with_driver

    return Launcher(derive(H100, with_driver()), tmp_path)
