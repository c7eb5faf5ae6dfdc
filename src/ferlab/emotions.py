"""Class names. Data sets disagree on numbers and spellings, so everything else matches classes by these names."""

import difflib
import re
import unicodedata
from collections.abc import Iterable

_SPELLINGS = {
    "neutral": ("neutrality", "neural"),  # FED-RO's folder is called "neural"
    "happiness": ("happy", "joy"),
    "sadness": ("sad",),
    "surprise": ("surprised", "suprise", "suprised"),
    "fear": ("fearful", "afraid", "scared"),
    "disgust": ("disgusted",),
    "anger": ("angry",),
    "contempt": ("contemptuous",),
}
EMOTIONS = tuple(_SPELLINGS)
_EMOTION_BY_SPELLING = {spelling: emotion for emotion, spellings in _SPELLINGS.items() for spelling in spellings}


def class_name(label: str) -> str:
    """Give a label its one name: " Happy" is "happiness", and "Sadly angry" is "sadly_angry"."""
    # macOS stores accents in file names decomposed, and a spreadsheet stores them composed.
    # East Asian keyboards type full-width letters.
    name = re.sub(r"\s+|(?<=\w)-(?=\w)", "_", unicodedata.normalize("NFKC", label).strip().lower())
    return _EMOTION_BY_SPELLING.get(name, name)


def misspelt_emotion(name: str) -> str | None:
    """The emotion that a class name is probably a slip for: "hapy" is one, and "happiness" and "content" are not."""
    if name in EMOTIONS:
        return None
    close = difflib.get_close_matches(re.sub(r"\W", "", name), [*EMOTIONS, *_EMOTION_BY_SPELLING], n=1, cutoff=0.81)
    return class_name(close[0]) if close and name != f"un{close[0]}" else None


def ordered(names: Iterable[str]) -> tuple[str, ...]:
    """The distinct names in the order of a model's outputs: emotions first, then other classes alphabetically."""
    present = set(names)
    return (*(emotion for emotion in EMOTIONS if emotion in present), *sorted(present.difference(EMOTIONS)))
