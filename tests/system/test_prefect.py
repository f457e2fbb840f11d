"""A real Prefect server, worker and Dask cluster on loopback, through the installed command."""

import json
import os
import subprocess
import sys
import time
from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

import httpx
import numpy as np
import pandas as pd
import psutil
import pytest
from books import book, publish, scored
from postgres_server import free_port, postgres  # noqa: F401
from prefect import flow
from prefect.blocks.system import Secret
from prefect.events import emit_event
from prefect.logging.handlers import APILogWorker
from prefect.settings import temporary_settings
from prefect.types.entrypoint import EntrypointType
from proxies import proxied

from binloom.errors import BinloomError, GateError, InputError, Unreachable
from binloom.flows.monitor import monitor
from binloom.flows.rebin import rebin
from binloom.flows.reproduce import reproduce
from binloom.flows.score import score
from binloom.store import Store
from binloom.tasks import load

MONTHS = ["2026-01", "2026-02", "2026-03"]
PASSWORD, CELL, LEVEL = "hunter2x", "Zelda", "Quixote"
URL = f"postgresql://ann:{PASSWORD}@127.0.0.1/risk"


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
def serving(tmp_path_factory):
    """`binloom serve &` as a script runs it, with SIGINT ignored, and behind a proxy that does not answer."""
    folder, port = tmp_path_factory.mktemp("project"), free_port()
    planted().to_csv(folder / "loans.csv", index=False)
    (folder / "binloom.yaml").write_text("data: loans.csv\ntarget: bad\nid: loan\nperiod: month\n")
    env = proxied(f"127.0.0.1:{free_port()}") | {
        "PREFECT_HOME": str(folder / "prefect"),
        "PREFECT_SERVER_UI_ENABLED": "false",
        "PREFECT_WORKER_QUERY_SECONDS": "1",
        "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_FLUSH_INTERVAL": "0.3",
    }
    command = ["sh", "-c", 'trap "" INT; exec "$@"', "sh", sys.executable, "-m", "binloom", "serve", f"--port={port}"]
    with psutil.Popen(command, cwd=folder, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert "Deployed" in process.stdout.readline(), (folder / "prefect.log").read_text()
            yield process, folder, f"http://127.0.0.1:{port}/api"
        finally:
            with suppress(psutil.NoSuchProcess):
                for left in [*process.children(recursive=True), process]:
                    with suppress(psutil.NoSuchProcess):
                        left.kill()


@pytest.fixture(scope="module")
def project(serving):
    """The served folder, and a client of its API."""
    _, folder, url = serving
    with Api(base_url=url, trust_env=False, timeout=30) as api, temporary_settings({"api.url": url}):
        yield folder, api


def planted():
    """A book with a telling id in each row, and a telling level that foretells the outcome."""
    loans = book(3000, months=MONTHS)
    return loans.assign(loan=CELL + loans["loan"], stage=loans["bad"].map({0: "open", 1: LEVEL}))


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


def test_damage_is_named_from_a_flow_run(project, here):
    (publish(book()).path / "spec.json").unlink()
    with pytest.raises(InputError, match=r"spec\.json is missing"):
        monitor(book())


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


@pytest.mark.parametrize(
    "kill", [pytest.param(False, marks=pytest.mark.slow), True], ids=["whole", "one worker killed"]
)
def test_a_dask_cluster_gives_the_local_results(project, here, monkeypatch, kill):
    from distributed import LocalCluster

    noise = pd.DataFrame(np.random.default_rng(0).random((20_000, 12))).add_prefix("v")
    loans = pd.concat([book(20_000), noise], axis=1)
    loans.to_parquet("loans.parquet", row_group_size=3000)
    for start in range(0, 20_000, 8000):
        loans[start : start + 8000].to_csv(f"part{start:05}.csv", index=False)
    local = publish("loans.parquet", "local", id="loan")
    monkeypatch.setattr("binloom.flows.scoring.PART_ROWS", 6000)
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        settings = {"id": "loan", "runner": {"dask": cluster.scheduler_address}}

        def kill_a_busy_worker():
            workers = cluster.scheduler.workers
            busy = until(lambda: [w for w in list(workers.values()) if w.processing and w.has_what])[0]
            os.kill(cluster.workers[busy.name].pid, 9)

        with ThreadPoolExecutor() as pool:
            killed = pool.submit(kill_a_busy_worker if kill else bool)
            remote = rebin("part*.csv", "bad", settings=settings).version
            killed.result()
        score("loans.parquet", "remote.parquet", settings=settings)
    assert remote.spec.hash == local.spec.hash
    assert len(list(remote.snapshot.iterdir())) == 3
    pd.testing.assert_frame_equal(pd.read_parquet("remote.parquet"), scored("loans.parquet", local), check_exact=True)


def assert_nothing_leaked(folder, api, *stores, logs=""):
    """Search all that Prefect keeps, here and on the server, and the stores' text files, which do hold the levels."""
    APILogWorker.drain_all(timeout=30)
    last = emit_event(f"last.{uuid4()}", {"prefect.resource.id": "test"})
    until(lambda: api.post("/events/filter", json={"filter": {"event": {"name": [last.event]}}}).json()["events"])
    kept = {"logs": logs.encode(), "prefect.log": (folder / "prefect.log").read_bytes()}
    for home in (folder / "prefect", Path(os.environ["PREFECT_HOME"])):
        kept |= {path: path.read_bytes() for path in home.glob("prefect.db*")}
        kept |= {path: b64decode(path.read_bytes()) for path in home.glob("storage/*")}
    assert not [(name, word) for name in kept for word in (PASSWORD, CELL, LEVEL) if word.encode() in kept[name]]
    assert b"is numeric, but has ***" in b"".join(kept.values())
    texts = [path for store in stores for path in store.rglob("*") if path.suffix in (".json", ".html", ".csv", ".sql")]
    assert texts
    assert not [path for path in texts if PASSWORD in path.read_text() or CELL in path.read_text()]


def directly(job, *arguments, **keywords):
    return job(*arguments, **keywords)


def with_options(job, *arguments, **keywords):
    return job.with_options(name="renamed", validate_parameters=True)(*arguments, **keywords)


def as_subflow(job, *arguments, **keywords):
    return flow(lambda: job(*arguments, **keywords), name="parent")()


@pytest.mark.parametrize("call", [directly, with_options, as_subflow])
def test_no_password_or_cell_leaks_from_a_call(project, here, monkeypatch, caplog, call):
    loans = planted()
    call(rebin, loans, "bad", settings={"id": "loan", "period": "month"})
    call(score, loans)
    call(monitor, loans)
    call(reproduce, 1)
    for job in (rebin, score, monitor):
        with pytest.raises(InputError) as raised:
            call(job, with_a_stray_word(loans), settings={"target": "bad", "id": "loan"})
        assert CELL in str(raised.value.unmasked if call is as_subflow else raised.value)
    rows = loans.head(3)
    for job, parameters in [
        (rebin, {"data": URL}),
        (rebin, {"data": loans, "settings": {"scoring_data": f"host=db password={PASSWORD}"}}),
        (rebin, {"data": rows.to_dict("records")}),
        (score, {"data": rows.to_dict("list")}),
        (score, {"data": {"postgres": f"postgresql://db/risk?password={PASSWORD}", "query": "SELECT 1"}}),
        (score, {"data": rows.set_index("loan").to_dict("index")}),
        (monitor, {"data": rows.to_numpy()}),
        (monitor, {"data": rows.to_csv()}),
        (reproduce, {"settings": {"data": rows}}),
        (reproduce, {"store": URL}),
    ]:
        with pytest.raises(InputError, match=r"holds a password|Give rows as"):
            call(job, **parameters)
    with pytest.raises(TypeError, match="no_such"):
        call(rebin, URL, no_such=1)
    monkeypatch.setattr(load, "opened", lambda data, *_: int(data["loan"][0]))  # a library's error that quotes a cell
    with pytest.raises(BinloomError if call is as_subflow else ValueError):
        call(rebin, loans, "bad")
    assert_nothing_leaked(*project, here, logs=caplog.text)


def with_a_stray_word(loans):
    return loans.assign(debt=loans["debt"].astype(str).where(loans.index != 5, CELL))


def test_no_password_or_cell_leaks_from_a_deployment(project):
    folder, api = project
    store, faulty = str(folder / "other-store"), str(folder / "faulty.csv")
    publish(planted(), store, id="loan", period="month")
    with_a_stray_word(planted()).to_csv(faulty, index=False)
    rows = planted().head(3).fillna(0)
    reproduce.to_deployment("reproduce", work_pool_name="binloom", entrypoint_type=EntrypointType.MODULE_PATH).apply()
    ids = {found["name"].removeprefix("monthly-"): found["id"] for found in api.post("/deployments/filter").json()}

    def start(name, **parameters):
        body = {"parameters": {"store": store} | parameters}
        return api.post(f"/deployments/{ids[name]}/create_flow_run", json=body).json()["id"]

    for name in ids:
        for value in (URL, rows.to_dict("records"), rows.to_dict("list"), rows.to_json()):
            with pytest.raises(httpx.HTTPStatusError, match="409"):
                start(name, **({"settings": {"data": value}} if name == "reproduce" else {"data": value}))
    with pytest.raises(InputError, match="Prefect stores"):
        rebin.serve("served", parameters={"data": URL})
    expected = {
        start("score", data="loans.csv", version=1): "COMPLETED",
        start("monitor", as_of=20260331): "COMPLETED",
        start("reproduce", version=1): "COMPLETED",
        start("rebin", data=faulty): "FAILED",
    }

    def states():
        found = {run: api.get(f"/flow_runs/{run}").json()["state_type"] for run in expected}
        return set(found.values()) <= {"COMPLETED", "FAILED", "CRASHED"} and found

    assert until(states, 180) == expected, (folder / "prefect.log").read_text()
    assert_nothing_leaked(folder, api, folder / "other-store", folder / "binloom-store")


def test_a_second_product_shares_the_server(serving, project, here):
    (*_, url), (folder, api) = serving, project
    settings = f"name: cards\ndata: {folder / 'loans.csv'}\ntarget: bad\n"
    (here / "binloom.yaml").write_text(settings)
    env = os.environ | {"PREFECT_API_URL": url}
    with psutil.Popen([sys.executable, "-m", "binloom", "serve"], env=env, stdout=subprocess.PIPE, text=True) as second:
        try:
            assert "Deployed" in second.stdout.readline(), (here / "prefect.log").read_text()
        finally:
            second.terminate()
    found = {
        d["name"]: (d["tags"], d["work_queue_name"], d["job_variables"]["working_dir"])
        for d in api.post("/deployments/filter").json()
        if d["name"] != "reproduce"
    }
    assert found == {
        prefix + job: place
        for job in ("monthly-monitor", "monthly-rebin", "score")
        for prefix, place in (("", (["binloom"], "default", str(folder))), ("cards-", (["cards"], "cards", str(here))))
    }
    with pytest.raises(InputError, match="No data"):
        rebin(settings={"name": "cards", "store": str(here / "store")})
    run = latest_run(api)
    assert (run["name"].startswith("cards-"), run["tags"]) == (True, ["cards"])
    (twin := here / "twin").mkdir()
    (twin / "binloom.yaml").write_text(settings)
    command = [sys.executable, "-m", "binloom", "serve", f"--port={httpx.URL(url).port}"]
    refused = subprocess.run(command, cwd=twin, capture_output=True, text=True, timeout=60, check=False)
    assert (refused.returncode, "already runs a product named cards" in refused.stderr) == (2, True)


def test_sigterm_stops_serve_with_its_server_its_worker_and_a_run(serving, project):
    """This ends the server, so it comes last."""
    (process, *_), (_, api) = serving, project
    deployment = api.get("/deployments/name/binloom-rebin/monthly-rebin").json()["id"]
    run = api.post(f"/deployments/{deployment}/create_flow_run", json={"parameters": {"fresh": True}}).json()["id"]
    until(lambda: api.get(f"/flow_runs/{run}").json()["state_type"] == "RUNNING")
    family = process.children(recursive=True)
    assert len(family) >= 3
    process.terminate()
    assert process.wait(60) == 0
    until(lambda: not any(child.is_running() and child.status() != psutil.STATUS_ZOMBIE for child in family), 10)
