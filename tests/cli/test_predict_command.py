import csv
import itertools
import json
import os
import signal
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from ferlab.cli import predict_command
from tests.faces.builders import noise
from tests.inference.builders import Camera, brightness_model, film, flat, frame_count


@pytest.fixture
def predict(ferlab, tmp_path_factory):
    model = brightness_model(tmp_path_factory.mktemp("model") / "model.onnx")
    return lambda *settings: ferlab("predict", f"checkpoint={model}", *settings)


def save(name, level=255):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(flat(level)).save(name, "PNG")


def files():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def records(name="faces.json"):
    return json.loads(Path(name).read_text())


def test_a_folder_to_json_csv_and_pictures(predict):
    save("=in/a, [b].png", 51)
    save("=in/deep/é.PGM")
    save("=in/.hidden.png")
    Image.fromarray(flat(0, 140, 140)).save("=in/empty.jpg")
    status, printed = predict("input==in", "output=faces.json", "output=faces.csv", "output=drawn")
    assert status == 0
    assert "2 faces in 3 pictures, of which 1 with no face" in printed
    first, second = records()
    assert first == {
        "source": f"=in{os.sep}a, [b].png",
        "frame": None,
        "time": None,
        "track": None,
        "box": [0, 0, 32, 32],
        "tilt": 0,
        "emotion": "sadness",
        "probabilities": {"sadness": 0.8, "happiness": 0.2},
    }
    rows = list(csv.DictReader(Path("faces.csv").read_text(encoding="utf-8").splitlines()))
    assert [(row["source"], float(row["happiness"])) for row in rows] == [
        (f"'{first['source']}", 0.2),
        (f"'{second['source']}", 1),
    ]
    assert {path.name for path in Path("drawn").rglob("[!.]*.*")} == {"a, [b].png", "é.PGM.png", "empty.jpg"}
    assert np.ptp(np.asarray(Image.open("drawn/deep/é.PGM.png")), axis=2).max() > 50  # colour, on a white face


def test_a_class_named_like_a_column_keeps_its_own(ferlab):
    save("face.png")
    brightness_model("model.onnx", emotions='["left", "=right"]')
    assert ferlab("predict", "input=face.png", "checkpoint=model.onnx", "output=faces.csv")[0] == 0
    (row,) = csv.DictReader(Path("faces.csv").read_text().splitlines())
    assert (row["left"], float(row["left (probability)"]), float(row["'=right"])) == ("0", 0, 1)


def test_no_face_is_no_error(predict):
    save("blank.png")
    status, printed = predict("input=blank.png", "cropped=false", "output=faces.json")
    assert (status, records()) == (0, [])
    assert "no face found" in printed


def test_unreadable_files_are_named_and_the_rest_are_done(predict):
    save("in/b.png")
    Path("in/a.jpg").write_text("not a picture")
    Path("in/c.mp4").write_text("not a video")
    save("in/d.png")
    status, printed = predict("input=in", "output=faces.json")
    assert status == 1
    assert all(text in printed for text in ("2 of 4 inputs", "a.jpg: not an image", "c.mp4: not a video"))
    assert [Path(face["source"]).name for face in records()] == ["b.png", "d.png"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("input=in/a.png output=in/../in/a.png", "overwrite an input"),
        ("input=in/a.png output=link.png", "overwrite an input"),
        ("input=in output=in", "overwrite an input"),
        ("input=in/a.png input=link.png output=one.png", "Name a folder"),
        ("input=in input=other output=drawn", "Two results"),
        ("input=in output=other", "not an earlier annotated copy"),
        ("input=in output=faces.txt", "should end in"),
        ("input=in output=film.mp4", "is a picture"),
        ("input=in output=timeline.html", "no video"),
        ("input=in input=webcam", "only input"),
        ("input=in min_face=3", "at least 16"),
        ("input=faces.json output=faces.json", "overwrite an input"),
        ("input=broken.png output=faces.json", "the file is empty"),
    ],
)
def test_a_refusal_changes_no_file(predict, settings, message):
    save("in/a.png")
    save("other/a.png")
    os.link("in/a.png", "link.png")
    Path("faces.json").write_text("earlier")
    Path("broken.png").touch()
    before = files()
    status, printed = predict(*settings.split())
    assert (status, files()) == (1, before)
    assert message in printed


def test_a_folder_gives_up_earlier_copies_and_no_other_file(predict):
    save("in/deep/a.png", 0)
    film("in/b.avi", [flat(0)] * 3)
    assert predict("input=in", "output=drawn")[0] == 0
    first = Path("drawn/deep/a.png").read_bytes()
    save("in/deep/a.png")
    assert predict("input=in", "output=drawn")[0] == 0
    assert Path("drawn/deep/a.png").read_bytes() != first
    save("drawn/deep/a.png")
    before = files()
    assert (predict("input=in", "output=drawn")[0], files()) == (1, before)


def test_a_video_gives_records_a_copy_and_timelines(predict):
    film("<b>.avi", [flat(0)] * 10 + [flat(255)] * 5)
    status, printed = predict("input=<b>.avi", "output=[faces.json,copy.mp4,timeline.html]")
    assert status == 0
    assert "sadness 67%, happiness 33%\n    SSSSSSSSSSHHHHH\n" in printed
    assert [(face["frame"], face["time"], face["track"]) for face in records()] == [(n, n / 10, 1) for n in range(15)]
    assert frame_count("copy.mp4") == 15
    page = Path("timeline.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;.avi" in page
    assert "Face 1: 15 frames" in page
    assert len(list(Path().iterdir())) == 4


def test_a_video_that_is_cut_short_says_so(predict):
    path = Path(film("film.avi", [noise(64, 64, seed=seed) for seed in range(40)]))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    status, printed = predict("input=film.avi", "output=faces.json")
    assert status == 1
    assert "of its 4.0 seconds can be decoded" in printed
    assert 10 < len(records()) < 25


@pytest.mark.parametrize("input", ["webcam", "film.avi"])
def test_ctrl_c_ends_a_webcam_and_abandons_a_file(monkeypatch, input):
    camera = Camera(itertools.repeat(flat(255, 32, 32, 3)), lambda count: count == 25 and signal.raise_signal(2))
    camera.set, real = lambda *_: None, cv2.VideoCapture
    monkeypatch.setattr(cv2, "VideoCapture", lambda source, *more: real(source) if camera.count else camera(source))
    Path("film.avi").touch()
    settings = [f"input={input}", f"checkpoint={brightness_model('model.onnx')}", "output=[faces.json,copy.mp4]"]
    if input == "webcam":
        predict_command.main(settings)
        assert len(records()) == frame_count("copy.mp4") == 21
    else:
        with pytest.raises(SystemExit, match="130"):
            predict_command.main(settings)
        assert sorted(os.listdir()) == ["film.avi", "model.onnx"]


def test_a_missing_webcam_is_an_error(predict, monkeypatch):
    monkeypatch.setattr(cv2, "VideoCapture", Camera([]))
    assert predict("input=webcam") == (1, "Error: webcam: no such camera, or it is in use or not permitted")
