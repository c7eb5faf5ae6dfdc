"""s-JAFFE (Geng, 2016): LBP features of JAFFE's 213 photos, with their ratings as distributions."""

from pathlib import Path

from ferlab.data.manifest import Manifest
from ferlab.data.readers.feature_file import read_features

_COLUMNS = ("happiness", "sadness", "surprise", "anger", "disgust", "fear")
# Rows follow JAFFE's serial numbers, which run through one person after another: KM.NE1.1 to NA.FE3.219.
_PHOTOS = {"KM": 22, "KA": 23, "YM": 22, "KR": 20, "NM": 20, "MK": 21, "UY": 21, "KL": 22, "TM": 21, "NA": 21}


def read(*, root: Path) -> Manifest:
    subjects = [subject for subject, count in _PHOTOS.items() for _ in range(count)]
    return read_features("sjaffe", root, file="SJAFFE.mat", columns=_COLUMNS, subjects=subjects)
