"""`edged identify`: replay recordings at full speed."""

import json
import logging
import sys
from collections.abc import Iterator
from datetime import datetime, timezone
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from edged.cli.context import config_of
from edged.errors import EdgedError

if TYPE_CHECKING:
    from edged.pipeline import Pipeline
    from edged.records.events import Step
    from edged.sources.recordings import Recording

log = logging.getLogger(__name__)


def identify(
    ctx: typer.Context,
    paths: Annotated[
        list[str],
        typer.Argument(metavar="PATH", help="Videos, skeleton streams, photos or folders of photos."),
    ],
    *,
    explain: Annotated[
        bool, typer.Option("--explain", help="Add each name's probability to events.")
    ] = False,
    trace: Annotated[
        bool, typer.Option("--trace", help="Add each frame's profile and log-posteriors.")
    ] = False,
) -> None:
    """Replay recordings and print their events as JSON lines."""
    from edged.gallery.store import Gallery
    from edged.identity.stored import load_household
    from edged.identity.trace import trace as trace_of
    from edged.models.networks import Networks
    from edged.pipeline import Pipeline
    from edged.records.events import Origin
    from edged.sources.recordings import open_recording

    config = config_of(ctx)
    recordings = [open_recording(Path(path), config.camera.rotate) for path in paths]
    household = load_household(Gallery(config.gallery_path), config.identity)
    if not household.ids:
        log.warning("Nobody is enrolled, so nobody will be named. Add people with `edged enroll`.")
    networks, next_track = Networks(config.models_dir), 1
    for path, recording in zip(paths, recordings, strict=True):
        origin = Origin(config.node, config.room, path)
        first_track = next_track
        pipeline = Pipeline(config, household, networks, first_track=first_track)
        for step in _replay(pipeline, recording):
            for track in pipeline.tracks if trace else ():
                if track.seen_t == step.snapshot.t:
                    _print(trace_of(pipeline.recogniser, household.labels, track) | {"source": path})
            for event in step.events:
                _print(event.message(origin, datetime.now(timezone.utc), explain=explain))
                next_track = max(next_track, event.sighting.track + 1)
        if next_track == first_track:
            log.info("Nobody was seen in %s.", path)


def _replay(pipeline: "Pipeline", recording: "Recording") -> Iterator["Step"]:
    """Every `entered` gets its `left`, also where the recording breaks off."""
    try:
        for item in recording:
            yield pipeline.step(item)
    except EdgedError:
        yield pipeline.close("camera")
        raise
    yield pipeline.close("stopped")


def _print(message: dict[str, Any]) -> None:
    sys.stdout.write(json.dumps(message, ensure_ascii=False) + "\n")
    sys.stdout.flush()
