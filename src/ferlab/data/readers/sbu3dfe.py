"""SBU_3DFE (Geng, 2016): LBP features of BU-3DFE's 2,500 faces, with their ratings as distributions."""

from pathlib import Path

from ferlab.data.manifest import Manifest
from ferlab.data.readers.feature_file import read_features

_COLUMNS = ("happiness", "anger", "sadness", "disgust", "fear", "surprise")
_PEOPLE = 100
_FACES_EACH = 25  # six emotions at four strengths, and neutral


def read(*, root: Path) -> Manifest:
    subjects = [str(row // _FACES_EACH) for row in range(_PEOPLE * _FACES_EACH)]
    return read_features("sbu3dfe", root, file="SBU_3DFE.mat", columns=_COLUMNS, subjects=subjects)
