"""From a command line to the config of each job."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ferlab.cli.arguments import key_of, latest
from ferlab.cli.compose import compose_config, grid
from ferlab.errors import UserError
from ferlab.runs.config import RunConfig


@dataclass(frozen=True)
class Point:
    title: str  # the overrides that not all jobs share
    overrides: list[str]
    config: RunConfig


def points_of(overrides: Sequence[str], variants: Sequence[Sequence[str]], config_dir: Path | None) -> Iterator[Point]:
    """The grid of each variant in turn. A variant's overrides replace the command's."""
    jobs = [job for variant in variants or [[]] for job in grid(latest([*overrides, *variant]))]
    shared = set(jobs[0]).intersection(*jobs)
    for job in jobs:
        title = " ".join(override.lstrip("+") for override in job if override not in shared)
        title = title or "base" * (len(jobs) > 1)
        with before_any_job(title):
            config = compose_config(job, config_dir)
        yield Point(title, [override for override in job if key_of(override) != "output_dir"], config)


@contextmanager
def before_any_job(title: str) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UserError(f"No job was started{f', because of {title}' * bool(title)}. {error}") from None
