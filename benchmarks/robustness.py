"""A model card's figures on FER+: python -m benchmarks.robustness [--model FILE] [--split val] [dataset.rule=...]

Accuracy by class and calibration, then accuracy on the same faces framed loosely, tightly, off centre and tilted.
FER+ holds nothing beyond its 48 pixels, so the edge is repeated where a real photo would show hair and background.
The last table puts each face in a small photo, which `predict` must search and turn upright.
"""

import argparse
from itertools import pairwise

import cv2
import numpy as np

from ferlab.cli.compose import compose_config
from ferlab.data.cache import open_manifest
from ferlab.evaluation.metrics import calibration_scores, label_scores
from ferlab.inference.predictor import Predictor

FRAMINGS = {  # the crop's side over the face's, degrees, and shift as a share of the face's side
    "as it is": (1, 0, 0),
    "10% tighter": (0.9, 0, 0),
    **{f"{more}% looser": (1 + more / 100, 0, 0) for more in (15, 30, 50)},
    "10% off centre": (1, 0, 0.1),
    **{f"tilted {degrees}°": (1, degrees, 0) for degrees in (10, 20, 30, 45)},
    "30% looser, tilted 20°": (1.3, 20, 0),
}
CONFIDENCES = (0, 0.5, 0.7, 0.9, 1)
PHOTO_TILTS = (0, 30, 60)
FACE = 96  # pixels. Enlarged first, so that the warp blurs it little


def reframed(faces, looseness, degrees, shift):
    """Faces lean left and right by turns, and are shifted in all directions."""
    side, views = round(FACE * looseness), []
    for number, face in enumerate(faces):
        warp = cv2.getRotationMatrix2D(((FACE - 1) / 2,) * 2, degrees * (-1) ** number, 1)
        warp[:, 2] += (side - FACE) / 2 + shift * FACE * np.array([np.cos(number), np.sin(number)])
        large = cv2.resize(face, (FACE, FACE), interpolation=cv2.INTER_CUBIC)
        views.append(cv2.warpAffine(large, warp, (side, side), borderMode=cv2.BORDER_REPLICATE))
    return views


def emotions(predictor, crops):
    return np.array([face.emotion for face in predictor.predict(crops)])


def by_class(predictor, rows):
    probabilities = np.array(
        [[face.probabilities[name] for name in rows.classes] for face in predictor.predict(rows.pixels)]
    )
    scores = label_scores(probabilities, rows.labels) | calibration_scores(probabilities, rows.labels)
    print(", ".join(f"{name} {value:.4f}" for name, value in scores.items()))
    confidence, said = probabilities.max(1), probabilities.argmax(1)
    votes = rows.distributions[np.arange(len(said)), said]
    print("\n| Probability given | Faces | Its mean | Raters who agree | The majority agrees |\n|---|---|---|---|---|")
    for low, high in pairwise(CONFIDENCES):
        inside = (low < confidence) & (confidence <= high)
        means = " | ".join(f"{each[inside].mean():.1%}" for each in (confidence, votes, said == rows.labels))
        print(f"| {low:.0%} to {high:.0%} | {inside.sum():,} | {means} |")
    print("\n| Emotion | Faces | Recall | Precision |\n|---|---|---|---|")
    for number, name in enumerate(rows.classes):
        true, chosen = rows.labels == number, said == number
        precision = f"{true[chosen].mean():.1%}" if chosen.any() else "never predicted"
        print(f"| {name} | {true.sum():,} | {chosen[true].mean():.1%} | {precision} |")


def in_photos(model, faces, labels, right_as_crops):
    predictor = Predictor(model, cropped=False, min_face=round(0.8 * FACE))
    print(f"\n| Tilt in a photo | Found, of {len(faces):,} | Accuracy on those | The same faces as crops |")
    print("|---|---|---|---|")
    for degrees in PHOTO_TILTS:
        largest = {int(face.source): face.emotion for face in predictor.predict(reframed(faces, 1.6, degrees, 0))[::-1]}
        found = list(largest)
        accuracy = np.mean(labels[found] == list(largest.values()))
        print(f"| {degrees}° | {len(found) / len(faces):.1%} | {accuracy:.1%} | {right_as_crops[found].mean():.1%} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", help="a .ckpt or .onnx; by default the bundled model")
    parser.add_argument("--split", choices=["val", "test"], default="test")
    parser.add_argument("--photos", type=int, default=500, help="how many faces to put in photos")
    parser.add_argument("overrides", nargs="*", metavar="key=value")
    options = parser.parse_args()
    manifest = open_manifest(compose_config(["dataset=ferplus", *options.overrides]).dataset)
    rows = manifest.take(np.flatnonzero(manifest.splits == options.split))
    labels, predictor = np.array(rows.classes)[rows.labels], Predictor(options.model, cropped=True)
    print(f"{predictor.path.name} on {len(rows):,} {options.split} faces of {rows.name}, rule {rows.facts['rule']}")
    by_class(predictor, rows)
    right = emotions(predictor, rows.pixels) == labels
    print("\n| Crop | Accuracy |\n|---|---|")
    for name, framing in FRAMINGS.items():
        hits = right if framing == (1, 0, 0) else emotions(predictor, reframed(rows.pixels, *framing)) == labels
        print(f"| {name} | {hits.mean():.1%} |")
    in_photos(options.model, rows.pixels[: options.photos], labels, right)


if __name__ == "__main__":
    main()
