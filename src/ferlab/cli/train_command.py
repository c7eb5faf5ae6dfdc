"""`ferlab train`: one run, or with -m a sweep."""

import sys
from argparse import Namespace
from typing import TYPE_CHECKING

import hydra

from ferlab.cli.arguments import parse
from ferlab.cli.compose import CONF, compose_config
from ferlab.cli.missing_data import refuse_missing_data

if TYPE_CHECKING:
    from ferlab.runs.config import RunConfig


def main(arguments: list[str]) -> None:
    if {"--help", "-h"}.intersection(arguments):  # Hydra's lists the groups and the config
        sys.argv[1:] = ["--help"]
        return hydra.main(config_path=str(CONF), config_name="config", version_base="1.3")(lambda _: None)()
    options = parse("train", arguments, trains=True)
    if options.cfg:
        return print("---\n".join(config.as_yaml() for config in _configs(options)), end="")
    if options.multirun:
        from ferlab.cli.sweep.command import sweep

        return sweep(options)
    config = compose_config(options.overrides, options.config_dir)
    refuse_missing_data(config.dataset, *config.train_on.values())

    # Only now, so that those mistakes are refused without waiting for torch.
    from ferlab.cli.summary import print_summary
    from ferlab.runs.run import run

    return print_summary(run(config, ["ferlab", "train", *arguments]))


def _configs(options: Namespace) -> list["RunConfig"]:
    from ferlab.cli.sweep.points import points_of

    if options.multirun:
        return [point.config for point in points_of(options.overrides, options.variants, options.config_dir)]
    return [compose_config(options.overrides, options.config_dir)]
