"""A name in an admin route's URL never leads to another route. A real server decodes the paths."""

import http.client
from contextlib import closing
from urllib.parse import urlsplit

from tests.harness.admin import ADMIN_KEY
from tests.harness.publishing import publish
from tests.harness.texts import VECTORS


def test_an_odd_name_is_never_redirected_and_deletes_nothing(service, build_model):
    publish(service.settings, build_model(VECTORS, "import").folder, "odd")
    service.client.upload("odd.txt", b"kept")

    def status(method, path):
        """http.client sends a path as it is written."""
        with closing(http.client.HTTPConnection(urlsplit(service.url).netloc)) as connection:
            connection.request(method, path, headers={"Authorization": f"Bearer {ADMIN_KEY}"})
            return connection.getresponse().status

    for ending in ["/aliases/..%2F", "/aliases/", "/", "%2F", "%2Faliases%2Flive", "/versions/../"]:
        assert status("DELETE", f"/v1/admin/models/odd{ending}") == 404, ending
    for name in [".", "..", "%2e%2e"]:
        assert status("DELETE", f"/v1/admin/models/odd/aliases/{name}") == 422
    for name in [".", "..", "..%2Fmodels%2Fodd", "a/./b"]:
        assert status("PUT", f"/v1/admin/files/{name}") == 422
    assert status("DELETE", "/v1/admin/files/odd.txt%0A") == 404
    assert status("GET", "/v1/admin/jobs/") == 404
    assert service.client.get("/v1/models/odd").json()["aliases"] == ["live"]
    assert service.client.delete("/v1/admin/files/odd.txt").status_code == 204
