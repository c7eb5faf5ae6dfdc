import unicodedata

import pytest

from ferlab.emotions import EMOTIONS, class_name, misspelt_emotion, ordered


@pytest.mark.parametrize(
    ("label", "name"),
    [
        (" HAPPY\u00a0", "happiness"),
        ("ｓａｄ", "sadness"),
        ("neural", "neutral"),
        ("Angry", "anger"),
        ("Sadly  angry", "sadly_angry"),
        ("sadly-angry", "sadly_angry"),
        ("-1", "-1"),
        (unicodedata.normalize("NFD", "Überrascht"), "überrascht"),
    ],
)
def test_a_label_has_one_name(label, name):
    assert class_name(label) == class_name(name) == name


def test_emotions_come_first_in_their_own_order():
    assert ordered(["zeal", "anger", "bored", "neutral", "anger"]) == ("neutral", "anger", "bored", "zeal")
    assert ordered(reversed(EMOTIONS)) == EMOTIONS


def test_slips_are_told_from_other_classes():
    slips = {"hapy": "happiness", "nuetral": "neutral", "digust": "disgust", "**sad**": "sadness"}
    assert {slip: misspelt_emotion(slip) for slip in slips} == slips
    others = [*EMOTIONS, "content", "unhappy", "mad", "bored", "sadly_surprised", "happily_surprised", "3"]
    assert [name for name in others if misspelt_emotion(name)] == []
