"""Every key of the configuration. The descriptions become `config init`, the JSON Schema and the manual."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, SecretStr, model_validator

from edged.config.values import (
    Address,
    BadKeyError,
    Cost,
    FilePath,
    Host,
    Listed,
    Node,
    Polygon,
    Source,
    Topic,
    split_address,
)
from edged.errors import ConfigError

PASSWORD_CREDENTIAL = "mqtt_password"  # noqa: S105
TLS_FILES = ("ca_file", "cert_file", "key_file")


class Section(BaseModel):
    """A group of keys, each of them optional."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, hide_input_in_errors=True, defer_build=True
    )


class CameraConfig(Section):
    """Where pictures or skeletons come from."""

    source: Source = Field(
        default="auto",
        repr=False,  # an address may hold a password
        json_schema_extra={"type": ["string", "integer"]},
        description="auto, 0, /dev/video0, picam, jetson, rtsp://..., a video, a .jsonl file, "
        "or - for skeletons on standard input",
    )
    width: int = Field(default=1280, ge=64, le=4096, description="width to ask the camera for, in pixels")
    height: int = Field(default=720, ge=64, le=4096, description="height to ask the camera for, in pixels")
    fps: float = Field(default=15, gt=0, le=120, description="frames a second to ask the camera for")
    rotate: int = Field(
        default=0,
        description="degrees to turn the picture clockwise: 0, 90, 180 or 270",
        json_schema_extra={"enum": [0, 90, 180, 270]},
    )
    loop: bool = Field(default=False, description="play a file again at its end, where the daemon would exit")
    ignore: tuple[Polygon, ...] = Field(
        default=(),
        description="polygons of [x, y] corners, 0 to 1, where no track may start with its head: "
        "the television, a mirror, a poster",
    )

    @model_validator(mode="after")
    def _turns_by_quarters(self) -> "CameraConfig":
        if self.rotate not in (0, 90, 180, 270):
            raise BadKeyError("rotate", "must be 0, 90, 180 or 270")
        return self


class Costs(Section):
    """What each mistake costs, for the rule bayes."""

    wrong: Cost = Field(default=99, description="cost of giving a wrong name")
    silent: Cost = Field(default=1, description="cost of giving no name to someone enrolled")
    people: dict[str, Cost] = Field(
        default={}, description="cost of wrongly giving one name, as in {Zoë: 999}"
    )


class IdentityConfig(Section):
    """How sure to be before giving a name."""

    threshold: float = Field(
        default=0.99, gt=0, lt=1, description="probability above which a name is accepted"
    )
    stranger_prior: float = Field(
        default=0.5, ge=0, lt=1, description="chance that someone who comes into view is not enrolled"
    )
    cues: Annotated[tuple[Literal["body", "face", "clothes"], ...], Listed] = Field(
        default=("body", "face", "clothes"), description="evidence to use, from body, face and clothes"
    )
    model: Literal["visit", "shared", "per_person"] = Field(
        default="visit",
        description="visit; or, for study, shared or per_person, which give every stranger a name",
    )
    sequential: bool = Field(default=True, description="gather evidence over time; false judges each frame")
    rule: Literal["ml", "map", "bayes"] = Field(
        default="map", description="ml ignores the priors, map uses them, bayes takes the least expected cost"
    )
    costs: Costs = Field(default_factory=Costs)

    @model_validator(mode="after")
    def _can_name_someone(self) -> "IdentityConfig":
        if not {"body", "face"} & set(self.cues):
            raise BadKeyError("cues", "needs body or face, since clothes are learnt from those")
        return self


class PresenceConfig(Section):
    """When someone counts as present."""

    hold: float = Field(
        default=10, ge=0, le=86400, description="seconds that a person stays present after leaving the view"
    )


