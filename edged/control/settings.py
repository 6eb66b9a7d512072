"""Reads the configuration again for a running daemon."""

import logging

from edged.config import Config, load_config
from edged.config.loading import check_named_files
from edged.errors import ConfigError

log = logging.getLogger(__name__)

FIXED_KEYS = ("node", "state_dir", "models_dir")  # the lock, the socket and the open networks hang on these


def reread(running: Config) -> Config:
    """Load the daemon's file again, or say why the old configuration must stay."""
    if running.path is None:
        raise ConfigError("The daemon was started without a configuration file. Restart it to use one.")
    config = load_config(running.path)
    check_named_files(config)
    for key in FIXED_KEYS:
        if getattr(config, key) != getattr(running, key):
            raise ConfigError(f"{key} changes only with a restart: systemctl restart edged")
    return config


def announce_study_model(config: Config) -> None:
    """Warn of a model that is not meant for a home."""
    if config.identity.model != "visit":
        log.warning(
            "identity.model %s is for study: it knows no stranger, so every visitor gets a resident's name",
            config.identity.model,
        )
