"""What the runner can ask for. Each takes a request and returns a reply."""

import functools
import importlib
import inspect
import types

import wire

handlers = []


class EventRegistry:
    """Given to a `configure_control` that asks for it."""

    def register(self, handler):
        handlers.append(handler)


def module_named(name):
    try:
        return importlib.import_module(name)
    except Exception as error:
        raise wire.Invalid(
            f'the Python module "{name}" cannot be imported ({type(error).__name__}: {error}). '
            "Install it, list it under runtime.python.dependencies, or put its folder on PYTHONPATH."
        ) from error


def function_of(request):
    function = getattr(module_named(request["module"]), request["func"], None)
    if not callable(function) or inspect.isclass(function):
        raise wire.Invalid(f'the Python module "{request["module"]}" has no function "{request["func"]}".')
    return function


def parameters_of(function):
    # Other callables need not be hashable.
    return (remembered_parameters if inspect.isfunction(function) else read_parameters)(function)


def read_parameters(function):
    try:
        return list(inspect.signature(function).parameters)
    except ValueError:
        return []  # Some built-in functions do not tell.


remembered_parameters = functools.lru_cache(read_parameters)


def check(request):
    function = function_of(request)
    parameters = parameters_of(function)
    offered = ["configuration", "secrets"] if request["secrets"] else ["configuration"]
    names = request["names"] + [name for name in offered if name in parameters]
    try:
        inspect.signature(function).bind(**dict.fromkeys(names))
    except ValueError:
        pass
    except TypeError as error:
        raise wire.Invalid(f'the arguments do not fit {request["func"]}({", ".join(parameters)}): {error}.') from error
    return {}


def wanted(function, offered):
    parameters = parameters_of(function)
    return {name: value for name, value in offered.items() if name in parameters}


def run(request):
    function = function_of(request)
    value = function(**{**request["args"], **wanted(function, request["offered"])})
    return {"value": wire.plain(value, exact=True)} if request.get("exact") else wire.result(value)


def load(request):
    """Imports a control, lets it check itself, and tells which hooks it has and what each takes."""
    control = request["control"]
    module = module_named(control["provider"]["module"])
    hooks = {name: hook for name, hook in vars(module).items() if name.endswith("_control") and callable(hook)}
    if "validate_control" in hooks:
        hooks["validate_control"](control)
    return {"value": {name: parameters_of(hook) for name, hook in hooks.items()}}


def hook(request):
    function = function_of(request)
    offered = request["offered"]
    before = wire.plain(offered)
    function(**{**request["args"], **offered, **wanted(function, {"event_registry": EventRegistry()})})
    changed = {name: value for name, value in wire.plain(offered).items() if value != before[name]}
    return {"changed": changed, "value": len(handlers)}


def announce(request):
    name, args = request["name"], request["args"]
    if name == "running":
        args[4] = types.SimpleNamespace(**args[4])
    for handler in handlers:
        getattr(handler, name, lambda *_: None)(*args)
    return {}


def notify(request):
    function_of(request)(*request["args"])
    return {}
