"""Where the log and the threads are kept: SQLite files, or a PostgreSQL that replicas share."""

from pathlib import Path

from zasql.core.errors import InputError
from zasql.core.settings import Settings
from zasql.database.database import Database
from zasql.memory.storage.base import Run, Saver, Storage
from zasql.memory.storage.file import FileStorage

__all__ = ["FileStorage", "Run", "Saver", "Storage", "configured_storage"]


def configured_storage(scope: str, database: Database, settings: Settings) -> Storage | None:
    """The one that the setting `storage` names, which must not be `database` itself."""
    if not settings.storage:
        return None
    url = settings.storage.get_secret_value()
    scheme, separator, path = url.strip().partition("://")
    backend = separator and scheme.partition("+")[0].lower()
    storage: Storage
    if backend == "sqlite" and path.startswith("/") and path not in ("/", "/:memory:"):
        storage = FileStorage(Path(path[1:]).expanduser().resolve(), scope)
    elif backend in ("postgresql", "postgres"):
        from zasql.memory.storage.server import ServerStorage

        storage = ServerStorage(url, scope, settings)
    else:
        raise InputError(
            "The setting storage should look like postgresql://user:password@host/name "
            "or sqlite:///file."
        )
    if storage.is_in(database):
        raise InputError(
            f"The storage {storage.label} is the database that is being asked about, and zasql "
            "never writes to that. Give it a database of its own."
        )
    return storage
