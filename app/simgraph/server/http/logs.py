"""The server's log: one JSON object a line, on standard error. Requests' paths and headers stay out of it."""

import json
import logging
import logging.config
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from typing import Any

from simgraph.server.routines import reporting_to_the_log

_STANDARD = {*vars(logging.makeLogRecord({})), "message", "color_message"}


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
            **{
                name: value
                for name, value in vars(record).items()
                if name not in _STANDARD and value is not None
            },
        }
        if record.exc_info:
            entry["traceback"] = self.formatException(record.exc_info)
        return json.dumps(entry, default=str)


CONFIG: dict[str, Any] = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": f"{__name__}.JsonFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"simgraph": {"level": "INFO"}, "neo4j": {"propagate": False}},
}


def as_in_a_server() -> AbstractContextManager[None]:
    """Write this process's notes as a server's log lines, during the block."""
    logging.config.dictConfig(CONFIG)
    return reporting_to_the_log()
