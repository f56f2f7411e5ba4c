"""Judges on a Dask cluster. No file system is shared: the workers are sent the course."""

import io
import tempfile
import threading
import zipfile
from concurrent.futures import Executor, Future
from dataclasses import replace
from pathlib import Path
from typing import Any

from distributed import Client, WorkerPlugin, get_worker

from autograder.course import Assignment
from autograder.harness.spec import UsageError
from autograder.judge.judge import Settings
from autograder.judge.key import kit_key
from autograder.judge.pool import Job, Pool, close_judges, run_job
from autograder.sandbox import require_sandbox

# A worker may have several threads, but a judge changes its whole process while it works.
_one_job = threading.Lock()


class Delivery(WorkerPlugin):
    """Unpacks the assignment on every worker, also on one that joins or restarts later."""

    def __init__(self, assignment: Assignment) -> None:
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zipped:
            for name, path in assignment.files_for_grading().items():
                zipped.write(path, name)
        self.archive = archive.getvalue()
        self.kit = kit_key()

    def setup(self, worker: Any) -> None:
        self.folder = tempfile.TemporaryDirectory(dir=worker.local_directory)
        zipfile.ZipFile(io.BytesIO(self.archive)).extractall(self.folder.name)
        self.is_same_kit = self.kit == kit_key()

    def teardown(self, worker: Any) -> None:
        close_judges(every_thread=True)
        self.folder.cleanup()


class ClusterPool(Pool):
    """A `Pool` whose jobs run on the workers of a Dask cluster."""

    def __init__(self, address: str, assignment: Assignment) -> None:
        try:
            self.client = Client(address, timeout=20)
            self.client.wait_for_workers(1, timeout=60)
        except (OSError, ValueError) as error:
            raise UsageError(
                f"There is no Dask cluster with a worker at {address}: {error}\n"
                "Check the address, and start `dask scheduler` and a `dask worker`."
            ) from None
        super().__init__(sum(self.client.nthreads().values()))
        self.assignment = assignment
        self.remote: Executor | None = None

    def __exit__(self, error: object, *details: object) -> None:
        with self.client:
            if self.remote:
                self.client.unregister_worker_plugin(self.client.id)

    def _submit(self, job: Job) -> Future[Any]:
        if self.remote is None:
            self.client.register_plugin(Delivery(self.assignment), self.client.id)
            self.remote = self.client.get_executor(pure=False)
        return self.remote.submit(_run_there, self.client.id, job.settings, job.function, job.args)


def _run_there(name: str, settings: Settings, function: Any, args: tuple[Any, ...]) -> Any:
    """Run a job on a worker, with that worker's copy of the course."""
    delivery: Any = get_worker().plugins[name]
    if not delivery.is_same_kit:
        raise UsageError(
            "A worker has another version of the kit. Install this one on all of them."
        )
    if settings.sandbox:
        require_sandbox()
    there = replace(settings, course=Path(delivery.folder.name), secrets=(), home=None)
    with _one_job:
        return run_job(there, function, args)
