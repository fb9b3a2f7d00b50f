"""An HTTP client that holds the admin key, with short cuts for the usual steps."""

from urllib.parse import quote

import httpx

from tests.harness.processes import DEADLINE, wait_for

ADMIN_KEY = "the-admin-key-of-the-tests"


class AdminClient(httpx.Client):
    def __init__(self, url, key=ADMIN_KEY):
        headers = {"Authorization": f"Bearer {key}"}
        super().__init__(base_url=url, headers=headers, timeout=DEADLINE, trust_env=False)

    def answers(self, path="/healthz"):
        try:
            return self.get(path).is_success
        except httpx.TransportError:
            return False

    def upload(self, name, content):
        return _body(self.put(f"/v1/admin/files/{quote(name)}", content=content))

    def queue(self, model, algorithm, files, **fields):
        """Returns the job's id."""
        job = {"model": model, "algorithm": algorithm, "files": files, **fields}
        return _body(self.post("/v1/admin/jobs", json=job))["id"]

    def job(self, job_id):
        return _body(self.get(f"/v1/admin/jobs/{job_id}"))

    def job_when(self, job_id, condition):
        """The job, as soon as it meets the condition. It must not end before it does."""

        def met():
            job = self.job(job_id)
            assert condition(job) or not job["finished"], job
            return condition(job) and job

        return wait_for(met, f"job {job_id}")

    def ended(self, job_id):
        return self.job_when(job_id, lambda job: job["finished"])

    def succeeded(self, job_id):
        return self.job_when(job_id, lambda job: job["state"] == "succeeded")

    def train(self, model, content, algorithm="word2vec", **fields):
        """Upload, queue and wait. Returns the job, which has succeeded."""
        self.upload(f"{model}.txt", content)
        return self.succeeded(self.queue(model, algorithm, [f"{model}.txt"], **fields))


def _body(response):
    assert response.is_success, response.text
    return response.json()
