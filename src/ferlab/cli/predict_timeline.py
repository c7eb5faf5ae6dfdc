"""A video's timeline in the terminal: a strip of coloured letters for each tracked face."""

from collections.abc import Sequence

import numpy as np
from rich.text import Text

from ferlab.console import counted, out
from ferlab.inference.drawing import colours_of
from ferlab.inference.timeline import Timeline, Track

_STRIP = 60  # characters


def print_timeline(timeline: Timeline) -> None:
    tracks = counted(len(timeline.tracks), "tracked face") if timeline.tracks else "no face found"
    out.print(f"{timeline.name}: {counted(timeline.frames, 'frame')}, {timeline.seconds:.1f} s, {tracks}", style="bold")
    letters, colours = _letters(timeline.classes), colours_of(timeline.classes)
    used: set[str] = set()
    for number, track in sorted(timeline.tracks.items()):
        frames = track.chosen.sum()
        common = [place for place in np.argsort(-track.chosen)[:3] if track.chosen[place]]
        shares = ", ".join(f"{timeline.classes[place]} {track.chosen[place] / frames:.0%}" for place in common)
        out.print(f"  face {number}: {track.start:.1f} to {track.end:.1f} s, {counted(frames, 'frame')}: {shares}")
        strip = _strip(timeline, track)
        used.update(filter(None, strip))
        marks = ((letters[name], f"white on {colours[name]}") if name else "." for name in strip)
        out.print(Text.assemble("    ", *marks))
    if used:
        key = ", ".join(f"{letters[name]} {name}" for name in timeline.classes if name in used)
        out.print(f"  Time runs to the right: {key}, . not seen", style="dim")


def _strip(timeline: Timeline, track: Track) -> list[str | None]:
    """The likeliest emotion in each of some equal parts of the video."""
    width = min(_STRIP, timeline.steps)
    steps, _, probabilities = track.points()
    sums = np.zeros((width, len(timeline.classes)))
    np.add.at(sums, steps * width // timeline.steps, probabilities)
    return [timeline.classes[part.argmax()] if part.any() else None for part in sums]


def _letters(classes: Sequence[str]) -> dict[str, str]:
    """Each class's first letter that no earlier class has."""
    letters: dict[str, str] = {}
    for name in classes:
        letters[name] = next((letter for letter in name.upper() if letter not in letters.values()), "?")
    return letters
