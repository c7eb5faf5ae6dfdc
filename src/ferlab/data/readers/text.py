"""Lines of text files, plain or compressed, and the numbers in them."""

import bz2
import gzip
import io
import lzma
import math
import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from typing import IO, Any, TypeVar

from ferlab.errors import UserError

MAX_TEXT_BYTES = 1 << 30  # also once unpacked; FER2013's csv has 301 MB
MAX_LINE_LENGTH = 1 << 20
PACKINGS = ("", ".gz", ".zip", ".xz", ".bz2", ".tar.gz")  # the quickest to read first
_STREAMS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open}
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)
T = TypeVar("T")


class RowFault(Exception):
    """What is wrong with one row. The row is left out and reported together with the others."""


def packed(*names: str) -> list[str]:
    """The names that these files have, plain or compressed."""
    return [name + packing for packing in PACKINGS for name in names]


def lines(path: str) -> Iterator[str]:
    try:
        check_size(path, os.path.getsize(path), MAX_TEXT_BYTES)
        with ExitStack() as stack:
            text = stack.enter_context(io.TextIOWrapper(_unpacked(path, stack), encoding="utf-8-sig"))
            size = 0
            while line := text.readline(MAX_LINE_LENGTH):
                size += len(line)
                check_size(path, size, MAX_TEXT_BYTES)
                if len(line) == MAX_LINE_LENGTH:
                    raise UserError(f"{path} has a line of over {MAX_LINE_LENGTH:,} characters, which is the limit.")
                yield line
    except UnicodeDecodeError:
        raise UserError(f'{path} is not UTF-8 text. Save it as UTF-8 (in Excel, "CSV UTF-8").') from None
    except _DAMAGE as error:
        raise UserError(f"{path} cannot be read: {getattr(error, 'strerror', None) or error}.") from None


def filled_lines(path: str) -> Iterator[tuple[str, str]]:
    """Each line that is not blank, stripped, after its origin such as "labels.txt:12"."""
    name = os.path.basename(path)
    return ((f"{name}:{at}", text) for at, line in enumerate(lines(path), 1) if (text := line.strip()))


def check_size(path: str, size: int, limit: int) -> None:
    if size > limit:
        raise UserError(f"{path} holds more than {limit >> 20:,} MB, which is the limit for a file of its kind.")


def number(cell: str) -> float:
    """A finite number, with a point or a comma before its decimals."""
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell):
        raise RowFault(f"{cell!r} is ambiguous: write {cell.replace(',', '.')} or {cell.replace(',', '')}")
    try:
        value = float(cell.replace(",", "."))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise RowFault(f"{cell[:40]!r} is not a number")
    return value


def numbers_in(path: str, count: int) -> list[float]:
    """The first numbers of an annotation file."""
    words = "".join(lines(path)).split()[:count]
    try:
        if len(words) < count:
            raise RowFault(f"{len(words)} numbers instead of {count}")
        return [number(word) for word in words]
    except RowFault as fault:
        raise RowFault(f"{os.path.basename(path)}: {fault}") from None


def numbered(cell: str, meanings: Mapping[int, T]) -> T:
    """What a label's number stands for, however it is written: "3", "3.0" or "3.0000000e+00"."""
    try:
        return meanings[number(cell)]  # type: ignore[index]  # 3.0 is the same key as 3
    except (KeyError, RowFault):
        raise RowFault(f"unknown label {cell[:40]!r}: expected {min(meanings)} to {max(meanings)}") from None


def _unpacked(path: str, stack: ExitStack) -> IO[bytes]:
    name = path.lower()
    if name.endswith(".zip"):
        archive = stack.enter_context(zipfile.ZipFile(path))
        return archive.open(_only_table(path, archive.namelist()))
    if name.endswith(".tar.gz"):
        tar = stack.enter_context(tarfile.open(path))  # noqa: SIM115
        member = tar.extractfile(_only_table(path, [member.name for member in tar if member.isfile()]))
        assert member is not None
        return member
    return _STREAMS.get(os.path.splitext(name)[1], open)(path, "rb")


def _only_table(path: str, members: list[str]) -> str:
    tables = [name for name in members if name.lower().endswith(".csv") and not os.path.basename(name).startswith(".")]
    if len(tables) != 1:
        raise UserError(f"{path} holds {len(tables)} csv files, not one. Unpack it and set dataset.root to the result.")
    return tables[0]
