import pytest
from fastapi.testclient import TestClient

from app.main import create_app
from tests.harness.admin import ADMIN_KEY


@pytest.fixture
def admin(any_site, any_settings):
    """The API in this process, on each kind of database. No trainer runs, so jobs stay queued."""
    limits = {"max_upload_bytes": 5_000_000, "max_body_bytes": 100_000, "max_queued_jobs": 3}
    app = create_app(any_settings.model_copy(update=limits))
    headers = {"Authorization": f"Bearer {ADMIN_KEY}"}
    with TestClient(app, base_url="http://testserver/v1/admin", headers=headers) as client:
        yield client
