import json
import os
import signal
from contextlib import ExitStack

import pytest
from support import SMALL, all_runs, finish, free_port, service, set_flags, spawn, wait_until

pytestmark = pytest.mark.slow


def test_a_cluster_gives_the_local_result_though_a_worker_dies(corpus, assert_undisturbed, project):
    distributed = pytest.importorskip("distributed", reason="needs the extra `dask`")
    port = free_port()
    address, quiet = f"tcp://127.0.0.1:{port}", ["--host", "127.0.0.1", "--no-dashboard"]
    quiet += ["--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:
        stack.enter_context(service("dask", "scheduler", "--port", port, *quiet))
        # The workers get no usable tracking store, and the client an empty cache to fill.
        options = ["--nthreads", 1, "--no-nanny", *quiet]
        env = {"MLFLOW_TRACKING_URI": "absent://"}
        workers = [
            stack.enter_context(service("dask", "worker", address, *options, env=env))
            for _ in range(2)
        ]
        client = stack.enter_context(distributed.Client(address, timeout=60, set_as_default=False))
        client.wait_for_workers(2, timeout=120)
        cache = project / "cache"
        cache.mkdir()
        (cache / "spacy").symlink_to(f"{os.environ['AGGREXP_CACHE']}/spacy")
        flags = set_flags(SMALL | {"scheduler": address})
        process = spawn(
            "aggrexp", "select", corpus, "--json", *flags, env={"AGGREXP_CACHE": str(cache)}
        )

        wait_until(lambda: len(all_runs()) > 8 or process.poll() is not None)
        os.killpg(workers[0].pid, signal.SIGKILL)
        assert process.poll() is None
        assert_undisturbed(json.loads(finish(process)))
        (modules,) = client.run(lambda: list(__import__("sys").modules)).values()
    assert "spacy" in modules and "mlflow" not in modules
