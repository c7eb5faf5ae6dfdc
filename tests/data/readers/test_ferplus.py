import functools
import itertools
from collections import Counter

import pytest

from ferlab.data.readers import fer2013
from ferlab.data.readers.ferplus import counted_votes
from ferlab.errors import UserError
from tests.data import layouts
from tests.data.readers.reading import counted, edit, labelled, read, shares, sizes

HEADER = "Usage,Image name,neutral,happiness,surprise,sadness,anger,disgust,fear,contempt,unknown,NF\n"
FOLDERS = {"Training": "FER2013Train", "PublicTest": "FER2013Valid", "PrivateTest": "FER2013Test"}


def ballot(name):
    return ",".join("9" if other == name else "0" for other in layouts.FERPLUS) + ",1,0"


@pytest.fixture
def tree(tmp_path):
    """Eight faces per split and a non-face in row 1, after which the names' numbers lag behind the rows'."""
    rows = list(itertools.product(layouts.USAGES, layouts.FERPLUS))
    votes = [f"{usage},fer{at:07d}.png,{ballot(name)}\n" for at, (usage, name) in enumerate(rows)]
    faces = [f"0,{layouts.pixel_cell(layouts.coded(name))},{usage}\n" for usage, name in rows]
    votes.insert(1, "Training,,0,0,0,0,0,0,0,0,0,10\n")
    faces.insert(1, faces[0])
    layouts.write(tmp_path / "ferplus/fer2013new.csv", HEADER + "".join(votes))
    layouts.write(tmp_path / "fer2013/fer2013.csv", "emotion,pixels,Usage\n" + "".join(faces))
    return tmp_path


def test_votes_join_the_faces_beside_them_by_row(tree):
    for root in (tree, tree / "ferplus", tree / "ferplus/fer2013new.csv"):
        manifest = read("ferplus", root)
        assert list(labelled(manifest).values()) == layouts.FERPLUS * 3
    assert (list(manifest.ids[:3]), manifest.aliases[1]) == (["0", "2", "3"], "fer0000001")
    assert sizes(manifest) == {"train": 8, "val": 8, "test": 8}
    assert (manifest.facts["rule"], sum(manifest.excluded.values())) == ("majority", 1)
    assert str(tree / "fer2013/fer2013.csv") in manifest.sources


def test_faces_elsewhere_are_named_by_an_option(tree):
    (tree / "fer2013").rename(tree / "other")
    with pytest.raises(UserError, match=r"(?s)votes but no faces.*kaggle.*dataset.fer2013"):
        read("ferplus", tree / "ferplus")
    assert len(labelled(read("ferplus", tree / "ferplus", fer2013=str(tree / "other")))) == 24


def test_an_unpacked_repository_finds_the_faces_too(tree):
    layouts.write(tree / "ferplus/FERPlus-master/data/FER2013Train/label.csv", "")
    (tree / "ferplus/fer2013new.csv").rename(tree / "ferplus/FERPlus-master/fer2013new.csv")
    for root in ("ferplus", "ferplus/FERPlus-master/data"):
        assert len(labelled(read("ferplus", tree / root))) == 24


@pytest.mark.parametrize(
    ("change", "message"),
    [(lambda rows: rows[:-1], "match by position"), (lambda rows: rows[:1] + rows[:0:-1], "not in order")],
)
def test_a_cut_or_sorted_file_is_refused(tree, change, message):
    edit(tree / "ferplus/fer2013new.csv", lambda text: "".join(change(text.splitlines(keepends=True))))
    with pytest.raises(UserError, match=message):
        read("ferplus", tree / "ferplus")


def test_a_faulty_row_in_either_file_shifts_no_other(tree):
    edit(tree / "fer2013/fer2013.csv", lambda text: text.replace("0,20 ", "0,", 1))
    edit(tree / "ferplus/fer2013new.csv", lambda text: text.replace("fer0000003.png,0", "fer0000003.png,x"))
    manifest = read("ferplus", tree / "ferplus")
    assert len(labelled(manifest)) == 22
    assert [problem.split(": ")[0] for problem in manifest.problems] == ["fer2013.csv:4", "fer2013new.csv:6"]


