import errno
import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image

from ferlab.faces.images import MAX_BYTES, ImageError, read_image
from tests.faces.builders import noise

COLOUR, GREY = noise(12, 20, 3), noise(12, 20)


def round_trip(path, image, **options):
    image.save(path, **options)
    return read_image(path)


@pytest.mark.parametrize("name", ["a.png", "a.BMP", "a.tiff", "a.ppm", "лицо 顔 é.png"])
def test_lossless_files_give_their_pixels(tmp_path, name):
    assert np.array_equal(round_trip(tmp_path / name, Image.fromarray(COLOUR)), COLOUR)


@pytest.mark.parametrize("mode", ["L", "LA", "P", "RGB", "RGBA"])
def test_a_grey_picture_is_the_same_in_any_mode(tmp_path, mode):
    assert np.array_equal(round_trip(tmp_path / "a.png", Image.fromarray(GREY).convert(mode)), GREY[..., None])


def test_one_coloured_pixel_keeps_the_colour(tmp_path):
    nearly_grey = np.dstack([GREY] * 3)
    nearly_grey[0, 0, 2] ^= 1
    assert np.array_equal(round_trip(tmp_path / "a.png", Image.fromarray(nearly_grey)), nearly_grey)


def test_a_palette_gives_colours_and_not_indices(tmp_path):
    image, palette = Image.fromarray(GREY), noise(256, 3, seed=1)
    image.putpalette(palette.tobytes())
    assert np.array_equal(round_trip(tmp_path / "a.png", image), palette[GREY])


def test_cmyk(tmp_path):
    assert np.array_equal(round_trip(tmp_path / "a.tiff", Image.fromarray(COLOUR).convert("CMYK")), COLOUR)
    jpeg = round_trip(tmp_path / "a.jpg", Image.new("RGB", (16, 16), (200, 100, 50)).convert("CMYK"))
    assert np.allclose(jpeg, (200, 100, 50), atol=3)


def test_what_is_transparent_is_white(tmp_path):
    alpha = np.where(GREY > 128, 255, 0).astype(np.uint8)
    read = round_trip(tmp_path / "a.png", Image.fromarray(np.dstack([COLOUR, alpha])))
    assert np.array_equal(read, np.where(alpha[..., None], COLOUR, 255))


@pytest.mark.parametrize(("name", "pixels"), [("a.png", GREY), ("a.png", COLOUR), ("a.tiff", GREY), ("a.pgm", GREY)])
def test_sixteen_bits_are_scaled_and_not_clipped(tmp_path, name, pixels):
    pixels = np.atleast_3d(pixels)
    cv2.imwrite(str(tmp_path / name), pixels[..., ::-1].astype(np.uint16) * 257)
    assert np.array_equal(read_image(tmp_path / name), pixels)


@pytest.mark.parametrize("values", [GREY.astype(np.uint16), GREY.astype(np.float32) / 255])
def test_values_with_no_clear_scale_are_refused(tmp_path, values):
    with pytest.raises(ImageError, match="save them as 8-bit"):
        round_trip(tmp_path / "a.tiff", Image.fromarray(values))


@pytest.mark.parametrize("name", ["a.png", "a.tiff", "a.webp"])
@pytest.mark.parametrize(
    ("orientation", "stored"),
    [(2, COLOUR[:, ::-1]), (3, np.rot90(COLOUR, 2)), (6, np.rot90(COLOUR)), (8, np.rot90(COLOUR, -1))],
)
def test_exif_rotation_is_undone(tmp_path, name, orientation, stored):
    exif = Image.Exif()
    exif[0x0112] = orientation
    assert np.array_equal(round_trip(tmp_path / name, Image.fromarray(stored), exif=exif, lossless=True), COLOUR)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.bmp", "a.tiff", "a.webp"])
def test_a_file_cut_short_is_named(tmp_path, name):
    path = tmp_path / name
    Image.fromarray(noise(64, 64, 3)).save(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(ImageError, match=name):
        read_image(path)


def test_what_is_no_image_is_explained(tmp_path):
    (tmp_path / "empty.jpg").touch()
    (tmp_path / "page.jpg").write_text("<html>404</html>")
    (tmp_path / "folder.jpg").mkdir()
    with (tmp_path / "huge.jpg").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    reasons = {"empty": "is empty", "page": "not an image", "folder": "not a file", "gone": "no such", "huge": "200 MB"}
    for stem, reason in reasons.items():
        with pytest.raises(ImageError, match=f"{stem}.jpg: .*{reason}"):
            read_image(tmp_path / f"{stem}.jpg")


@pytest.mark.parametrize("side", [9_000, 12_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header(tmp_path, side):
    path = tmp_path / "a.png"
    Image.fromarray(GREY).save(path)
    data = bytearray(path.read_bytes())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    path.write_bytes(data)
    with pytest.raises(ImageError, match="limit of 80 megapixels"):
        read_image(path)


def test_a_failing_disk_is_not_blamed_on_the_image(tmp_path, monkeypatch):
    def fail(*_, **__):
        raise OSError(errno.EIO, "Input/output error")

    Image.fromarray(GREY).save(tmp_path / "a.png")
    monkeypatch.setattr(Image, "open", fail)
    with pytest.raises(OSError, match=r"a\.png"):
        read_image(tmp_path / "a.png")
