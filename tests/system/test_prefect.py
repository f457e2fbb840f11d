"""A real Prefect server, worker and Dask cluster on loopback, through the installed command."""

import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import httpx
import numpy as np
import pandas as pd
import pytest
from books import book, publish, scored
from postgres_server import free_port, postgres  # noqa: F401
from prefect.blocks.system import Secret
from prefect.settings import temporary_settings

from binloom.errors import GateError, Unreachable
from binloom.flows.monitor import monitor
from binloom.flows.rebin import rebin
from binloom.flows.score import score
from binloom.store import Store
from binloom.tasks import load, partitions

MONTHS = ["2026-01", "2026-02", "2026-03"]


def until(look, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.2)
    return found


class Api(httpx.Client):
    def request(self, *args, **kwargs):
        """Prefect answers 503 while its SQLite database is busy, and expects to be asked again."""
        ask = super().request
        return until(lambda: (answer := ask(*args, **kwargs)).status_code != 503 and answer).raise_for_status()


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A folder in which `binloom serve` is running, and a client of its API."""
    folder, port = tmp_path_factory.mktemp("project"), free_port()
    book(3000, months=MONTHS).to_csv(folder / "loans.csv", index=False)
    (folder / "binloom.yaml").write_text("data: loans.csv\ntarget: bad\nid: loan\nperiod: month\n")
    quick = {
        "PREFECT_WORKER_QUERY_SECONDS": "1",
        "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_FLUSH_INTERVAL": "0.3",
    }
    env = os.environ | quick | {"PREFECT_HOME": str(folder / "prefect"), "PREFECT_SERVER_UI_ENABLED": "false"}
    command = [sys.executable, "-m", "binloom", "serve", "--port", str(port)]
    with subprocess.Popen(command, cwd=folder, env=env, stdout=subprocess.PIPE, text=True) as serving:
        try:
            assert "Deployed" in serving.stdout.readline(), (folder / "prefect.log").read_text()
            url = f"http://127.0.0.1:{port}/api"
            with (
                Api(base_url=url, trust_env=False, timeout=30) as api,
                temporary_settings({"api.url": url}),
            ):
                yield folder, api
        finally:
            serving.terminate()


def task_runs(api, run_id):
    runs = api.post("/task_runs/filter", json={"flow_runs": {"id": {"any_": [run_id]}}}).json()
    return {run["name"]: run for run in runs if run["state_type"] in ("COMPLETED", "FAILED")}


def latest_run(api):
    started = {"state": {"type": {"any_": ["COMPLETED", "FAILED"]}}}
    return api.post("/flow_runs/filter", json={"flow_runs": started, "sort": "START_TIME_DESC"}).json()[0]


def test_a_scheduled_run_publishes_a_version_as_of_its_date(project):
    folder, api = project
    deployments = {found["name"]: found for found in api.post("/deployments/filter").json()}
    assert {name: len(found["schedules"]) for name, found in deployments.items()} == {
        "monthly-rebin": 1,
        "monthly-monitor": 1,
        "score": 0,
    }
    due = datetime(2026, 3, 2, 6, tzinfo=UTC).isoformat()  # long past, as for a worker that was down
    state = {"type": "SCHEDULED", "state_details": {"scheduled_time": due}}
    run = api.post(f"/deployments/{deployments['monthly-rebin']['id']}/create_flow_run", json={"state": state}).json()
    until(lambda: api.get(f"/flow_runs/{run['id']}").json()["state_type"] in ("COMPLETED", "FAILED", "CRASHED"))
    assert latest_run(api)["state_type"] == "COMPLETED", (folder / "prefect.log").read_text()
    manifest = Store(folder / "binloom-store").version().manifest
    assert (manifest.prefect_run_id, manifest.data.window) == (run["id"], ("2026-01", "2026-02"))
    until(lambda: {"bin debt", "bin step", "bin late", "bin home"} <= task_runs(api, run["id"]).keys())
    assert "debt" in api.get("/artifacts/binloom-variables/latest").json()["data"]


def test_an_alert_emits_an_event_and_no_cell_reaches_the_server(project, here):
    _, api = project
    publish(book(), period="month")
    with pytest.raises(GateError):
        monitor(book(months=["2026-02"]).assign(debt=np.nan)[["debt", "step", "late", "home", "month"]])
    assert latest_run(api)["parameters"]["data"] == "<DataFrame>"
    wanted = {"filter": {"event": {"name": ["binloom.stability.alert"]}}}
    assert until(lambda: api.post("/events/filter", json=wanted).json()["events"])[0]["payload"]["variables"] == [
        "debt"
    ]


def test_passing_faults_are_retried_and_bad_data_is_not(project, here, monkeypatch):
    _, api = project
    faults, real = [Unreachable("a blip")], load.opened

    def flaky(*arguments):
        if faults:
            raise faults.pop()
        return real(*arguments)

    monkeypatch.setattr(load, "opened", flaky)
    with pytest.raises(GateError):
        rebin(book(10), "bad")
    runs = until(lambda: len(found := task_runs(api, latest_run(api)["id"])) == 2 and found)
    assert {name.split("-")[0]: run["run_count"] for name, run in runs.items()} == {"load": 2, "validate": 1}


def test_one_thread_or_two_give_the_same_spec(project, here):
    loans = book(20_000).assign(w=np.random.default_rng(0).uniform(0.1, 5, 20_000))
    one, two = (rebin(loans, "bad", store=f"s{n}", settings={"weight": "w", "runner": {"threads": n}}) for n in (1, 2))
    assert one.version.spec.hash == two.version.spec.hash


def test_a_secret_password_is_used_and_stored_nowhere(project, here, postgres):  # noqa: F811
    _, api = project
    Secret(value=postgres.password).save("warehouse")
    query = "SELECT i % 7 AS x, (i % 7 > i % 11)::int AS bad FROM generate_series(1, 500) i"
    version = rebin({"postgres": postgres.url, "query": query, "password_secret": "warehouse"}, "bad").version
    assert version.manifest.data.rows == 500
    told = json.dumps([latest_run(api), api.post("/logs/filter").json()])
    assert "s3cret" not in told + (version.path / "manifest.json").read_text() + version.report.read_text()


@pytest.mark.parametrize("kill", [False, True], ids=["whole", "one worker killed"])
def test_a_dask_cluster_gives_the_local_results(project, here, monkeypatch, kill):
    from distributed import LocalCluster

    noise = pd.DataFrame(np.random.default_rng(0).random((20_000, 12))).add_prefix("v")
    pd.concat([book(20_000), noise], axis=1).to_parquet("loans.parquet", row_group_size=3000)
    local = publish("loans.parquet", "local", id="loan")
    monkeypatch.setattr(partitions, "PART_ROWS", 6000)
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        settings = {"id": "loan", "runner": {"dask": cluster.scheduler_address}}

        def kill_a_busy_worker():
            workers = cluster.scheduler.workers
            busy = until(lambda: [w for w in list(workers.values()) if w.processing and w.has_what])[0]
            os.kill(cluster.workers[busy.name].pid, 9)

        with ThreadPoolExecutor() as pool:
            killed = pool.submit(kill_a_busy_worker if kill else bool)
            remote = rebin("loans.parquet", "bad", settings=settings).version
            killed.result()
        score("loans.parquet", "remote.parquet", settings=settings)
    assert remote.spec.hash == local.spec.hash
    pd.testing.assert_frame_equal(pd.read_parquet("remote.parquet"), scored("loans.parquet", local), check_exact=True)
