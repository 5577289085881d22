"""Runs an experiment's Python activities and controls, one JSON request a line on descriptor 3."""

import json
import logging
import os
import queue
import resource
import signal
import site
import sys
import threading

import operations
import wire

CHANNEL = 3
# Ignored by default and otherwise unused, so it can break the main thread out of a blocking call.
WAKE = signal.SIGURG
EXIT_GRACE_SECONDS = 2
# The runner tells its processes apart by this limit, which Python has no name for.
RLIMIT_LOCKS = 10


class Abandoned(KeyboardInterrupt):
    """Raised inside a call when the run no longer waits for it."""


writing = threading.Lock()
for_main_thread = queue.SimpleQueue()
running = {}
abandoned = set()
known_env = dict(os.environ)
known_bytes = None
main_call = None


def env_changes():
    global known_env, known_bytes
    # Decoding every variable for each reply would cost more than most calls do.
    undecoded = dict(getattr(os.environ, "_data", os.environ))
    if undecoded == known_bytes:
        return {}
    before, known_bytes, known_env = known_env, undecoded, dict(os.environ)
    return {name: known_env.get(name) for name in {*known_env, *before} if known_env.get(name) != before.get(name)}


def send(message):
    with writing:
        line = memoryview((json.dumps({**message, "env": env_changes()}) + "\n").encode())
        try:
            while line:
                line = line[os.write(CHANNEL, line) :]
        except OSError:
            pass  # The runner has gone, and the reader is about to notice.


def answer(request):
    global main_call
    call = request["id"]
    try:
        try:
            running[call] = threading.get_ident()
            if call in abandoned:
                raise Abandoned()
            if request.get("mark"):
                resource.setrlimit(RLIMIT_LOCKS, (request["mark"], resource.getrlimit(RLIMIT_LOCKS)[1]))
            reply = getattr(operations, request["op"])(request)
        finally:
            running.pop(call, None)
    except BaseException as error:
        reply = {"error": wire.failure(error)}
    if main_call == call:
        main_call = None
    send({**reply, "id": call})


def abandon(call):
    abandoned.add(call)
    thread = running.get(call)
    if thread == threading.main_thread().ident:
        signal.pthread_kill(thread, WAKE)
    elif thread:
        import ctypes

        ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(Abandoned))


def on_wake(*_):
    if main_call in abandoned and main_call in running:
        raise Abandoned()


def listen():
    global main_call
    try:
        for line in open(CHANNEL, "rb", closefd=False):
            request = json.loads(line, object_hook=wire.revive)
            if request["op"] == "abandon":
                abandon(request["id"])
            elif request["background"] or main_call is not None:
                threading.Thread(target=answer, args=(request,), daemon=True).start()
            else:
                main_call = request["id"]
                for_main_thread.put(request)
    finally:
        # Exit handlers get a moment, and threads that user code left running get no more than that.
        last_resort = threading.Timer(EXIT_GRACE_SECONDS, os._exit, (0,))
        last_resort.start()
        for call in list(running):
            abandon(call)
        for_main_thread.put(None)


def prepare():
    os.set_inheritable(CHANNEL, False)
    here = sys.path.pop(0)
    # Users' modules may bear the same names.
    del sys.modules["operations"], sys.modules["wire"]
    if sys.argv[1]:
        sys.path.insert(0, sys.argv[1])
        site.addsitedir(sys.argv[1])
    sys.path += [os.getcwd(), os.path.join(here, "fallback")]

    logger = logging.getLogger("chaostoolkit")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    logger.propagate = False

    signal.signal(WAKE, on_wake)
    # These are for the children of activities. The interpreter stays, for the rollbacks.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: None)
    # A forked worker must still die when its pool terminates it.
    os.register_at_fork(after_in_child=lambda: signal.signal(signal.SIGTERM, signal.SIG_DFL))
    for number in (signal.SIGUSR1, signal.SIGUSR2):
        signal.signal(number, report_signal)


def report_signal(number, _):
    # On a thread of its own, since the main thread may hold the lock.
    threading.Thread(target=send, args=({"signal": signal.Signals(number).name},), daemon=True).start()


prepare()
threading.Thread(target=listen, daemon=True).start()
send({"id": 0})
for request in iter(for_main_thread.get, None):
    answer(request)
