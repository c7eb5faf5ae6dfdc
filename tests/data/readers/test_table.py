import unicodedata

import openpyxl
import pytest

from ferlab.errors import UserError
from tests.data import layouts
from tests.data.readers.reading import labelled, names, read, shares

CLEAN = "path,label,subject,split\nin/a b.png,happy,NA,train\nin/é.png,sad,007,val\nin/c.png,bored,x,test\n"
TRUTH = {"a b": "happiness", "é": "sadness", "c": "bored"}


@pytest.fixture
def root(tmp_path):
    for stem, name in TRUTH.items():
        layouts.save(tmp_path / "in" / f"{unicodedata.normalize('NFD', stem)}.png", layouts.coded(name))
    return tmp_path


def table(root, text, **options):
    return read("table", layouts.write(root / "labels.csv", text), **options)


def check(manifest):
    assert (labelled(manifest), manifest.problems) == (TRUTH, ())
    assert list(manifest.ids) == ["in/a b", "in/é", "in/c"]
    assert (list(manifest.subjects), list(manifest.splits)) == (["NA", "007", "x"], ["train", "val", "test"])


SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "excel's sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "padding": CLEAN.replace(",", " , "),
    "quotes": '"' + CLEAN.replace(",", '", "').replace("\n", '"\n"')[:-1],
    "title": "Image\nRated in May, twice\n\n" + CLEAN,
    "blank rows and columns": CLEAN.replace("\n", ",,\n,,,\n\n"),
    "pandas index": "".join(f"{at or ''},{line}\n" for at, line in enumerate(CLEAN.splitlines())),
    "header twice": CLEAN.replace("in/c", "path,label,subject,split\nin/c"),
    "other headings": CLEAN.replace("path,label,subject,split", "File Name,EMOTION,Participant-ID,Usage"),
    "other spellings": CLEAN.replace("happy", "Happiness").replace("train", "Training").replace("val", "VALID"),
    "windows paths": CLEAN.replace("in/", ".\\in\\"),
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_files_as_people_save_them(root, text):
    check(table(root, text))


def test_absolute_paths_and_an_image_folder(root):
    check(table(root, CLEAN.replace("in/", f"{root}/in/")))
    bare = CLEAN.replace("in/", "")
    assert labelled(table(root, bare, images="in")) == TRUTH
    (root / "in").rename(root / "images")
    assert labelled(table(root, bare)) == TRUTH


def test_workbook(root):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Labels")
    for line in ["Study 1", "", *CLEAN.splitlines()]:
        sheet.append(line.split(","))
    book.save(root / "labels.xlsx")
    layouts.write(root / "~$labels.xlsx", "")
    manifest = read("table", root)
    check(manifest)
    assert manifest.origins[0] == "labels.xlsx[Labels]:4"
    book.copy_worksheet(sheet)
    book.save(root / "labels.xlsx")
    with pytest.raises(UserError, match="several sheets"):
        read("table", root)


@pytest.mark.parametrize(
    "text",
    [
        "path,sad,Happy\nin/c.png,1,3\nin/a b.png,,2\n",
        "path;sad;happy\nin/c.png;0,25;0,75\nin/a b.png;0;1\n",
        "path,sad,happy,notes\nin/c.png,25%,75%,blurred\nin/a b.png,0%,100%\n",
    ],
)
def test_votes(root, text):
    manifest = table(root, text)
    assert [shares(manifest, row) for row in (0, 1)] == [{"happiness": 0.75, "sadness": 0.25}, {"happiness": 1}]
    assert names(manifest) == ["happiness"] * 2


def test_a_tie_does_not_depend_on_the_column_order(root):
    assert names(table(root, "path,sad,happy\nin/c.png,2,2\n")) == names(table(root, "path,happy,sad\nin/c.png,2,2\n"))


def test_votes_for_other_classes_must_be_named(root):
    text = "path,happy,sad,bored\nin/c.png,1,0,4\n"
    with pytest.raises(UserError, match="is 'bored' a class"):
        table(root, text)
    assert labelled(table(root, text, classes=["Happy", "sad", "bored"])) == {"c": "bored"}


