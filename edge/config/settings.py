"""The tables of the configuration that belong to no driver."""

from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, ConfigDict, Field, field_validator, model_validator

from drivers.settings import LocalPath, Settings


class GateSettings(Settings):
    # Dropped at each end of a move.
    margin_mm: float = Field(default=25.0, ge=0, le=1000)
    # The share by which the speed may stray within a stroke.
    speed_tolerance: float = Field(default=0.05, ge=0.005, le=0.1)
    min_windows: int = Field(default=5, ge=1, le=40)
    min_revolutions: float = Field(default=5.0, ge=0, le=1000)
    # Short moves that reach this speed are taken to be in the air, and are pooled. 0: none is.
    rapid_mm_min: float = Field(default=12_000, ge=0)
    # A blow as hard as this is a crash. Tool changes and hard reversals stay well under it.
    shock_g: float = Field(default=20.0, gt=0)


class DebounceSettings(Settings):
    healthy_after: int = Field(default=3, ge=1, le=100)
    raise_after: int = Field(default=3, ge=1, le=100)
    of_last: int = Field(default=5, ge=1, le=100)
    clear_after: int = Field(default=10, ge=1, le=100)
    latch: bool = True
    lapse_hours: float = Field(default=72.0, gt=0)

    @model_validator(mode="after")
    def _can_be_raised(self) -> Self:
        if self.raise_after > self.of_last:
            raise ValueError("raise_after is above of_last, so no fault could ever be raised")
        return self


DEFAULT_PORTS = {"mqtt": 1883, "mqtts": 8883}


def _one_level(name: str) -> str:
    if not 0 < len(name) <= 100 or not name.isprintable() or {"+", "#", "/"} & set(name):
        raise ValueError("must be 1 to 100 characters, with no +, # or /")
    return name


_Level = Annotated[str, AfterValidator(_one_level)]


def sparkplug_name(name: str) -> str:
    """Ignition takes no dot in a tag's path."""
    return name.replace(".", "_")


class SparkplugSettings(Settings):
    group: _Level
    # None: made from mqtt.client_id.
    client_id: _Level | None = None


class MqttSettings(Settings):
    # A rejected value may be a password put in the wrong place.
    model_config = ConfigDict(hide_input_in_errors=True)

    url: str = "mqtt://127.0.0.1:1883"
    prefix: str = Field("feedmon", max_length=200)
    # "auto" prefers 5, the only version in which a broker says that it denied a publish.
    protocol: Literal["auto", "5", "3.1.1"] = "auto"
    # None: made from this PC and its state folder.
    client_id: _Level | None = None
    username: str | None = Field(None, min_length=1, max_length=1000)
    password_file: LocalPath | None = None
    # The name given to systemd's LoadCredential=.
    password_credential: str | None = Field(None, pattern=r"^[\w.-]+$")
    # None: the system's certificate authorities.
    ca_file: LocalPath | None = None
    cert_file: LocalPath | None = None
    key_file: LocalPath | None = None
    keepalive_s: int = Field(15, ge=1, le=3600)
    heartbeat_s: float = Field(30.0, ge=0.1, le=3600)
    sparkplug: SparkplugSettings | None = None

    @field_validator("url")
    @classmethod
    def _check_url(cls, url: str) -> str:
        if "@" in url:
            raise ValueError("must hold no login: set username and password_file instead")
        try:
            parts = urlsplit(url)
            host = (parts.hostname or "").encode("idna")
            extra = parts.path.strip("/") or parts.query or parts.fragment
            if parts.scheme in DEFAULT_PORTS and host and parts.port != 0 and not extra:
                return url
        except ValueError:
            pass
        raise ValueError("must be like mqtt://host:1883, or mqtts://host:8883 for TLS")

    @field_validator("prefix")
    @classmethod
    def _check_prefix(cls, prefix: str) -> str:
        plain = prefix.isprintable() and not {"+", "#"} & set(prefix) and prefix[:1] != "$"
        if not plain or not all(prefix.split("/")):
            raise ValueError("must be like plant/hall-2/feedmon, with no +, #, $ or empty level")
        return prefix

    @model_validator(mode="after")
    def _check_login(self) -> Self:
        if self.password_file and self.password_credential:
            raise ValueError("set password_file or password_credential, not both")
        if (self.password_file or self.password_credential) and not self.username:
            raise ValueError("a password needs a username: set it")
        if self.key_file and not self.cert_file:
            raise ValueError("key_file needs its cert_file: set it")
        if (self.ca_file or self.cert_file) and not self.tls:
            raise ValueError("certificates are only used with TLS: start the url with mqtts://")
        return self

    @model_validator(mode="after")
    def _check_client_ids(self) -> Self:
        if self.client_id and self.sparkplug and self.sparkplug.client_id == self.client_id:
            raise ValueError("two connections with one id evict each other: change one client_id")
        return self

    @property
    def is_set(self) -> bool:
        """If not, a broker on this PC is used when there is one, and is not missed."""
        return bool(self.model_fields_set - {"heartbeat_s"})

    @property
    def tls(self) -> bool:
        return urlsplit(self.url).scheme == "mqtts"

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def port(self) -> int:
        parts = urlsplit(self.url)
        return parts.port or DEFAULT_PORTS[parts.scheme]


class NotifySettings(Settings):
    model_config = ConfigDict(hide_input_in_errors=True)

    urls_file: LocalPath

    @field_validator("urls_file", mode="before")
    @classmethod
    def _is_no_url(cls, name: object) -> object:
        if "://" in str(name):
            raise ValueError("a URL is a secret: put it in a file of its own, and name that file")
        return name


class HistorySettings(Settings):
    # For the whole state folder.
    quota_mb: float = Field(2000.0, ge=10, allow_inf_nan=False)
    # Older strokes live on only in their hourly summaries.
    stroke_days: float = Field(30.0, gt=0, le=36500)
    # Between two captures of a healthy stroke.
    reference_hours: float = Field(168.0, gt=0, le=876000)


class MetricsSettings(Settings):
    # None: no Prometheus endpoint.
    port: int | None = Field(None, ge=1, le=65535)
    address: str = "127.0.0.1"
