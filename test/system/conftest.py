import os

import pytest

import probe


@pytest.fixture(scope="session", autouse=True)
def program_folder(tmp_path_factory):
    """One for the whole run: each xdist worker has a folder inside the run's."""
    folder = tmp_path_factory.getbasetemp()
    probe.FOLDER = folder.parent if "PYTEST_XDIST_WORKER" in os.environ else folder
