"""Settings: from flags, then SIMGRAPH_* variables, then simgraph.toml in the home."""

import json
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import platformdirs
from pydantic import BaseModel, Field, SecretStr, ValidationError, model_validator
from pydantic_settings import (
    BaseSettings,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    TomlConfigSettingsSource,
)

from simgraph.choices import Strategy
from simgraph.errors import InvalidInputError
from simgraph.models.lifetimes import Lifetimes
from simgraph.models.propagation.settings import PropagationSettings
from simgraph.models.similarity.settings import SimilaritySettings

FILE_NAME = "simgraph.toml"


class Settings(Lifetimes, SimilaritySettings, PropagationSettings):
    home: Path = Field(description="The folder of one network: its database, settings and scratch files.")
    prob_per_user: int = Field(20, ge=0, le=1_000, description="How many PROB edges each user gets.")
    public_likes: bool = Field(False, description="Lets reasons name those who liked a post.")
    replies: bool = Field(False, description="Lets replies into feeds like any other post.")
    bot_follows: int = Field(300, ge=1, description="Who follows more is no evidence for who-to-follow.")
    scheduler: str | None = Field(
        None, min_length=1, description="A Dask scheduler, whose workers rebuild the graph and run sweeps."
    )

    # With an alias, a setting's variable has no prefix: these are NEO4J_URI and so on.
    neo4j_uri: str | None = Field(
        None, alias="neo4j_uri", description="A server to use in place of the home's own."
    )
    neo4j_username: str = Field("neo4j", alias="neo4j_username")
    neo4j_password: SecretStr = Field(SecretStr(""), alias="neo4j_password")
    neo4j_database: str | None = Field(None, alias="neo4j_database")
    cache_dir: Path | None = Field(None, description="Where Neo4j's jars are kept, for all homes.")
    mirror: SecretStr | None = Field(None, description="A Maven repository in place of Maven Central.")
    heap_mb: int | None = Field(None, ge=256, description="Neo4j's heap; by default sized to the machine.")
    page_cache_mb: int | None = Field(None, ge=16, description="Neo4j's page cache; likewise.")
    memory_mb: int | None = Field(None, ge=1, description="What work may use; by default, what is free.")
    bolt_port: int = Field(7687, ge=1, le=65_535)
    http_port: int = Field(7474, ge=1, le=65_535)

    api_key: SecretStr | None = Field(None, description="An admin key for the REST API.")
    rebuild_strategy: Strategy = Field("scratch", description="How a server keeps the graph fresh.")
    rebuild_hours: float = Field(1, ge=0, description="How often a server rebuilds everyone; 0 is never.")
    train_hours: float = Field(24, ge=0, description="How often a server trains its models; 0 is never.")
    topic_hours: float = Field(
        24, ge=0, description="How often a server renews topics and bubbles, once they exist; 0 is never."
    )
    new_user_seconds: float = Field(
        10, ge=0, description="How soon a server looks for a new sharer's neighbours; 0 is never."
    )
    write_queue_events: int = Field(50_000, ge=1, description="With more events waiting, a server says 429.")
    retention_days: float | None = Field(None, gt=0, description="A server prunes what is older, daily.")
    page_log_mb: float = Field(
        1_024,
        ge=0,
        allow_inf_nan=False,
        description="The most disk for the log of served pages; 0 is no log.",
    )

    bluesky_hostname: str | None = Field(
        None,
        pattern=r"^([a-z0-9-]+\.)+[a-z][a-z0-9-]*$",
        description="Makes a server a feed generator there.",
    )
    bluesky_feed: str | None = Field(
        None,
        pattern=r"^at://did:[^/]+/app\.bsky\.feed\.generator/[^/]+$",
        description="The URI of a feed that was not published from this database.",
    )
    bluesky_service_url: str = Field("https://bsky.social", description="Takes logins, and resolves handles.")
    bluesky_plc_url: str = Field("https://plc.directory", description="Holds readers' keys.")
    bluesky_appview_url: str = Field(
        "https://public.api.bsky.app", description="Where posts and their likers are looked up."
    )
    bluesky_trusted_server: str | None = Field(
        None, pattern=r"^https?://[^/]+/?$", description="One PDS that may be private, or plain HTTP."
    )
    bluesky_budget_mb: int = Field(
        1_700, ge=500, description="The server's memory, which decides how many accounts a stream follows."
    )

    @model_validator(mode="after")
    def _keep_live_posts(self) -> Self:
        if self.retention_days is not None and self.retention_days * 24 < self.lifetime_hours:
            raise ValueError(
                f"A retention of {self.retention_days:g} days would remove live posts, which last "
                f"{self.lifetime_hours:g} hours."
            )
        return self

    def with_secrets(self) -> str:
        """Return the chosen settings as JSON, secrets revealed, for a process of the server's own."""
        chosen = self.model_dump(exclude_unset=True)
        return json.dumps(
            chosen, default=lambda v: v.get_secret_value() if isinstance(v, SecretStr) else str(v)
        )

    @property
    def page_log_bytes(self) -> float:
        return self.page_log_mb * 2**20

    @property
    def propagation(self) -> PropagationSettings:
        chosen = self.model_dump(include=set(PropagationSettings.model_fields))
        if self.bluesky_hostname and self.residual_cache_mb is None:  # there it is part of the budget
            chosen["residual_cache_mb"] = self.bluesky_budget_mb // 50
        return PropagationSettings(**chosen)

    @property
    def similarity(self) -> SimilaritySettings:
        """The similarity settings, whose `model_fields_set` tells what was chosen from what is a default."""
        chosen = self.model_dump(include=set(SimilaritySettings.model_fields), exclude_unset=True)
        return SimilaritySettings(**chosen)


