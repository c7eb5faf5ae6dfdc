"""Decoding: an image file as people save it becomes upright 8-bit pixels, or a message that says what is wrong."""

import errno
import os
import stat
import warnings

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from ferlab.errors import UserError
from ferlab.faces.shrinking import shrink, shrinks_faster

Pixels = NDArray[np.uint8]  # (height, width, channels), grey or RGB
Points = NDArray[np.float32]  # (count, 2): x and y, with the centre of the top left pixel at 0, 0
Box = NDArray[np.float32]  # (4,): left, top, right, bottom, as a slice takes them

MAX_PIXELS = 80_000_000
MAX_BYTES = 200_000_000
FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "GIF", "PPM")  # Pillow knows more, and runs Ghostscript for one
# These say nothing about the file, so they stop the job and are never recorded against an image.
_MACHINE_FAULTS = (errno.EIO, errno.ESTALE, errno.ETIMEDOUT, errno.ENOTCONN, errno.EMFILE, errno.ENFILE, errno.ENOMEM)


class ImageError(UserError):
    """One image cannot be used. Others may be fine, so callers collect these."""


def read_image(path: str | os.PathLike[str]) -> Pixels:
    try:
        _check_file(path)
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=FORMATS) as image:
            return to_pixels(image)
    except ImageError as error:
        reason = str(error)
    except (FileNotFoundError, NotADirectoryError):
        reason = "no such file"
    except PermissionError:
        reason = "no permission to read it"
    except UnidentifiedImageError:
        reason = f"not an image in a known format ({', '.join(FORMATS)})"
    except Image.DecompressionBombError:
        reason = f"over the limit of {MAX_PIXELS // 10**6} megapixels"
    except MemoryError:
        raise
    except Exception as error:  # Pillow's decoders raise many kinds on damaged data
        if isinstance(error, OSError) and error.errno in _MACHINE_FAULTS:
            raise OSError(error.errno, error.strerror, os.fspath(path)) from error
        reason = f"cannot be decoded ({error})"
    raise ImageError(f"{path}: {reason}")


def to_pixels(image: Image.Image) -> Pixels:
    """The picture as a viewer shows it: turned by its EXIF tag, and on white where it is transparent."""
    if image.width * image.height > MAX_PIXELS:  # known from the header, before anything is decoded
        raise ImageError(f"{image.width} x {image.height} is over the limit of {MAX_PIXELS // 10**6} megapixels")
    image.load()
    if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
        image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):
        return np.atleast_3d(_to_eight_bits(np.asarray(image)))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return without_idle_colour(np.asarray(image if image.mode in ("L", "RGB") else image.convert("RGB")))


def without_idle_colour(pixels: Pixels) -> Pixels:
    """Give a grey picture one channel, however it was stored."""
    pixels = np.atleast_3d(pixels)
    if pixels.shape[2] == 1:
        return pixels
    for part in (pixels[len(pixels) // 2], pixels):  # one row tells nearly every colour picture
        if (part[..., 0] != part[..., 1]).any() or (part[..., 0] != part[..., 2]).any():
            return pixels
    return np.ascontiguousarray(pixels[..., :1])


def to_grey(image: Pixels) -> Pixels:
    return np.atleast_3d(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) if image.shape[2:] == (3,) else image)


def resize(image: Pixels, width: int, height: int) -> Pixels:
    if shrinks_faster(image, width, height):
        return shrink(image, width, height)
    # Only area interpolation shrinks without aliasing, but it enlarges in blocks.
    shrinks = height < image.shape[0] or width < image.shape[1]
    interpolation = cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
    return np.atleast_3d(cv2.resize(image, (width, height), interpolation=interpolation))


def _check_file(path: str | os.PathLike[str]) -> None:
    status = os.stat(path)
    if not stat.S_ISREG(status.st_mode):
        raise ImageError("not a file")
    if not status.st_size:
        raise ImageError("the file is empty")
    if status.st_size > MAX_BYTES:
        raise ImageError(f"{status.st_size / 10**6:,.0f} MB is over the limit of {MAX_BYTES // 10**6} MB")


def _to_eight_bits(values: NDArray[np.number]) -> Pixels:
    low, high = values.min(), values.max()
    # Such a file does not say which value is white, and a guess could turn the face black.
    if values.dtype.kind == "f" or low < 0 or high > 65535 or 0 < high < 256:
        raise ImageError(f"{values.dtype.name} pixels from {low} to {high} have no clear scale; save them as 8-bit")
    return (values // 256).astype(np.uint8)
