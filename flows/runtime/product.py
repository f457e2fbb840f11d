"""Telling products apart on one Prefect server, by the setting `name`."""

from pathlib import Path
from typing import Any

from prefect import get_client
from prefect.context import FlowRunContext

from binloom.settings.file import load_settings


def describe(config: str) -> dict[str, Any]:
    """The build step of prefect.yaml, which gives its `{{ product.* }}` values."""
    settings = load_settings(config)
    prefix = f"{settings.name}-" if settings.name else ""
    return {"prefix": prefix, "tag": settings.product, "queue": settings.name or "default", "folder": str(Path.cwd())}


def label_run(name: str) -> None:
    """Put the product's name before that of the present flow run, if there is one, and among its tags."""
    if (context := FlowRunContext.get()) and (run := context.flow_run):
        with get_client(sync_client=True) as client:
            client.update_flow_run(run.id, name=f"{name}-{run.name.removeprefix(f'{name}-')}", tags={*run.tags, name})


def folders_of(name: str) -> set[str]:
    """Where the server's deployments of this product run."""
    with get_client(sync_client=True) as client:
        query = {"deployments": {"tags": {"all_": [name]}, "name": {"like_": f"{name}-"}}}
        found = client.request("POST", "/deployments/filter", json=query).json()
    return {folder for deployment in found if (folder := deployment["job_variables"].get("working_dir"))}
