"""Settings: the model, the file, and the sources of data."""

from binloom.settings.model import Runner, Scoring, Settings, Target

__all__ = ["Runner", "Scoring", "Settings", "Target"]
