"""Python values as JSON, and back."""

import datetime
import decimal
import json
import math
import traceback
import uuid
from collections.abc import Mapping

MAX_DEPTH = 60
# A larger whole number would be rounded on the other side.
MAX_EXACT = 2**53


class Invalid(Exception):
    """A fault in the experiment, worded for its author."""


def revive(value):
    if list(value) == ["$number"]:
        return json.loads(value["$number"])
    return value["$bytes"].encode() if list(value) == ["$bytes"] else value


def plain(value, depth=0, exact=False):
    if value is None or isinstance(value, (bool, str)):
        return value
    if isinstance(value, int):
        if abs(value) <= MAX_EXACT:
            return int(value)
        return {"$number": str(value)} if exact else str(value)
    if exact and isinstance(value, float) and value.is_integer():
        return {"$number": repr(float(value))}
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else str(value)
    if depth > MAX_DEPTH:
        return "..."
    if isinstance(value, Mapping):
        return {str(key): plain(item, depth + 1, exact) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(item, depth + 1, exact) for item in value]
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if isinstance(value, (decimal.Decimal, uuid.UUID)):
        return str(value)
    if type(value).__module__ == "numpy" and hasattr(value, "tolist"):
        return plain(value.tolist(), depth + 1)
    return repr(value)


def result(value):
    """The output for the journal and, where that is only a likeness, what a tolerance should compare."""
    reply = {"value": plain(value)}
    if isinstance(value, bytes):
        reply["judged"] = value.decode(errors="replace")
    elif isinstance(value, (decimal.Decimal, int)) and isinstance(reply["value"], str):
        reply["judged"] = plain(float(value))
    elif isinstance(reply["value"], str) and not value:
        reply["judged"] = "" if isinstance(value, str) else []
    return reply


def failure(error):
    if isinstance(error, Invalid):
        return {"message": str(error)}
    trace = traceback.format_exception(type(error), error, error.__traceback__)
    reply = {
        "message": "".join(traceback.format_exception_only(type(error), error)).strip(),
        "trace": [part for part in trace if "shakedown_helper" not in part],
    }
    if any(kind.__name__ == "InterruptExecution" for kind in type(error).__mro__):
        reply["interrupt"] = str(error)
    elif type(error) in (SystemExit, KeyboardInterrupt):
        reply["interrupt"] = f"Python code raised {error!r}"
    return reply
