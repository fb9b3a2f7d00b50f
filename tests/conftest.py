import gc
import hashlib
import os
import signal
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from wordkiln.core.context import JobContext, Monitor, Source
from wordkiln.registry import JOB_SPEC
from wordkiln.service.gc_tuning import collect_rarely
from wordkiln.storage.folder import open_version

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and the programs under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Tests run side by side, so a BLAS thread that spins while it waits takes a core from another.
os.environ["OPENBLAS_THREAD_TIMEOUT"] = "4"
_paths = [str(Path(__file__).parent / "harness" / "startup"), os.environ.get("PYTHONPATH")]
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, _paths))

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"


def pytest_configure():
    collect_rarely()


def pytest_collection_finish():
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("needs the real corpora in ../shared/data")
    return SHARED_DATA


@pytest.fixture(scope="session")
def build_model(tmp_path_factory):
    """Run a job with no server, and open the version that it makes.

    `corpus` is text, bytes or a Path, and `uploads` names more such files. `base` and `align_to`
    are versions from this fixture. Other keywords are the job's fields.
    """
    from trainer.cluster import on_engine
    from wordkiln.jobs.run import build_version

    def build(
        corpus, algorithm="word2vec", *, uploads=None, monitor=None, checkpoint=None, **fields
    ):
        root = tmp_path_factory.mktemp("model")
        name = corpus.name if isinstance(corpus, Path) else fields.get("files", ["corpus.txt"])[0]
        files = {name: corpus, **(uploads or {})}
        versions = {key: fields[key] for key in ("base", "align_to") if fields.get(key)}
        job = {"model": "test", "algorithm": algorithm, "files": [name], **fields}
        job |= {key: version.name for key, version in versions.items()}
        for folder in ("scratch", "version"):
            (root / folder).mkdir()
        context = JobContext(
            {name: _source(name, files[name], root / str(i)) for i, name in enumerate(files)},
            root / "scratch",
            monitor or Monitor(),
            checkpoint=checkpoint,
            **versions,
        )
        spec = JOB_SPEC.validate_python(job)
        with on_engine(spec, context, None) as running:
            build_version(spec, running, root / "version")
        return open_version(root / "version", f"{job['model']}@1")

    return build


def _source(name, content, path):
    if isinstance(content, Path):
        path = content
    else:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return Source(name, path, hashlib.sha256(path.read_bytes()).hexdigest())


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _skip_without_gensim((yield))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _skip_without_gensim((yield))


def _skip_without_gensim(report):
    if sys.version_info >= (3, 14) and "No module named 'gensim'" in report.longreprtext:
        report.outcome, report.longrepr = "skipped", (report.nodeid, 0, "gensim needs Python 3.13")
    return report
