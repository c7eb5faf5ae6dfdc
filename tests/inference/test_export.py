import json
import re
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import ferlab
from ferlab import UserError
from ferlab.cli import export_command
from ferlab.cli.compose import CONF
from ferlab.data.readers import demo
from ferlab.faces.preprocessing import Preprocessing
from ferlab.inference.export import graph, int8, writing
from ferlab.inference.export.samples import DatasetSamples
from ferlab.inference.exported import Exported, face_inputs, metadata
from ferlab.inference.models import Trained
from tests.faces.builders import needs_landmark_model, noise
from tests.tiny import table, tiny

RESIDUAL = "backbone=residual", "backbone.grid=12", "backbone.stem=8", "backbone.widths=[32,64]"
RESIDUAL += "backbone.depths=[0,1]", "optimizer.lr=0.003", "length=60steps", "augment=none"  # tells faces apart
FER_AM = "experiment=fer_am_small", "image_size=48", "length=1steps", "augment=none", "backbone.width=16"
FACES = demo.read(subjects=14, images_per_subject=7)


def export(checkpoint, *more):
    export_command.main([f"checkpoint={checkpoint}", "output=model.onnx", *more])


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    filters = "preprocess.equalize=true", "preprocess.median=3", "preprocess.gcn=true"
    return ferlab.train(*tiny(*RESIDUAL, *filters, "loss=kl", f"output_dir={tmp_path_factory.mktemp('run')}"))


def assert_agrees(result):
    """Test crops through `predict`, with the checkpoint and with its export, against predictions.csv."""
    export(result.folder / "best.ckpt")
    rows = table(result).query("split == 'test'")
    assert rows[list(FACES.classes)].std().max() > 0.002  # or any input would pass
    crops = FACES.pixels[[FACES.ids.tolist().index(id) for id in rows["id"]]]
    for model in (result.folder / "best.ckpt", "model.onnx"):
        faces = ferlab.predict(crops, model)
        assert [face.emotion for face in faces] == rows["prediction"].tolist()
        for name in FACES.classes:
            assert np.allclose([face.probabilities[name] for face in faces], rows[name], atol=1e-5)


def test_a_network_agrees_and_runs_on_onnxruntime_alone(network, capsys):
    assert_agrees(network)
    assert "14 validation faces of demo (drawn, not real)" in capsys.readouterr().out
    assert str(CONF.parent).encode() not in Path("model.onnx").read_bytes()
    Image.fromarray(FACES.pixels[0, ..., 0]).resize((72, 60)).convert("RGB").save("face.png")
    page, names = (CONF.parent / "docs/export.md").read_text(encoding="utf-8"), {}
    exec(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[0], names)
    expected = ferlab.predict("face.png", network.folder / "best.ckpt")[0].probabilities
    assert dict(zip(names["emotions"], names["probabilities"][0], strict=True)) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("method", ["edl_lrl", "svm"])
def test_methods_on_features_agree(train, network, method):
    features = [f"checkpoints=[{network.folder}]"] if method == "edl_lrl" else []  # else LBP
    assert_agrees(train(f"experiment={method}", *features))


@needs_landmark_model
def test_an_ensemble_of_fer_am_and_other_sizes_agrees(train, network):
    train(*FER_AM, "landmarks=dlib", folder="regions")
    assert_agrees(train("experiment=fusion", f"checkpoints=[{network.folder},regions]", "landmarks=dlib"))
    names = [each.name for each in onnx.load("model.onnx").graph.input]
    assert names == ["faces_48_grey", "faces_24_grey", "landmarks"]


@needs_landmark_model
def test_an_aligned_model_agrees(train):
    for row, (face, label) in enumerate(zip(FACES.pixels, FACES.labels, strict=True)):
        (folder := Path("own", FACES.classes[label])).mkdir(parents=True, exist_ok=True)
        Image.fromarray(face[..., 0]).save(folder / f"{row}.png")
    own = "dataset=folder", "dataset.root=own", "dataset.cropped=true"
    result = train("experiment=svm", *own, "preprocess.align=true")
    export("run/best.ckpt")
    rows = table(result)
    faces = ferlab.predict([next(Path("own").glob(f"*/{Path(id).name}.png")) for id in rows["id"]], "model.onnx")
    assert rows["anger"].std() > 0.002
    assert np.allclose([face.probabilities["anger"] for face in faces], rows["anger"], atol=1e-5)


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("filters", [{}, {"equalize": True, "median": 5}])
def test_the_graph_prepares_faces_as_opencv_does(channels, filters):
    prepare, kind = Preprocessing(size=12, channels=channels, **filters), f"uint8[batch, 12, 12, {channels}]"
    text = f'<ir_version: 10, opset_import: ["" : 20]> same ({kind} x) => ({kind} y) {{ y = Identity(x) }}'
    model = graph.with_preprocessing(onnx.parser.parse_model(text), [prepare])
    onnx.helper.set_model_props(model, metadata([], face_inputs([prepare]), synthetic=False))
    file = Exported(model.SerializeToString(), "model")
    sides = st.integers(1, 12) | st.sampled_from([24, 48])  # at other ratios a tie may round the other way

    @settings(derandomize=True, deadline=None, max_examples=60)
    @given(sides, sides, st.sampled_from([1, 3]))
    def check(height, width, given_channels):
        crops = noise(3, height, width, given_channels)
        crops[0] = 77
        assert np.array_equal(file.probabilities(crops), list(map(prepare, crops)))

    check()
    odd = noise(2, 77, 83, 3)
    assert np.mean(file.probabilities(odd) != list(map(prepare, odd))) < 0.01


