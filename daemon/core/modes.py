"""The mode table."""

from algorithms.soda.task import BABBLE, OPTIONS, PHASES, TASK

IDLE, OBSERVE, TRAIN, PERFORM, EXECUTE, STOPPED = "idle", "observe", "train", "perform", "execute", "stopped"

OTP_MODES = (OBSERVE, TRAIN, PERFORM)
SODA_MODES = (*PHASES, EXECUTE)
MODES = (IDLE, *OTP_MODES, *SODA_MODES, STOPPED)

AFTER_PHASE = {BABBLE: OPTIONS, OPTIONS: TASK, TASK: IDLE}
AFTER_NEXT = {OBSERVE: TRAIN, TRAIN: PERFORM}  # from any other mode, `next` goes to observe


class Waits(Exception):
    """The run cannot go on until a person says `resume`. The message says why."""
