import os
import shutil
import sys

import pytest

from ferlab.data.readers import locate
from ferlab.errors import UserError
from tests.data import layouts
from tests.data.readers.reading import CONFIGS, edit, labelled, read

EMOTION_FOLDERS = {"Happy": "happiness", "sad": "sadness"}


def split_tree(root):
    return layouts.class_folders(root / "train", EMOTION_FOLDERS) | layouts.class_folders(
        root / "test", EMOTION_FOLDERS, prefix="held"
    )


def table_tree(root):
    truth = layouts.class_folders(root / "images", EMOTION_FOLDERS, per_class=1)
    rows = [f"{path.relative_to(root)},{path.parent.name}\n" for path in sorted(root.rglob("*.png"))]
    layouts.write(root / "labels.csv", "path,label\n" + "".join(rows))
    return truth


def ckplus_tree(root):
    return {stem: name for stem, name in layouts.ckplus(root, subjects=1).items() if name != "neutral"}


# The reader, its tree, and the places in it that are too low.
FORMS = {
    "fer2013-csv": ("fer2013", layouts.fer2013_csv, ["fer2013.csv"]),
    "fer2013-folders": ("fer2013", split_tree, ["train", "test/Happy"]),
    "rafdb": ("rafdb", layouts.rafdb, ["basic/Image", "basic/Image/aligned", "basic/EmoLabel/list_patition_label.txt"]),
    "ckplus": ("ckplus", ckplus_tree, ["cohn-kanade-images", "Emotion", "cohn-kanade-images/S001/001"]),
    "ck48": ("ckplus", layouts.ck48, ["CK+48/anger"]),
    "affectnet-full": (
        "affectnet",
        layouts.affectnet_full,
        ["Manually_Annotated_Images/1", "Manually_Annotated_file_lists"],
    ),
    "affectnet-newer": ("affectnet", layouts.affectnet_newer, ["train_set", "val_set/images"]),
    "fedro": ("fedro", layouts.fedro, ["neural", "occlusion_emotion_dataset.txt"]),
    "jaffe": ("jaffe", layouts.jaffe, ["README_FIRST.txt"]),
    "folder": ("folder", split_tree, ["train", "train/sad"]),
    "table": ("table", table_tree, ["images", "labels.csv"]),
}
READERS = sorted({path.stem for path in CONFIGS.glob("*.yaml")} - {"demo"})
each_form = pytest.mark.parametrize(("name", "build", "too_low"), FORMS.values(), ids=FORMS)


@each_form
def test_right_label_on_the_right_image_from_a_root_too_high_or_low(tmp_path, name, build, too_low):
    top = tmp_path / "my données" / "数据 [v2]"
    truth = build(top)
    exact = read(name, top)
    assert labelled(exact) == truth
    assert exact.problems == ()
    for root in (tmp_path, top.parent, *(top / part for part in too_low)):
        found = read(name, root)
        assert (list(found.ids), list(found.splits), labelled(found)) == (list(exact.ids), list(exact.splits), truth)


@each_form
def test_desktop_litter_windows_text_and_upper_case_extensions(tmp_path, name, build, too_low):
    truth = build(tmp_path / "set")
    shutil.copytree(tmp_path / "set", tmp_path / "__MACOSX" / "set")
    for path in sorted((tmp_path / "set").rglob("*")):
        (path.parent / f"._{path.name}").write_bytes(b"\0\5\26\7")
        (path.parent / ".DS_Store").write_bytes(b"\0")
        (path.parent / "Thumbs.db").write_bytes(b"\0")
        if path.suffix in (".txt", ".csv"):
            edit(path, lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n"))
        elif path.suffix in (".png", ".jpg", ".tiff") and "Manually" not in str(path):
            path.rename(path.with_suffix(path.suffix.upper()))
    manifest = read(name, tmp_path)
    assert labelled(manifest) == truth
    assert manifest.problems == ()


_touched = []
sys.addaudithook(lambda event, args: _touched and event in ("open", "os.scandir") and _touched.append(str(args[0])))


@each_form
def test_sources_cover_all_that_was_opened_or_listed(tmp_path, name, build, too_low):
    build(tmp_path / "set")
    _touched.append("")
    try:
        manifest = read(name, tmp_path)
        touched = {path for path in _touched if path.startswith(str(tmp_path))}
    finally:
        _touched.clear()
    assert touched - set(() if manifest.paths is None else manifest.paths) == set(manifest.sources)


@pytest.mark.parametrize("form", [form for form in FORMS if form != "ck48"])
def test_two_data_sets_below_the_root_are_not_guessed_between(tmp_path, form):
    name, build, _ = FORMS[form]
    build(tmp_path / "one")
    build(tmp_path / "two")
    with pytest.raises(UserError, match=r"(?s)Set dataset.root to the one.*/one.*/two"):
        read(name, tmp_path)


@pytest.mark.parametrize("name", READERS)
def test_a_missing_data_set_says_where_to_get_it_and_what_was_found(tmp_path, name):
    with pytest.raises(UserError, match=r"(?s)not found at .*absent.*Expected:.*no such file or folder.*FERLAB_DATA"):
        read(name, tmp_path / "absent")
    layouts.write(tmp_path / "docs" / "paper.pdf", "")
    layouts.write(tmp_path / "download.zip", "")
    with pytest.raises(UserError, match=r"(?s)Expected:.*Found:.*docs/  paper.pdf.*download.zip.*unpack") as error:
        read(name, tmp_path)
    assert ("http" in str(error.value)) == (name not in ("folder", "table"))


def test_an_empty_root_does_not_borrow_from_its_parent(tmp_path):
    layouts.fer2013_csv(tmp_path)
    (tmp_path / "empty").mkdir()
    with pytest.raises(UserError, match="an empty folder"):
        read("fer2013", tmp_path / "empty")


def test_the_search_of_a_huge_folder_is_bounded(tmp_path, monkeypatch):
    for at in range(200):
        (tmp_path / str(at % 20) / str(at)).mkdir(parents=True)
    listed, scandir = [], os.scandir
    monkeypatch.setattr(locate, "SEARCHED_FOLDERS", 30)
    monkeypatch.setattr(os, "scandir", lambda path: listed.append(path) or scandir(path))
    with pytest.raises(UserError, match="and 12 more"):
        read("rafdb", tmp_path)
    assert len(listed) < 50


def test_relative_and_home_roots(tmp_path, monkeypatch):
    truth = layouts.rafdb(tmp_path / "raf")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    assert labelled(read("rafdb", "raf")) == labelled(read("rafdb", "~/raf")) == truth