@pytest.mark.parametrize("labels", ["label.csv", "fer2013new.csv"])
def test_generated_folders(tmp_path, labels):
    truth, lines = {}, {usage: [] for usage in FOLDERS}
    for at, (usage, name) in enumerate([("Training", "fear"), *itertools.product(FOLDERS, layouts.FERPLUS)]):
        stem = f"fer{max(at, 1):07d}"  # the first two share a name, so the second image overwrites the first
        layouts.save(tmp_path / "data" / FOLDERS[usage] / f"{stem}.png", layouts.coded(name))
        lines[usage].append((f"{stem}.png", ballot(name)))
        truth[stem] = name
    if labels == "label.csv":
        for usage, folder in FOLDERS.items():
            text = "".join(f'{file},"(0, 0, 48, 48)",{votes}\n' for file, votes in lines[usage])
            layouts.write(tmp_path / "data" / folder / labels, text)
    else:
        rows = [f"{usage},{file},{votes}\n" for usage in FOLDERS for file, votes in lines[usage]]
        layouts.write(tmp_path / labels, HEADER + "".join(rows))
    for root in (tmp_path, tmp_path / "data", tmp_path / "data/FER2013Test"):
        manifest = read("ferplus", root)
        assert (labelled(manifest), sizes(manifest)) == (truth, {"train": 8, "val": 8, "test": 8})
        assert manifest.excluded == {"image overwritten by a later one of the same name": 1}


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("majority", None),
        ("plurality", {"neutral": 0.4, "sadness": 0.1, "anger": 0.3, "disgust": 0.2}),
        ("distribution", {"neutral": 4 / 7, "anger": 3 / 7}),
    ],
)
def test_rules(tree, rule, expected):
    edit(tree / "ferplus/fer2013new.csv", lambda text: text.replace(ballot("neutral"), "4,0,0,1,3,2,0,0,0,0", 1))
    manifest = read("ferplus", tree / "ferplus", rule=rule)
    assert manifest.facts["rule"] == rule
    assert (shares(manifest, 0) if "0" in manifest.ids else None) == (expected and pytest.approx(expected))


def one_at_a_time(ballot):
    """The probability rule, taking one column after another."""
    left = [count if count > 1 else 0 for count in ballot]
    total, taken = sum(left), {}
    while total and sum(taken.values()) < 0.75 * total and len(taken) < 3:
        tied = [at for at, count in enumerate(left) if count == max(left)]
        for at in tied:
            if at < 8:
                taken[at] = left[at]
            left[at] = 0
        if tied[-1] >= 8:
            break
    return [taken.get(at, 0) for at in range(8)] if sum(taken.values()) > total / 2 and len(taken) <= 3 else None


def test_the_distribution_rule_on_every_ballot_over_six_columns():
    for choices in itertools.combinations_with_replacement((0, 1, 4, 7, 8, 9), 10):
        ballot = [choices.count(at) for at in range(10)]
        assert counted_votes(ballot, "distribution") == one_at_a_time(ballot), ballot


def test_the_real_files(real_data, monkeypatch):
    monkeypatch.setattr(fer2013, "read", functools.cache(fer2013.read))  # unpacking is the slow part
    faces = fer2013.read(root=real_data / "fer2013")
    assert (counted(faces), faces.problems) == (faces.official_counts, ())
    assert sum(not image.any() for image in faces.pixels) == 12

    majority = read("ferplus", real_data / "ferplus")
    assert sizes(majority) == {"train": 25_060, "val": 3_199, "test": 3_153}
    assert (counted(majority), majority.problems) == (majority.official_counts, ())
    assert (majority.distributions.argmax(axis=1) == majority.labels).all()
    same = Counter(
        majority.classes[label] == faces.classes[faces.labels[int(id)]]
        for id, label in zip(majority.ids, majority.labels, strict=True)
    )
    assert round(same[True] / len(majority), 3) == 0.676
    plurality = read("ferplus", real_data / "ferplus", rule="plurality")
    assert sizes(plurality) == {"train": 28_389, "val": 3_553, "test": 3_546}
