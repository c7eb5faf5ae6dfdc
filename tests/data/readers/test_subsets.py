from dataclasses import replace

import numpy as np
import pytest

from ferlab.data.cache import open_manifest
from ferlab.data.readers import affectnet, ferplus, rafdb
from ferlab.data.readers.subsets import named_lists, published_lists, read_subset
from ferlab.errors import UserError
from tests.data import layouts


def held_out(manifest):
    return manifest.take(np.flatnonzero(manifest.splits == "test"))


def subsets(manifest, root):
    return {each.name: each for each in (read_subset(path, manifest) for path in published_lists(manifest, root))}


def counts(subset):
    return tuple(map(len, (subset.ids, subset.duplicates, subset.unmatched, subset.other_label)))


@pytest.fixture
def raf(tmp_path):
    layouts.rafdb(tmp_path / "raf", original=True)  # test_0001 to test_0007 have the labels 1 to 7
    return lambda images="aligned": held_out(rafdb.read(root=tmp_path / "raf", subset="basic", images=images))


def test_the_real_ferplus_lists(real_data):
    root = real_data / "ferplus"
    if not (root / "subsets").is_dir():
        pytest.skip("FER+ has no subsets folder")
    spec = {"_target_": f"{ferplus.__name__}.read", "root": str(root), "rule": "majority", "fer2013": None}
    found = subsets(held_out(open_manifest(spec)), root)
    assert {name: counts(each) for name, each in found.items()} == {
        "occlusion": (600, 0, 5, 8),
        "pose_30": (1167, 0, 3, 6),
        "pose_45": (630, 0, 3, 3),
    }


def test_ferplus_lists_go_by_image_name_and_not_by_row(raf, tmp_path):
    names = np.array([f"fer00000{number}" for number in (11, 12, 13, 13, 14, 15, 16)], object)
    manifest = replace(raf(), name="ferplus", aliases=names)  # surprise, fear, disgust, happiness, ...
    lines = "2_fer0000011.png 8 3\r\n0_fer0000012.png 8 1\r\n5_fer0000013.png 8 0\r\n"
    layouts.write(tmp_path / "raf/subsets/jianfei_occlusion_list.txt", lines)
    subset = subsets(manifest, tmp_path / "raf")["occlusion"]
    assert subset.kinds == {"glasses": ["test_0001_aligned"], "lower_face": ["test_0002_aligned"]}
    assert counts(subset) == (2, 0, 1, 1)
    assert subset.unmatched == ["jianfei_occlusion_list.txt:3: 5_fer0000013.png 8 0 (the name of 2 rows)"]


@pytest.mark.parametrize(
    ("images", "place"),
    [("aligned", "raf/subsets"), ("original", "raf/basic"), ("aligned", "Challenge-condition-FER-dataset/RAF_DB_dir")],
)
def test_rafdb_lists_count_labels_from_zero_and_repeat_a_line(raf, tmp_path, images, place):
    lines = "test_0001_aligned 0 4\r\ntest_0004_aligned 3 1\r\ntest_0001_aligned 0 2\r\ntest_2464_aligned 3 4"
    layouts.write(tmp_path / place / "rafdb_occlusion_list.txt", lines)
    layouts.write(
        tmp_path / place / "val_raf_db_list_45.txt", "\ufeff6/test_0007_aligned.jpg\n\n0\\test_0002_aligned.jpg\n"
    )
    found = subsets(raf(images), tmp_path / "raf")
    assert {name: counts(each) for name, each in found.items()} == {"occlusion": (2, 1, 1, 0), "pose_45": (2, 0, 0, 1)}
    assert [id[:9] for id in found["occlusion"].kinds["type_4"]] == ["test_0001"]


def test_the_compound_set_has_other_photos_under_the_same_names(tmp_path):
    layouts.rafdb(tmp_path, subset="compound")
    layouts.write(tmp_path / "subsets/val_raf_db_list.txt", "0/test_0001_aligned.jpg\n")
    assert not subsets(held_out(rafdb.read(root=tmp_path, subset="compound", images="aligned")), tmp_path)


def test_affectnet_lists_in_their_three_forms(tmp_path):
    layouts.affectnet_full(tmp_path)
    sad, contempt = f"{18:056x}", f"{23:056x}"
    forms = {"occlusion_affectnet": "val/{}/{}/", "pose_30_affectnet": "{}/{}.jpg", "pose_45_affectnet": "{}/{}/8.jpg"}
    for name, form in forms.items():
        lines = [form.format(*each) for each in ((2, sad), (7, contempt), (2, sad))]
        layouts.write(tmp_path / f"subsets/AffectNet_dir/{name}_list.txt", "\n".join(lines))
    for classes, expected in ((8, (2, 1, 0, 0)), (7, (1, 1, 1, 0))):
        found = subsets(held_out(affectnet.read(root=tmp_path, classes=classes)), tmp_path)
        assert [counts(each) for each in found.values()] == [expected] * 3


def test_own_lists_name_ids_or_files(raf, tmp_path):
    layouts.write(tmp_path / "mine/dark.txt", "test_0002_aligned\n./test_0003.JPG\ntest_0002.png\nother\n")
    (path,) = named_lists(raf(), tmp_path / "mine")
    subset = read_subset(path, raf())
    assert (subset.name, subset.ids) == ("dark", ["test_0002_aligned", "test_0003_aligned"])
    assert counts(subset) == (2, 1, 1, 0)


def test_own_lists_as_windows_copies_paths(raf, tmp_path):
    manifest = raf()
    lines = [f'"{manifest.paths[0]}"'.replace("/", "\\"), "TEST_0002.JPG"]
    assert read_subset(str(layouts.write(tmp_path / "dark.txt", "\r\n".join(lines))), manifest).ids == list(
        manifest.ids[:2]
    )


def test_refusals(raf, tmp_path):
    path = layouts.write(tmp_path / "val_raf_db_list.TXT", "0/test_0001_aligned.jpg\n7/test_0002_aligned.jpg\n1247 7\n")
    with pytest.raises(UserError, match=r"(?s)list.TXT:2: 7/.*list.TXT:3: 1247 7"):
        read_subset(str(path), raf())
    with pytest.raises(UserError, match="is empty"):
        read_subset(str(layouts.write(tmp_path / "mine.txt", "\n")), raf())
    with pytest.raises(UserError, match="does not exist"):
        named_lists(raf(), tmp_path / "nowhere")
    with pytest.raises(UserError, match=r"holds no \.txt list"):
        named_lists(raf(), tmp_path / "raf")
