"""A rebin that publishes nothing. It is a plain function, and needs no Prefect."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from binloom.binning.spec import Spec
from binloom.flows.build import build, training_run, validated
from binloom.report.page import rebin_report
from binloom.store import Manifest, Store
from binloom.store.files import replacing
from binloom.store.monitoring import is_report
from binloom.store.outputs import check_ours
from binloom.tasks.publish import complete_spec, manifest_of

REPORT = "draft.html"


@dataclass(frozen=True)
class Draft:
    #: As a version's would be, but that its number is 0.
    manifest: Manifest
    spec: Spec
    tables: Mapping[str, pd.DataFrame]
    report: Path


def draft(
    data: Any = None,
    target: Any = None,
    *,
    config: str | None = None,
    settings: Any = None,
    store: str | None = None,
    as_of: str | None = None,
    fresh: bool = False,
) -> Draft:
    """What `rebin` would publish with these arguments. Only its report is kept, as draft.html in the store."""
    source, resolved = training_run(data, target, config, settings, store, as_of)
    storage = Store(resolved.store)
    path = storage.root / REPORT
    check_ours(path, is_report)
    with storage.scratch() as scratch:
        loaded, parent, checks = validated(
            source, resolved, None if fresh else storage.champion(), scratch, is_gate=False
        )
        built = build(loaded.snapshot, loaded.data, resolved, parent, scratch)
        manifest, tables = manifest_of(0, built, loaded, resolved, parent), {**built.tables, "checks": checks}
        with replacing(path, scratch) as partial:
            partial.write_text(rebin_report(manifest, built.spec, tables), encoding="utf-8")
    return Draft(manifest, complete_spec(built, loaded, resolved), tables, path)
