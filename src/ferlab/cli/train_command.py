"""`ferlab train`: one run, or with -m a sweep."""

import sys

import hydra

from ferlab.cli.arguments import parse
from ferlab.cli.compose import CONF, compose_config, expand

HYDRA_QUERIES = {"--help", "-h", "--hydra-help", "--cfg", "-c", "--info", "-i"}


def main(arguments: list[str]) -> None:
    if HYDRA_QUERIES.intersection(argument.partition("=")[0] for argument in arguments):
        sys.argv[1:] = expand(arguments)
        return hydra.main(config_path=str(CONF), config_name="config", version_base="1.3")(lambda _: None)()
    options = parse("train", arguments, sweeps=True)
    if options.multirun:
        from ferlab.cli.sweep import sweep

        return sweep(options.overrides, options.config_dir)
    config = compose_config(options.overrides, options.config_dir)

    # Only now, so that a typo is refused without waiting for torch.
    from ferlab.cli.summary import print_summary
    from ferlab.runs.run import run

    return print_summary(run(config, ["ferlab", "train", *arguments]))
