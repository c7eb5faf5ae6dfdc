"""The command line. This module imports nothing heavy, so that `ferlab --help` answers at once."""

import argparse
import atexit
import gc
import importlib
import sys

from ferlab.cli.exits import clean_exits

COMMANDS = {
    "train": "train, resume or show a run; with -m, a sweep",
    "inspect": "count, check and draw what a data set holds",
    "eval": "score a checkpoint on any data set, clean, occluded and corrupted",
    "report": "turn run folders into a table to publish",
    "predict": "read the expressions in a photo, folder, video or webcam",
    "export": "write a checkpoint as one ONNX file",
}
EXAMPLES = """examples:
  ferlab train                                 the built-in synthetic faces
  ferlab train loss=cosine dataset=fer2013
  ferlab train -m loss.s=5,10,15,20
  ferlab inspect dataset=fer2013
  ferlab eval checkpoint=RUN/best.ckpt dataset=ferplus
  ferlab report input=SWEEP
  ferlab predict input=photo.jpg
  ferlab export checkpoint=RUN/best.ckpt output=model.onnx
  ferlab train --help                          every choice and setting
"""


class _ShowVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version  # too slow to load for every command

        print("ferlab", version("ferlab"))
        parser.exit()


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="ferlab",
        description="Facial expression recognition experiments.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(title="commands", dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    _run(parser.parse_args(sys.argv[1:2] or ["--help"]).command, sys.argv[2:])


def train() -> None:
    _run("train", sys.argv[1:])


def _run(command: str, arguments: list[str]) -> None:
    # Torch and Lightning load a million objects that never die. Walking them took a second at the start and at the end.
    gc.set_threshold(*gc.get_threshold()[:2], 1000)
    atexit.register(gc.freeze)
    with clean_exits(resumable=command == "train"):
        importlib.import_module(f"ferlab.cli.{command}_command").main(arguments)
