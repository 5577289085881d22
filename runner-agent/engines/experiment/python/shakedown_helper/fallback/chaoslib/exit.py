import os
import signal


def exit_gracefully():
    os.kill(os.getpid(), signal.SIGUSR1)


def exit_ungracefully():
    os.kill(os.getpid(), signal.SIGUSR2)
