"""`ferlab predict`: the expressions in a photo, a folder, a video or a webcam."""

import signal
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from pydantic import Field

from ferlab.cli.options import Options, parse_options
from ferlab.cli.predict_display import Display
from ferlab.console import err, out
from ferlab.errors import UserError, listing
from ferlab.faces.landmarks import NOTICE
from ferlab.inference.outputs import Outputs
from ferlab.inference.predictor import Predictor
from ferlab.inference.readings import Reading
from ferlab.inference.sources import list_sources


class PredictOptions(Options):
    """Find every face, and give calibrated probabilities for its expression."""

    input: list[str]
    """a photo, a folder, a video, or webcam (webcam:1 for a second); for several, repeat the key"""
    checkpoint: Path | None = None
    """a run's folder or .ckpt of any image method, or an exported .onnx; by default the bundled model"""
    output: list[Path] = Field(default_factory=list)
    """.json, .csv, an annotated picture or video, a folder of those, or .html for a timeline; may repeat"""
    cropped: bool | None = None
    """true if each picture is one face already; by default those up to 128 pixels are"""
    min_face: int | None = None
    """side in pixels of the smallest face to look for; by default 48, or 1/32 of a large picture"""
    landmark_model: Path | None = None
    """dlib's 68-point file, for a model that aligns faces or uses landmarks"""


def main(arguments: list[str]) -> None:
    options = parse_options("predict", arguments, PredictOptions)
    sources = list_sources(options.input)
    if len(sources) > 1 and any(source.is_camera for source in sources):
        raise UserError("A webcam has no end, so it must be the only input.")
    predictor = Predictor(**options.model_dump(exclude={"input", "output"}))
    also_read = [path for path in (predictor.path, predictor.cutter.landmark_model) if path]
    outputs = Outputs(options.output, sources, also_read)
    if predictor.model.synthetic:
        err.print("This model was trained on drawn faces, so it says nothing about real ones.", style="yellow")
    if predictor.cutter.landmark_model:
        err.print(NOTICE, style="dim")

    classes = predictor.model.classes
    readings = _until_stopped(predictor.read(sources), live=sources[0].is_camera)
    with Display(sources, classes, brief=bool(outputs.records)) as display:
        for reading in outputs.write(readings, classes):
            display.add(reading)
    display.summarise(guessed_crops=options.cropped is None)
    if outputs.pages and display.timelines:
        from ferlab.inference.timeline_page import write_timelines  # Jinja takes a while to load

        for page in outputs.pages:
            write_timelines(page, display.timelines, str(options.checkpoint or "the bundled model"))
    for path in options.output:
        if display.timelines or (display.pictures and path not in outputs.pages):
            out.print(f"Wrote {path}")
    if problems := display.problems:
        several = f"{len(problems):,} of {len(sources):,} inputs could not be read:\n{listing(problems)}"
        raise UserError(several if len(sources) > 1 else problems[0])


def _until_stopped(readings: Iterable[Reading], *, live: bool) -> Iterator[Reading]:
    """A signal is how a webcam ends. It cuts other inputs short, and half a result must not pass for a whole one."""
    received: list[int] = []
    stops = signal.SIGINT, signal.SIGTERM
    handlers = [signal.signal(stop, lambda number, _: received.append(number)) for stop in stops]
    try:
        for reading in readings:
            if received and live:
                return
            if received:
                print(f"Stopped by {signal.Signals(received[0]).name}. No partial file is left.", file=sys.stderr)
                sys.exit(128 + received[0])
            yield reading
    finally:
        for stop, handler in zip(stops, handlers, strict=True):
            signal.signal(stop, handler)
