"""What a user can choose about the local server, and what a client needs to reach it."""

from dataclasses import dataclass, field
from pathlib import Path


def default_cache_dir() -> Path:
    import platformdirs

    return platformdirs.user_cache_path("simgraph", appauthor=False)


@dataclass(frozen=True)
class LocalOptions:
    cache_dir: Path = field(default_factory=default_cache_dir)
    """Where the jars are kept, for all homes."""
    mirror: str | None = field(default=None, repr=False)
    """The URL of a Maven repository to use in place of Maven Central. It may hold a password."""
    heap_mb: int | None = None
    page_cache_mb: int | None = None
    """Both are sized to the machine when None."""
    bolt_port: int = 7687
    http_port: int = 7474
    """Both are preferences: a free port stands in for one that is taken."""
    is_temporary: bool = False
    """Whether the command that starts the server also stops it."""
    is_brief: bool = False
    """Whether it will do too little work to repay Java's optimising compiler, a third of its first minute."""
    is_scratch: bool = False
    """Whether it serves only the command that starts it, with no GDS or Browser, and dies with it."""


@dataclass(frozen=True)
class Credentials:
    uri: str
    username: str
    password: str = field(repr=False)
    browser: str
