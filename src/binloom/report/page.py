"""The self-contained HTML reports."""

from collections.abc import Mapping

import pandas as pd

from binloom.store import Manifest


def rebin_report(manifest: Manifest, tables: Mapping[str, pd.DataFrame]) -> str:
    return _page(f"Version {manifest.version}", tables["variables"])


def monitor_report(manifest: Manifest, tables: Mapping[str, pd.DataFrame]) -> str:
    return _page(f"Monitoring of version {manifest.version}", tables["monitoring"])


def _page(title: str, table: pd.DataFrame) -> str:
    return f'<!doctype html><meta charset="utf-8"><title>{title}</title>{table.to_html(index=False)}'
