"""What Neo4j's output says of how far a start has come, and of why something failed."""

import re
from pathlib import Path

_TAIL_BYTES = 1 << 18
_CAUSE = re.compile(r"^\s*Caused by: ?(?:[\w.$]+(?:Exception|Error): )*(.+)", re.MULTILINE)
_NOISE = re.compile(r"\s+(at |\.\.\. \d+ )|\s*$|.* (INFO|WARN) ")


def has_started(log: Path) -> bool:
    if not log.exists():
        return False
    with log.open("rb") as lines:
        return any(line.rstrip().endswith(b" Started.") for line in lines)


def tail(log: Path) -> str:
    """Return the end of a log, or nothing if there is no such file."""
    if not log.exists():
        return ""
    with log.open("rb") as content:
        content.seek(max(0, log.stat().st_size - _TAIL_BYTES))
        return content.read().decode(errors="replace")


def database_failure(debug_log: Path) -> str | None:
    """Return why the database failed to open in the latest run, or None.

    The server starts all the same, and says why only in its debug log.
    """
    latest_run = tail(debug_log).rpartition("Logging config in use")[2]
    errors = latest_run.partition(" ERROR ")[2]
    return cause(errors) if errors else None


def lost_a_port(output: str) -> bool:
    """Tell whether a start failed because another program had taken one of its ports."""
    return "already in use" in output


def cause(output: str) -> str:
    """Return the innermost cause of the last stack trace, or else the last lines that say something."""
    if causes := _CAUSE.findall(output):
        return str(causes[-1]).strip()[:600]
    lines = [line.strip() for line in output.splitlines() if not _NOISE.match(line)]
    return " ".join(lines[-4:])[:600] or "it gave no reason"
