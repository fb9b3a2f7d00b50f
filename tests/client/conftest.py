import pytest

import wordkiln
from tests.client.samples import samples, stock  # noqa: F401
from tests.harness.admin import ADMIN_KEY


@pytest.fixture(scope="module")
def client(service):
    """Yield a client whose batches are so small that nearly every call is split."""
    with wordkiln.Client(service.url, ADMIN_KEY, batch_size=2) as client:
        yield client