def test_named_columns(root):
    manifest = table(
        root,
        "Bild,label,Klasse,Wer\nin/c.png,1,bored,p\n",
        path_column="Bild",
        label_column="Klasse",
        subject_column="Wer",
    )
    assert (labelled(manifest), list(manifest.subjects)) == ({"c": "bored"}, ["p"])


def test_a_column_can_be_left_unused(root):
    assert set(table(root, CLEAN, split_column="").splits) == {""}


def test_a_comma_that_may_mark_thousands_is_not_guessed(root):
    manifest = table(root, "path;sad;happy\nin/c.png;1;2\nin/a b.png;1,200;3\n")
    assert manifest.problems == ("labels.csv:3: '1,200' is ambiguous: write 1.200 or 1200",)


def test_faulty_rows_are_all_named_and_gaps_cannot_leak(root):
    rows = ["d.png,hapy,p,train", "e.png,sad", "f.png,sad,,train", "g.png,sad,p,", "h.png,#N/A,p,test"]
    rows += ["i,1.png,sad,p,test", "in/c.png,sad,p,train", ",sad,p,test"]
    manifest = table(root, CLEAN + "\n".join(rows))
    assert labelled(manifest) == TRUTH
    assert manifest.problems == (
        "labels.csv:5: unknown label 'hapy': write happiness, or list all your classes in dataset.classes",
        "labels.csv:6: short row: 2 of 4 cells",
        "labels.csv:7: no subject",
        "labels.csv:8: no split",
        "labels.csv:9: no label, only '#N/A'",
        "labels.csv:10: long row: 5 cells under 4 headings",
        "labels.csv:11: in/c is listed already at labels.csv:4",
        "labels.csv:12: no path",
    )
    assert "unknown label 'bored'" in table(root, CLEAN, classes=["happy", "sad"]).problems[0]


def test_empty_columns_are_unused_and_one_person_has_one_name(root):
    manifest = table(root, "path,label,subject,split\nin/c.png,1,S1,\nin/a b.png,2.0,s1,\n")
    assert (manifest.classes, list(manifest.subjects), list(manifest.splits)) == (("1", "2"), ["S1", "S1"], ["", ""])


@pytest.mark.parametrize(
    ("file", "content", "options", "message"),
    [
        ("a.csv", b"", {}, "It is empty"),
        ("a.csv", b"in/c.png,bored\n", {}, "no header with a path column"),
        ("a.csv", b"path,rating\n", {}, "no labels"),
        ("a.csv", b"path,label\n", {}, "a header and no rows"),
        ("a.csv", b"path,label,emotion\n", {}, "several label columns"),
        ("a.csv", b"path,happy,sad,joy\nin/c.png,1,2,3\n", {}, "two columns for 'happiness'"),
        ("a.csv", CLEAN.encode(), {"subject_column": "who"}, "dataset.subject_column=who is not in"),
        ("a.csv", CLEAN.replace("sad", '"sad').encode(), {}, "a.csv:3: .*quotation marks"),
        ("a.csv", CLEAN.encode("cp1252"), {}, "Save it as UTF-8"),
        ("a.csv", CLEAN.encode("utf-16"), {}, "Save it as UTF-8"),
        ("a.xlsx", CLEAN.encode(), {}, "cannot be read as an Excel workbook"),
        ("a.xls", b"", {}, "Save it as .xlsx"),
    ],
)
def test_files_that_cannot_be_read_say_why(root, file, content, options, message):
    (root / file).write_bytes(content)
    with pytest.raises(UserError, match=message):
        read("table", root, **options)


def test_a_point_beside_decimal_commas_may_group_thousands(root):
    votes = "path;happy;sad\nin/c.png;1.200;30\nin/a b.png;0.5;1\n"
    assert not table(root, votes).problems
    (problem,) = table(root, votes.replace("0.5", "0,5")).problems
    assert problem.startswith("labels.csv:2: '1.200' is ambiguous")
