"""The parser of every command's flags."""

import argparse
from typing import NoReturn


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """Other programs take `--epochs 3`, so people try it here."""
        advice = ". A setting is key=value, with no dashes." if message.startswith("unrecognized") else ""
        super().error(message + advice)