def test_int8_is_measured_and_never_sees_test_rows(network, capsys):
    export(network.folder / "best.ckpt", "int8=true")
    printed, nodes = capsys.readouterr().out, onnx.load("model.onnx").graph.node
    val = FACES.splits == "val"
    answers = [face.emotion for face in ferlab.predict(FACES.pixels[val], "model.onnx")]
    accuracy = np.mean(answers == np.array(FACES.classes)[FACES.labels[val]])
    assert f"{accuracy:.2%}, against {network.metrics['val/accuracy']:.2%} in float32" in printed
    assert {"QuantizeLinear", "BatchNormalization"} & {node.op_type for node in nodes} == {"QuantizeLinear"}
    samples = DatasetSamples(Trained(network.folder / "best.ckpt"), FACES, None).for_int8()
    for sample, split in zip(samples, ("train", "val"), strict=True):
        expected = map(Preprocessing(size=24, channels=1), FACES.pixels[FACES.splits == split])
        assert {face.tobytes() for face in sample.inputs[0]} == {face.tobytes() for face in expected}


def test_int8_of_a_refit_is_measured_on_training_rows_and_says_so(network):
    model, rows = Trained(network.folder / "best.ckpt"), FACES.take(np.flatnonzero(FACES.splits != "val"))
    _, measured = DatasetSamples(model, rows, None).for_int8()
    assert str(measured).startswith(f"{np.sum(FACES.splits == 'train')} training faces")


@pytest.mark.parametrize("least_scale", [0.5, -0.5])
def test_moving_the_pool_keeps_the_function(least_scale):
    from onnx.reference import ReferenceEvaluator

    model = onnx.parser.parse_model(f"""
        <ir_version: 10, opset_import: ["" : 20]> stage (float[1, 2, 4, 4] x) => (float[1, 2, 2, 2] y)
        <float[2] scale = {{2, {least_scale}}}, float[2] shift = {{0.1, 0.9}}>
        {{
            pooled = MaxPool <kernel_shape = [2, 2], strides = [2, 2]> (x)
            normal = BatchNormalization (pooled, scale, shift, shift, shift)
            y = Relu (normal)
        }}""")
    moved, maps = int8._pooling_last(model), {"x": torch.randn(1, 2, 4, 4, generator=torch.Generator()).numpy()}
    assert (moved.graph.node[-1].op_type == "MaxPool") == (least_scale > 0)
    assert np.allclose(*(ReferenceEvaluator(each).run(None, maps)[0] for each in (model, moved)))


def test_a_wrong_graph_leaves_the_earlier_file(network, monkeypatch):
    def forgetful(traced, preprocessings):
        return graph.with_preprocessing(traced, list(face_inputs(preprocessings).values()))  # without the filters

    monkeypatch.setattr(writing, "with_preprocessing", forgetful)
    Path("model.onnx").write_text("earlier")
    with pytest.raises(UserError, match="differs from the checkpoint"):
        export(network.folder / "best.ckpt")
    assert [path.read_text() for path in Path().iterdir()] == ["earlier"]


def test_without_its_data_an_export_needs_faces(network, capsys):
    shutil.copytree(network.folder, "run")
    config = Path("run/config.yaml")
    config.write_text(json.dumps({"dataset": {"_target_": "ferlab.data.readers.fer2013.read", "root": "gone"}}))
    with pytest.raises(UserError, match=r"(?s)not at hand.*faces=FOLDER"):
        export("run/best.ckpt")
    Image.fromarray(FACES.pixels[0, ..., 0]).save("face.png")
    with pytest.raises(UserError, match="int8 needs labelled data"):
        export("run/best.ckpt", "faces=face.png", "int8=true")
    export("run/best.ckpt", "faces=face.png")
    assert "Checked on 1 face from face.png" in capsys.readouterr().out


def test_a_checkpoint_of_a_feature_file_is_refused(train, real_data):
    train("experiment=edl_lrl_fixed", "dataset=sjaffe", "fold=0")
    checkpoint = next(Path("run").rglob("best.ckpt"))
    for use in (export, lambda path: ferlab.predict(FACES.pixels[0], path)):
        with pytest.raises(UserError, match="cannot read images"):
            use(checkpoint)
