"""Jobs' records, so that any server can answer for any job."""

from simgraph.store.database import Database
from simgraph.store.log import delete_in_batches
from simgraph.store.queries import query

_KEPT = 200


def save(
    database: Database,
    id_: str,
    record: str,
    report: str | None = None,
    *,
    routine: bool = False,
    has_ended: bool = False,
) -> bool:
    """Write a job's record, and tell whether someone has asked to cancel it."""
    # Only `ask_to_cancel` also writes to these nodes, so this need not wait for the write lock.
    values = {"record": record, "report": report, "is_routine": routine, "is_under_way": not has_ended}
    return bool(database.run(query("jobs/save"), id=id_, values=values)[0]["is_unwanted"])


def ask_to_cancel(database: Database, id_: str) -> None:
    database.run(query("jobs/cancel"), id=id_)


def any_under_way(database: Database, heard_within_seconds: float) -> bool:
    """Tell whether any server has a queued or running job whose record was saved this recently."""
    return bool(database.one("jobs/under_way", seconds=heard_within_seconds)["found"])


def read(database: Database, id_: str | None, limit: int, routine: bool | None) -> list[tuple[str, float]]:
    """Return job records, newest first, each with the seconds since it was last saved."""
    found = database.run(query("jobs/read"), id=id_, limit=limit, routine=routine)
    return [(record, silence) for record, silence in found]


def report(database: Database, id_: str) -> str | None:
    return next((row["report"] for row in database.run(query("jobs/report"), id=id_)), None)


def trim(database: Database) -> None:
    """Delete the old records of jobs. Routine ones push out none that people started."""
    for routine in True, False:
        delete_in_batches(database, query("jobs/trim"), keep=_KEPT, routine=routine)


def drop_lists(database: Database) -> None:
    """Delete the records that may name erased users. Only a database that awaits migration has any."""
    database.run(query("jobs/drop_lists"))