class _SettingsFile(TomlConfigSettingsSource):
    def _read_file(self, file_path: Any) -> dict[str, Any]:
        """Read the TOML file, allowing the byte order mark that Notepad writes."""
        try:
            return tomllib.loads(file_path.read_text(encoding="utf-8-sig"))
        except (OSError, ValueError) as error:
            raise InvalidInputError(f"Cannot read {file_path}: {error}. Save it as TOML in UTF-8.") from None


class _LayeredSettings(Settings, BaseSettings):
    """Settings that take what they are not given from the environment and the home's file.

    If `Settings` itself did so, a scratch home could reach a real database.
    """

    model_config = SettingsConfigDict(env_prefix="SIMGRAPH_", env_ignore_empty=True)

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return init_settings, env_settings, _SettingsFile(settings_cls, init_settings()["home"] / FILE_NAME)


def load_settings(home: Path | str | None = None, **flags: Any) -> Settings:
    """Gather a home's settings. A flag that is None was not given."""
    default_home = platformdirs.user_data_path("simgraph", appauthor=False)
    folder = Path(home or os.environ.get("SIMGRAPH_HOME") or default_home).expanduser().resolve()
    if folder.exists() and not folder.is_dir():
        raise InvalidInputError(f"The home {folder} is a file. Name a folder with --home.")
    given = {name: value for name, value in flags.items() if value is not None} | {"home": folder}
    found = validated(
        _LayeredSettings, given, f"Correct the flag, the SIMGRAPH_ variable or {folder / FILE_NAME}."
    )
    return Settings.model_validate(found.model_dump(exclude_unset=True))


def variable_of(setting: str) -> str:
    """Return the name of a setting's environment variable."""
    return setting.upper() if setting.startswith("neo4j_") else f"SIMGRAPH_{setting.upper()}"


def validated[Model: BaseModel](model: type[Model], values: Mapping[str, Any], next_step: str = "") -> Model:
    """Build the model from these values, or raise an error that names the first wrong one."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        name, message = ".".join(map(str, fault["loc"])), fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "extra_forbidden":
            message = f"There is no setting {name!r}."
        elif name:
            value = (
                "that value" if any(word in name for word in ("password", "key")) else repr(fault["input"])
            )
            message = f"{name} cannot be {value}: {message[0].lower()}{message[1:]}."
        raise InvalidInputError(f"{message} {next_step}".strip()) from None
