"""Starting faster, in processes that are ours alone."""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

#: JupyterLab installs a checker of web addresses that jsonschema takes a second to load, and NumPy looks for pytest.
NEVER_NEEDED = "rfc3987_syntax", "pytest"


def without(*modules: str) -> None:
    """Make these optional libraries seem absent, so that those that would import them do not."""
    for name in (*NEVER_NEEDED, *modules):
        sys.modules.setdefault(name, None)  # type: ignore[arg-type]


def only_if_used(*modules: str) -> None:
    """Put off each import until something is taken from it. With importlib's own loader, `import` counts as a use."""
    for name in modules:
        sys.modules.setdefault(name, _Deferred(name))


class _Deferred(ModuleType):
    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("__"):
            raise AttributeError(attribute)
        if sys.modules[self.__name__] is self:
            del sys.modules[self.__name__]
        return getattr(import_module(self.__name__), attribute)
