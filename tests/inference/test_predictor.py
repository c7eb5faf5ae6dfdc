import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import ferlab
from ferlab import UserError
from ferlab.faces import landmarks
from ferlab.faces.images import read_image
from ferlab.inference.models import BUNDLED
from ferlab.inference.parallel import ahead
from ferlab.inference.predictor import Predictor
from tests.faces.builders import needs_landmark_model, noise
from tests.inference.builders import brightness_model, flat, turned


@pytest.fixture
def model(tmp_path):
    return brightness_model(tmp_path / "model.onnx")


def brightness(faces):
    return [round(255 * face.probabilities["happiness"]) for face in faces]


def test_paths_arrays_and_pil_images_agree(model, tmp_path):
    crop = noise(40, 40, 3)
    Image.fromarray(crop).save("crop.png")
    opaque = np.dstack([crop, flat(255, 40, 40)])
    forms = ["crop.png", tmp_path / "crop.png", crop, opaque, Image.open("crop.png"), crop[::-1][::-1], crop[None]]
    first, *others = (ferlab.predict(form, model)[0].probabilities for form in forms)
    assert others == [first] * len(others)
    assert first["happiness"] == pytest.approx(np.mean(crop @ [0.299, 0.587, 0.114]) / 255, abs=0.01)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("shape", [(48, 48), (48, 48, 1), (48, 48, 3)])
def test_a_stack_of_crops_keeps_its_order(model, shape, threads):
    faces = Predictor(model, threads=threads).predict(np.array([flat(level, *shape) for level in range(256)]))
    assert brightness(faces) == [int(face.source) for face in faces] == list(range(256))
    assert [face.emotion for face in faces] == ["sadness"] * 128 + ["happiness"] * 128


@pytest.mark.parametrize(
    ("shape", "cropped", "count"),
    [((128, 100), None, 1), ((129, 129), None, 0), ((72, 128), None, 0), ((48, 48), False, 0), ((300, 90), True, 1)],
)
def test_what_counts_as_a_crop(model, shape, cropped, count):
    assert [face.box for face in ferlab.predict(flat(9, *shape), model, cropped=cropped)] == [
        (0, 0, *shape[::-1])
    ] * count


@pytest.mark.parametrize(
    ("input", "message"),
    [
        (np.zeros((48, 48)), "uint8"),
        (flat(0, 0, 48), "uint8"),
        (flat(0, 2, 3, 48, 48), "shape"),
        (b"photo", "not bytes"),
        ("nowhere.jpg", "does not exist"),
        ("https://example.invalid/film.mp4", "does not exist"),
        (".", "holds no picture"),
        ("model.onnx", "not an image"),
        ("webcam", "no end"),
    ],
)
def test_bad_input_is_named(model, input, message):
    with pytest.raises(UserError, match=message):
        ferlab.predict(input, model)


def test_bad_models_are_named(model, tmp_path):
    (tmp_path / "short.onnx").write_bytes(model.read_bytes()[:100])
    brightness_model("newer.onnx", ferlab_format="2")
    (tmp_path / "foreign.onnx").write_bytes(model.read_bytes().replace(b"ferlab_format", b"others_format"))
    messages = {"short": "cut short", "newer": "Upgrade", "foreign": "not written by ferlab", "absent": "not a file"}
    for name, message in messages.items():
        with pytest.raises(UserError, match=message):
            Predictor(f"{name}.onnx")


def test_an_aligned_model_asks_for_the_landmark_file(model, tmp_path, monkeypatch):
    monkeypatch.setattr(landmarks, "DEBIAN_MODEL", tmp_path / "absent.dat")
    assert Predictor(model).predict(flat(0))
    with pytest.raises(UserError, match=r"trained on aligned faces.*landmark_model=FILE"):
        Predictor(brightness_model(tmp_path / "aligned.onnx", align=True))


@needs_landmark_model
def test_a_crop_that_cannot_be_aligned_spoils_no_other(tmp_path):
    bad, good = Predictor(brightness_model(tmp_path / "aligned.onnx", align=True)).stream([flat(9, 2, 2), flat(51)])
    assert bad.problem.startswith("0: ")
    assert brightness(good.faces) == [51]


def test_work_ahead_is_bounded_and_in_order():
    taken = []
    for done, result in enumerate(ahead(abs, (taken.append(job) or -job for job in range(50)), 3)):
        assert result == done
        assert len(taken) <= done + 4


def test_the_bundled_model_is_small_and_loads_nothing_heavy():
    assert BUNDLED.stat().st_size <= 3_000_000
    Image.fromarray(flat(0, 140, 140)).save("photo.png")
    command = [sys.executable, "-X", "importtime", "-m", "ferlab", "predict", "input=photo.png", "output=faces.csv"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "onnxruntime" in imported
    assert not imported & {"torch", "albumentations", "pandas", "hydra", "scipy", "onnx"}
    assert "no face found" in done.stdout


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("grace_hopper.jpg", 1),
        ("apollo11_crew.jpg", 3),
        ("no_face_cat.png", 0),
        ("no_face_rocket.jpg", 0),
        pytest.param("profile_cameraman.png", 1, marks=pytest.mark.xfail(reason="dlib misses profiles", strict=True)),
    ],
)
def test_real_photos_give_their_counts(real_data, name, count):
    assert len(ferlab.predict(real_data / "photos" / name)) == count


def test_the_astronaut_is_happy_upright_rotated_and_leaning(real_data):
    upright, rotated = (real_data / "photos" / name for name in ("astronaut.png", "astronaut_exif6.jpg"))
    faces = ferlab.predict([upright, rotated, turned(read_image(upright)[:260], (224, 118), -60)])
    assert [face.emotion for face in faces] == ["happiness"] * 3
    assert np.allclose(faces[0].box, faces[1].box, atol=5)
    assert [face.tilt for face in faces] == [0, 0, pytest.approx(-60, abs=8)]
