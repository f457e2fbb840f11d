from pathlib import Path

import pytest

import binloom  # noqa: F401  (turns telemetry off before any test imports Prefect)

DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def public():
    """The folder of public data sets, which is not part of the repository."""
    if not DATA.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return DATA
