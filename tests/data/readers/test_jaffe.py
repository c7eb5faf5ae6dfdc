import pytest

from ferlab.errors import UserError
from tests.data import layouts
from tests.data.readers.reading import edit, names, read, shares, stems


def test_posed_labels_in_serial_order_with_subjects(tmp_path):
    truth = layouts.jaffe(tmp_path)
    manifest = read("jaffe", tmp_path)
    assert (stems(manifest), list(manifest.subjects)) == (list(truth), ["KM"] * 7 + ["NA"] * 7)
    assert (manifest.distributions, manifest.cropped, manifest.channels) == (None, False, 1)


def test_rated_labels_come_from_the_first_table_by_serial(tmp_path):
    truth = layouts.jaffe(tmp_path / "jaffedbase")
    readme = (tmp_path / "jaffedbase/README_FIRST.txt").rename(tmp_path / "A_README_FIRST.txt")
    edit(readme, lambda text: text.replace("KM-HA1", "KN-HA7"))
    manifest = read("jaffe", tmp_path / "jaffedbase", labels="rated")
    assert names(manifest) == [name.replace("neutral", "sadness") for name in truth.values()]
    assert shares(manifest, 6) == pytest.approx(dict.fromkeys(manifest.classes, 0.11) | {"fear": 0.45})
    assert (len(manifest.classes), manifest.problems) == (6, ())


def test_faulty_or_missing_ratings(tmp_path):
    layouts.jaffe(tmp_path)
    edit(tmp_path / "README_FIRST.txt", lambda text: text.replace("\n2 4.50 ", "\n2 "))
    assert read("jaffe", tmp_path, labels="rated").problems == (
        "README_FIRST.txt:6: expected a number, six ratings and a picture's name",
        "KM.HA1.2.tiff: the README has no rating for number 2",
    )
    (tmp_path / "README_FIRST.txt").unlink()
    with pytest.raises(UserError, match="needs JAFFE's README"):
        read("jaffe", tmp_path, labels="rated")
