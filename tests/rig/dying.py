"""`otp`, killed as SODA takes the step that the first argument names."""

import os
import signal
import sys
import time

from algorithms.soda.learner import Soda
from daemon.interfaces.cli import main

last_step, record = int(sys.argv.pop(1)), Soda.record


def record_or_die(learner, step):
    if learner.steps >= last_step:
        os.kill(os.getpid(), signal.SIGKILL)
    if learner.steps in (last_step - 550, last_step - 20):
        time.sleep(1.1)  # a checkpoint falls due
    return record(learner, step)


Soda.record = record_or_die
main()
