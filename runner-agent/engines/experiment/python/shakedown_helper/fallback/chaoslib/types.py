from typing import Any


def __getattr__(name):
    """Each of these names is only ever an annotation."""
    if name.startswith("_"):
        raise AttributeError(name)
    return Any
