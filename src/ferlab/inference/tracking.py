"""Every face of every frame, for the price of three searches a second.

Frames come in groups, and only a group's last frame is searched. Known heads are followed forwards by a close look at
each frame, and a new one backwards to where it came in. A track is a place, not a person: nobody is recognised.
"""

import itertools
from collections.abc import Iterable, Iterator
from functools import partial

from ferlab.faces.heads import TURNS, Head, find_heads, follow
from ferlab.faces.images import Pixels, to_grey
from ferlab.inference.parallel import ahead
from ferlab.inference.video import Frame

Heads = dict[int, Head]  # by track
_SEARCHES_A_SECOND = 3  # each at one of the turns
_LONGEST_GROUP = 20  # frames, which bounds the memory
_SEARCHES_AHEAD = 2
_PATIENCE = 2.0  # seconds for which a lost head may come back to its place and keep its track


def track(
    frames: Iterable[Frame], rate: float, smallest: float | None, threads: int
) -> Iterator[list[tuple[Frame, Heads]]]:
    def search(job: tuple[int, list[Frame]]) -> tuple[list[Frame], list[Head]]:
        number, group = job
        if number == 0:
            return group, find_heads(group[-1].pixels, smallest, each=partial(ahead, threads=threads))
        return group, find_heads(group[-1].pixels, smallest, turns=[TURNS[(number - 1) % len(TURNS)]])

    tracker = _Tracker()
    for group, found in ahead(search, enumerate(groups(frames, rate)), min(threads, _SEARCHES_AHEAD)):
        yield list(zip(group, tracker.advance(group, found), strict=True))


def groups(frames: Iterable[Frame], rate: float) -> Iterator[list[Frame]]:
    """The first frame stands alone, so that it is searched."""
    rest, size = iter(frames), 1
    while group := list(itertools.islice(rest, size)):
        yield group
        size = min(max(1, round(rate / _SEARCHES_A_SECOND)), _LONGEST_GROUP)


class _Tracker:
    def __init__(self) -> None:
        self._visible: Heads = {}
        self._last_seen: dict[int, tuple[float, Head]] = {}
        self._numbers = itertools.count(1)

    def advance(self, group: list[Frame], found: list[Head]) -> list[Heads]:
        greys = [to_grey(frame.pixels) for frame in group]
        seen = [self._follow_all(grey, frame.time) for grey, frame in zip(greys, group, strict=True)]
        for head in sorted(found, key=lambda head: head.centre.real):
            if not any(map(head.meets, seen[-1].values())):
                self._take_in(head, greys, seen, group[-1].time)
        self._last_seen = {
            number: last for number, last in self._last_seen.items() if group[-1].time - last[0] <= _PATIENCE
        }
        return seen

    def _follow_all(self, grey: Pixels, time: float) -> Heads:
        heads: Heads = {}
        for number, before in sorted(self._visible.items()):
            if (head := follow(grey, before)) and not any(map(head.meets, heads.values())):
                heads[number], self._last_seen[number] = head, (time, head)
        self._visible = heads
        return heads

    def _take_in(self, head: Head, greys: list[Pixels], seen: list[Heads], time: float) -> None:
        path = [head]  # backwards
        for grey, known in zip(greys[-2::-1], seen[-2::-1], strict=True):
            earlier = follow(grey, path[-1])
            if earlier is None or any(map(earlier.meets, known.values())):
                break
            path.append(earlier)
        busy = {number for heads in seen[-len(path) :] for number in heads}
        lost = (number for number, (_, last) in self._last_seen.items() if number not in busy and last.meets(path[-1]))
        number = next(lost, None) or next(self._numbers)
        for heads, place in zip(reversed(seen), path, strict=False):
            heads[number] = place  # the last frame's heads are also the visible ones
        self._last_seen[number] = time, head
