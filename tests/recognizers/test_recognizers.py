import numpy as np
import pytest
import torch
from PIL import Image
from scipy.optimize import minimize
from torchvision.transforms.v2.functional import ten_crop

from ferlab import UserError
from ferlab.methods.ensemble import STEPS, Ensemble
from ferlab.recognizers import Network
from ferlab.recognizers.fusion import Fusion, in_classes
from ferlab.recognizers.network import normalize_contrast
from ferlab.runs.trainers import solver_trainer


def network(views, crop):
    return Network(
        classes="abc",
        preprocessing={"size": 24, "channels": 1},
        crop=crop,
        gcn=False,
        views=views,
        backbone={"_target_": "ferlab.backbones.MiniXception"},
        embedding_size=8,
        head={"_target_": "ferlab.losses.CosineHead", "s": 20},
    ).eval()


def test_ten_crop_is_torchvisions():
    model, faces = network("ten_crop", crop=20), torch.randint(256, (2, 24, 24, 1), dtype=torch.uint8)
    views = [model(view.permute(0, 2, 3, 1)) for view in ten_crop(faces.permute(0, 3, 1, 2), [20, 20])]
    torch.testing.assert_close(model(faces, tta=True), torch.stack(views).mean(0))
    torch.testing.assert_close(model(faces), views[4])


def test_the_head_stays_in_float32_under_mixed_precision():
    with torch.autocast("cpu", torch.bfloat16):
        outputs = network("flip", crop=24).outputs(torch.zeros(2, 24, 24, 1))
    assert [tensor.dtype for tensor in outputs] == [torch.float32] * 2


def test_contrast_normalisation_by_its_formula_and_on_black():
    image = np.random.default_rng(0).integers(0, 256, (5, 5, 3)).astype(float)
    normalised = normalize_contrast(torch.tensor(np.stack([image, 0 * image])))
    np.testing.assert_allclose(normalised, [(image - image.mean()) / np.sqrt(10 + image.var()), 0 * image])


def test_classes_are_matched_by_name():
    logits = torch.tensor([[0.1, 0.3, 0.6]]).log()
    torch.testing.assert_close(in_classes(logits, "cab", "adc"), torch.tensor([[0.75, 0, 0.25]]))


def test_votes_outweigh_confidence_and_confidence_breaks_ties():
    majority = [[0.4, 0.3, 0.3], [0.4, 0.3, 0.3], [0, 1, 0]]
    tie = [[0.4, 0.3, 0.3], [0.3, 0.4, 0.3], [0, 0.1, 0.9]]
    fusion, probabilities = Fusion(3, 3), torch.tensor([majority, tie])
    assert fusion(probabilities, "vote").argmax(1).tolist() == [0, 2]
    assert fusion(probabilities, "average").argmax(1).tolist() == [1, 2]


def fitted(probabilities, labels):
    torch.manual_seed(0)
    fusion = Fusion(*probabilities.shape[1:])
    batch = (
        torch.tensor(probabilities).float(),
        torch.eye(probabilities.shape[2])[labels],
        torch.ones(probabilities.shape[2]),
    )
    solver_trainer().fit(Ensemble(fusion=fusion, rule="weighted"), iter([batch] * STEPS))
    return fusion.requires_grad_(False), batch[0]


def test_the_weights_are_the_best_on_the_simplex():
    rng = np.random.default_rng(0)
    probabilities = rng.dirichlet(np.full(4, 0.3), (400, 3))
    labels = rng.multinomial(1, np.einsum("m,nmk->nk", [0.6, 0.3, 0.1], probabilities)).argmax(1)
    of_label = probabilities[np.arange(400), :, labels]
    simplex = {"bounds": [(0, 1)] * 3, "constraints": {"type": "eq", "fun": lambda w: w.sum() - 1}}
    best = minimize(lambda w: -np.log(of_label @ w).mean(), np.ones(3) / 3, **simplex).x
    assert fitted(probabilities, labels)[0].weights.tolist() == pytest.approx(best, abs=0.005)


def test_the_learned_combiner_finds_what_no_average_can():
    choices = np.random.default_rng(0).integers(0, 2, (2000, 2))
    labels = choices[:, 0] ^ choices[:, 1]
    fusion, probabilities = fitted(np.eye(2)[choices] * 0.2 + 0.4, labels)
    accuracy = {
        rule: (fusion(probabilities, rule).argmax(1).numpy() == labels).mean() for rule in ("weighted", "learned")
    }
    assert accuracy["weighted"] < 0.8 < 0.95 < accuracy["learned"]


def test_predict_takes_pil_images_and_tells_one_face_from_a_list():
    model, face = network("none", crop=24), np.random.default_rng(0).integers(0, 256, (30, 30, 3), np.uint8)
    assert model.predict([Image.fromarray(face)]) == model.predict([face])
    with pytest.raises(UserError, match="list of faces"):
        model.predict(face)


def test_zoom_is_the_whole_face_and_four_enlarged_corners_with_their_mirrors():
    model, seen = network("zoom", crop=20), []
    model.backbone.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0]))
    faces = torch.randint(256, (2, 20, 20, 1), dtype=torch.uint8)
    logits = model(faces, tta=True)
    images = faces.permute(0, 3, 1, 2).float()
    corners = [images[..., top : top + 18, left : left + 18] for left in (0, 2) for top in (0, 2)]
    views = [images, *(torch.nn.functional.interpolate(corner, 20, mode="bilinear") for corner in corners)]
    views = torch.stack(views + [view.flip(3) for view in views])
    inner = np.s_[..., 1:-1, 1:-1]  # at its edge, a crop lacks the neighbours that a warp has
    torch.testing.assert_close(torch.stack(seen)[inner] * 255, views[inner], atol=1, rtol=0)
    each = [model(view.permute(0, 2, 3, 1) * 255) for view in list(seen)]
    torch.testing.assert_close(logits, torch.stack(each).mean(0))
