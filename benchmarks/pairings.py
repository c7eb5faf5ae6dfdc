"""Every pair of recipe or method, backbone, loss, optimizer and data set: python -m benchmarks.pairings

Each must train for two steps, into finite predictions and a checkpoint that opens, or else be refused with a reason
before anything is written. One run covers up to ten pairs. The data is generated in each set's layout, the networks
are narrowed, and a small timm model stands in for VGG16. Exits non-zero on any fault.
"""

import argparse
import os
import re
import shutil
import sys
import tempfile
import traceback
from collections import Counter
from contextlib import chdir
from itertools import combinations, product
from pathlib import Path

import numpy as np
from scipy.io import savemat

import ferlab
from ferlab import console
from ferlab.cli.compose import CONF, compose_config
from ferlab.runs.run import Job
from tests.data import layouts
from tests.tiny import noise, table

QUICK = ["length=2steps", "batch_size=8", "image_size=32", "logger=none", "tta=flip"]
DATA = {
    "dataset=ckplus": ["fold=0"],
    "dataset=jaffe": ["fold=0", "dataset.labels=rated"],
    "dataset=folder": ["dataset.cropped=true"],
    "dataset=table": ["dataset.cropped=true"],
    "dataset=fedro": ["dataset.cropped=true", "train_on=[rafdb]"],
    "dataset=demo": ["dataset.subjects=5", "dataset.images_per_subject=7"],
}
WIDTHS = ("width", "dense", "stem", "local_channels", "global_channels", "global_width", "gate_width")


def choices(*groups):
    return [f"{group}={path.stem}" for group in groups for path in sorted((CONF / group).glob("*.yaml"))]


def write_data(root):
    image, rng = noise(0), np.random.default_rng(0)
    layouts.fer2013_csv(root / "fer2013", per_split=(14, 7, 7), image=image)
    usages = [layouts.USAGES[part] for part in (0, 0, 1, 2) for _ in range(7)]
    ballots = [",".join(map(str, np.roll([8, 2, 0, 0, 0, 0, 0, 0], row))) for row in range(len(usages))]
    header = f"Usage,Image name,{','.join(layouts.FERPLUS)},unknown,NF\n"
    lines = [f"{usage},fer{row:07d}.png,{ballots[row]},0,0\n" for row, usage in enumerate(usages)]
    layouts.write(root / "ferplus/fer2013new.csv", header + "".join(lines))
    layouts.rafdb(root / "rafdb", image=image)
    layouts.ck48(root / "ckplus", subjects=3, image=image)
    layouts.affectnet_newer(root / "affectnet", image=image)
    layouts.fedro(root / "fedro", image=image)
    layouts.jaffe(root / "jaffe", subjects=("KM", "NA", "YM", "KA"), image=image)
    own = layouts.class_folders(root / "folder", {"sad": "sadness", "angry": "anger"}, per_class=9, image=image)
    for stem in own:
        layouts.save(root / f"table/{stem}.png", image(stem))
    layouts.write(root / "table/labels.csv", "path,label\n" + "".join(f"{stem}.png,{own[stem]}\n" for stem in own))
    for file in ("sjaffe/SJAFFE.mat", "sbu3dfe/SBU_3DFE.mat"):
        (root / file).parent.mkdir()
        savemat(root / file, {"features": rng.random((40, 5)), "labels": rng.dirichlet(np.ones(6), 40)})


def narrowed(spec):
    spec = spec | {name: 8 for name in WIDTHS if name in spec}
    if "widths" in spec:
        spec["widths"] = [8] * len(spec["widths"])
    if "name" in spec:
        spec |= {"name": "test_resnet", "pretrained": False} | (
            {"layer": "layer1", "side": 56} if "layer" in spec else {}
        )
    return spec | ({"trunk": narrowed(spec["trunk"])} if "trunk" in spec else {})


def config_of(chosen):
    groups = dict(choice.split("=") for choice in chosen)
    data = f"dataset={groups.get('dataset', 'ferplus' if 'experiment=bundled' in chosen else 'demo')}"
    unnamed = groups.get("backbone", groups.get("experiment")) in ("timm", "pretrained", "finetune")
    config = compose_config([*chosen, *QUICK, *DATA.get(data, []), *["backbone.name=any"] * unnamed])
    changes = {
        "method": config.method | ({"generations": 2} if "generations" in config.method else {}),
        "backbone": narrowed(config.backbone),
        "members": {name: narrowed(spec) for name, spec in config.members.items()},
        "landmarks": "template",  # dlib would only be slow on these images of noise
    }
    return config.model_copy(update=changes)


def refusal(chosen):
    """The reason, or None once it has trained."""
    try:
        job = Job(config_of(chosen))
    except ferlab.UserError as error:
        return str(error)
    try:
        result = job.run(["ferlab", "train", *chosen], Path("run"))
        assert np.isfinite(table(result)[list(ferlab.load("run/best.ckpt").classes)]).all(axis=None)
    finally:
        shutil.rmtree("run", ignore_errors=True)
    return None


def cover(axes, attempt=refusal):
    """Each pair's refusal or None. A pair is tried among other untried choices, and alone if that is refused."""
    verdicts = {}

    def gain(choice, chosen):
        pairs = [frozenset((choice, other)) for other in chosen]
        return -1 if any(map(verdicts.get, pairs)) else sum(pair not in verdicts for pair in pairs)

    for first, second in combinations(axes, 2):
        for pair in product(first, second):
            if frozenset(pair) in verdicts:
                continue
            chosen = list(pair)
            for axis in (axis for axis in axes if axis not in (first, second)):
                best = max(axis, key=lambda choice: gain(choice, chosen))
                chosen += [best] * (gain(best, chosen) > 0)
            if (reason := attempt(chosen)) and len(chosen) > 2:
                chosen, reason = pair, attempt(pair)
            verdicts |= dict.fromkeys(map(frozenset, combinations(chosen, 2)), reason)
    return verdicts


def main():
    argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter).parse_args()
    axes = [choices("experiment", "method"), *map(choices, ("dataset", "loss", "optimizer", "backbone"))]
    counts = Counter()

    def attempt(chosen):
        try:
            reason = refusal(chosen)
        except Exception:
            counts["faults"] += 1
            print(f"FAULT: {' '.join(chosen)}\n{traceback.format_exc(-3)}", flush=True)
            return "A fault."
        counts["runs"] += reason is None
        return reason

    console.err.quiet = True
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        os.environ.update(FERLAB_DATA=f"{scratch}/data", FERLAB_CACHE=f"{scratch}/cache")
        write_data(Path("data"))
        verdicts = cover(axes, attempt)
    reasons = Counter(re.sub(r"\d+", "N", reason) for reason in verdicts.values() if reason)
    print(*(f"{count:5}  {reason}" for reason, count in reasons.most_common()), sep="\n")
    trained = len(verdicts) - reasons.total()
    print(f"{len(verdicts):,} pairs: {trained:,} trained, in {counts['runs']} runs; {reasons.total():,} refused.")
    sys.exit(f"{counts['faults']} faults." if counts["faults"] else 0)


if __name__ == "__main__":
    main()
