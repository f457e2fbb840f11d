"""Starting faster, in processes that are ours alone."""

import sys


def without(*modules: str) -> None:
    """Make these optional libraries seem absent, so that those that would import them do not.

    One is always among them: JupyterLab installs a checker of web addresses that jsonschema takes a second to load.
    """
    for name in ("rfc3987_syntax", *modules):
        sys.modules.setdefault(name, None)  # type: ignore[arg-type]
