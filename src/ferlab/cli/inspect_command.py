"""`ferlab inspect`: what a run with the same arguments would read."""

from ferlab.cli.arguments import parse
from ferlab.cli.compose import compose_config
from ferlab.cli.missing_data import refuse_missing_data

DESCRIPTION = """Counts, checks and draws what a run would read. It takes the settings of `ferlab train`, as in:
ferlab inspect dataset=folder dataset.root=my_faces"""


def main(arguments: list[str]) -> None:
    options = parse("inspect", arguments, trains=False, description=DESCRIPTION)
    config = compose_config(options.overrides, options.config_dir)
    refuse_missing_data(config.dataset, *config.train_on.values())

    # Only now, so that those mistakes are refused without waiting for torch.
    from ferlab.console import out
    from ferlab.runs.inspection import inspect_run

    page, refusal = inspect_run(config)
    if refusal:
        out.print(f"A run would refuse this as it is: {refusal}", style="yellow")
    out.print(f"Pictures: {page}")