class MqttConfig(Section):
    """The broker that names are published to."""

    host: Host = Field(default="localhost", description="the broker's host name or address")
    port: int = Field(default=1883, ge=1, le=65535, description="the broker's port; TLS usually needs 8883")
    username: str | None = Field(default=None, description="name to log in with")
    password: SecretStr | None = Field(default=None, description="password to log in with")
    password_file: FilePath | None = Field(default=None, description="file that holds the password instead")
    tls: bool = Field(default=False, description="encrypt; any of the next three files turns it on too")
    ca_file: FilePath | None = Field(
        default=None, description="certificate to trust in place of the system's"
    )
    cert_file: FilePath | None = Field(
        default=None, description="this board's certificate, if the broker wants one"
    )
    key_file: FilePath | None = Field(default=None, description="the key of that certificate")
    base_topic: Topic = Field(default="edged", description="first level of every topic")
    home_assistant: bool = Field(default=True, description="announce entities to Home Assistant")
    commands: Annotated[tuple[Literal["pause", "enroll", "forget", "reload"], ...], Listed] = Field(
        default=(), description="which of pause, enroll, forget and reload the broker may ask for"
    )

    @model_validator(mode="before")
    @classmethod
    def _files_imply_tls(cls, given: Any) -> Any:  # noqa: ANN401
        """Take the certificate files beside `tls` or beneath it."""
        if not isinstance(given, dict):
            return given
        if isinstance(given.get("tls"), dict):
            given = {**given, **given["tls"], "tls": True}
        return {**given, "tls": True} if any(given.get(key) for key in TLS_FILES) else given

    @model_validator(mode="after")
    def _hangs_together(self) -> "MqttConfig":
        if self.password and self.password_file:
            raise BadKeyError("password_file", "cannot stand beside mqtt.password; keep one of them")
        if self.key_file and not self.cert_file:
            raise BadKeyError("key_file", "needs mqtt.cert_file too")
        return self

    def secret(self) -> str | None:
        """Find the password: in the configuration, in `password_file`, or among systemd's credentials."""
        if self.password:
            return self.password.get_secret_value()
        file = self.password_file
        if file is None:
            credentials = os.environ.get("CREDENTIALS_DIRECTORY")
            file = Path(credentials or "", PASSWORD_CREDENTIAL)
            if not credentials or not os.path.lexists(file):
                return None
        try:
            return file.read_text(encoding="utf-8-sig").rstrip("\r\n") or None
        except OSError as error:
            raise ConfigError(f"Cannot read the broker's password from {file}: {error.strerror}.") from None
        except UnicodeDecodeError:
            raise ConfigError(f"{file} is not UTF-8 text. Save the broker's password in it again.") from None


class ConsoleConfig(Section):
    """The web page."""

    listen: Address | None = Field(
        default="127.0.0.1:8480", description="address and port; null turns the page off"
    )

    @property
    def address(self) -> tuple[str, int] | None:
        return None if self.listen is None else split_address(self.listen)


def _host_name() -> str:
    return os.uname().nodename.partition(".")[0] or "edged"


def _state_dir() -> Path:
    if granted := os.environ.get("STATE_DIRECTORY"):
        return Path(granted.partition(":")[0])
    import platformdirs

    return platformdirs.user_state_path("edged")


class Config(Section):
    """The configuration of edged. Every key is optional, and relative paths are relative to the file."""

    node: Node = Field(
        default_factory=_host_name,
        validate_default=True,
        description="this camera's name in topics; by default the host name",
        examples=["hallway"],
    )
    room: str = Field(
        default_factory=lambda keys: keys.get("node"),
        min_length=1,
        max_length=255,
        description="the room that it watches; by default the node",
        examples=["hallway"],
    )
    state_dir: FilePath = Field(
        default_factory=_state_dir,
        description="where the gallery is kept; by default the service's folder, else the user's",
        examples=["/var/lib/edged"],
    )
    models_dir: FilePath = Field(
        default_factory=lambda keys: keys.get("state_dir", Path()) / "models",
        description="where the networks are kept; by default models under state_dir",
        examples=["/var/lib/edged/models"],
    )
    camera: CameraConfig = Field(default_factory=CameraConfig)
    identity: IdentityConfig = Field(default_factory=IdentityConfig)
    presence: PresenceConfig = Field(default_factory=PresenceConfig)
    mqtt: MqttConfig = Field(default_factory=MqttConfig)
    console: ConsoleConfig = Field(default_factory=ConsoleConfig)

    _path: Path | None = PrivateAttr(None)

    def model_post_init(self, context: Any, /) -> None:  # noqa: ANN401
        self._path = (context or {}).get("path")

    @property
    def path(self) -> Path | None:
        """The file that this was read from, if any."""
        return self._path

    @property
    def gallery_path(self) -> Path:
        return self.state_dir / "gallery.sqlite"

    @property
    def node_dir(self) -> Path:
        """The folder for what belongs to this camera alone, since several may share one gallery."""
        return self.state_dir / "nodes" / self.node
