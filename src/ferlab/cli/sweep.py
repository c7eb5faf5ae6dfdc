"""`ferlab train -m`: check every job, then run them one after another."""

import traceback
from pathlib import Path

from ferlab.cli.compose import compose_config, grid
from ferlab.cli.exits import explain
from ferlab.cli.summary import print_summary, print_sweep
from ferlab.console import err
from ferlab.errors import UserError, listing
from ferlab.runs.folder import OUTPUTS, folder_name
from ferlab.runs.run import Job, Result


def sweep(overrides: list[str], config_dir: Path | None) -> None:
    points = grid(overrides)
    swept = [position for position, values in enumerate(zip(*points, strict=True)) if len(set(values)) > 1]
    titles = [" ".join(point[position].lstrip("+") for position in swept) for point in points]
    jobs = [_checked(title, point, config_dir) for title, point in zip(titles, points, strict=True)]
    shared = ["--config-dir", str(config_dir)] if config_dir else []

    results: dict[str, Result | None] = {}
    for number, (title, point, job) in enumerate(zip(titles, points, jobs, strict=True), 1):
        err.print(f"\nJob {number} of {len(jobs)}: {title}", style="bold")
        parent = job.config.output_dir or OUTPUTS / folder_name("sweep", job.words[0])
        tag = job.tag(named=job.config.output_dir is not None)
        # Found by its tag, since the readable part changes when the grid gains an axis.
        folder = next(parent.glob(f"*-{tag}"), parent / folder_name(*(title.split() or job.words), tag))
        command = ["ferlab", "train", *shared, *(each for each in point if not each.startswith("output_dir="))]
        results[title] = _attempt(job, [*command, f"output_dir={folder}"], folder)
    print_sweep(results)
    if failed := [title for title, result in results.items() if result is None]:
        raise UserError(f"{len(failed)} of {len(jobs)} jobs failed:\n{listing(failed)}")


def _checked(title: str, overrides: list[str], config_dir: Path | None) -> Job:
    try:
        return Job(compose_config(overrides, config_dir))
    except UserError as error:
        raise UserError(f"No job was started, because of {title or 'this one'}. {error}") from None


def _attempt(job: Job, command: list[str], folder: Path) -> Result | None:
    try:
        result = job.run(command, folder)
    except (UserError, OSError) as error:
        err.print(f"Error: {explain(error)}")
    except Exception:
        traceback.print_exc()
    else:
        print_summary(result)
        return result
    return None
