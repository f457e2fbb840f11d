"""What every flow shares: its decorator, its settings and data, and summaries for Prefect's UI."""

from binloom.flows.inputs import input_data, run_settings
from binloom.flows.runtime.artifacts import attach
from binloom.flows.runtime.flow import binloom_flow

__all__ = ["attach", "binloom_flow", "input_data", "run_settings"]
