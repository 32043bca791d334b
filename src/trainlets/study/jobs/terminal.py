"""Cutting what Snakemake prints to a line for each job. Its log file still holds everything."""

import logging
import time
from collections.abc import Callable

from snakemake_interface_logger_plugins.common import LogEvent

_HIDDEN_EVENTS = (LogEvent.JOB_STARTED, LogEvent.JOB_FINISHED, LogEvent.PROGRESS)
_HIDDEN_LINES = ("Select jobs to execute", "Complete log(s)", "Elapsed time")


def shorten_output(logger: logging.Logger) -> None:
    """Errors, warnings and the logs of failed jobs are shown as they were."""
    for handler in _terminals(logger):
        handler.addFilter(_OneLinePerJob(handler))


def after_dry_run(logger: logging.Logger, call: Callable[[], None]) -> None:
    """Snakemake runs no hook in a dry run, so wait for its last line."""

    def watch(record: logging.LogRecord) -> bool:
        if str(record.msg).startswith("This was a dry-run"):
            call()
        return True

    for handler in _terminals(logger):
        handler.addFilter(watch)


def _terminals(logger: logging.Logger) -> list[logging.Handler]:
    return [handler for handler in logger.handlers if handler.name == "DefaultStreamHandler"]


class _OneLinePerJob(logging.Filter):
    def __init__(self, handler: logging.Handler) -> None:
        self._handler, self._total = handler, 0
        # By number, since a job that is tried again is still one job.
        self._started: set[int] = set()

    def filter(self, record: logging.LogRecord) -> bool:
        facts = vars(record)
        event = facts.get("event")
        if event == LogEvent.RUN_INFO and "stats" in facts:
            self._total = facts["stats"]["total"]
        elif event == LogEvent.JOB_INFO:
            self._started.add(facts["jobid"])
            count = f"{len(self._started):{len(str(self._total))}}/{self._total}"
            # A log's path names the job, and is what to watch in a long one.
            line = (
                f"{time.strftime('%H:%M:%S')} {count} {facts['rule_name']}  {''.join(facts['log'])}"
            )
            self._handler.emit(logging.makeLogRecord({"msg": line.strip(), "levelname": "INFO"}))
        else:
            return event not in _HIDDEN_EVENTS and not str(record.msg).startswith(_HIDDEN_LINES)
        return False
