import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    if "OMICFERRY_DATA" not in os.environ:
        pytest.skip("set OMICFERRY_DATA to a folder that holds data/ and formats/")
    return Path(os.environ["OMICFERRY_DATA"])
