import pytest
import timm
import torch
from safetensors.torch import save_file

import ferlab
from ferlab import UserError
from ferlab.backbones import Timm

NAME = "test_resnet"


def backbone(name=NAME, weights=None):
    return Timm(name=name, pretrained=False, weights=weights, image_size=32)


@pytest.mark.parametrize(("file", "save"), [("w.pt", torch.save), ("w.safetensors", save_file)])
def test_starts_from_the_users_file_whatever_its_classifier(tmp_path, file, save):
    source = timm.create_model(NAME, num_classes=11).eval()
    save(source.state_dict(), tmp_path / file)
    loaded = backbone(weights=tmp_path / file).eval()
    loaded.load_start_weights()
    grey = torch.rand(2, 1, 32, 32)
    normalised = (grey.expand(-1, 3, -1, -1) - 0.5) / 0.5
    torch.testing.assert_close(loaded(grey), source.forward_head(source.forward_features(normalised), pre_logits=True))


def test_weights_of_another_network_are_refused(tmp_path):
    torch.save(timm.create_model("test_convnext").state_dict(), tmp_path / "w.pt")
    with pytest.raises(UserError, match="does not fit test_resnet"):
        backbone(weights=tmp_path / "w.pt").load_start_weights()


def test_a_pickled_model_is_refused(tmp_path):
    torch.save(torch.nn.Linear(2, 2), tmp_path / "w.pt")
    with pytest.raises(UserError, match="not a file of plain tensors"):
        backbone(weights=tmp_path / "w.pt").load_start_weights()


@pytest.mark.parametrize(
    ("name", "message"),
    [("resnet81", "Did you mean"), ("hf-hub:timm/resnet18", "not a timm model"), ("resnet18.nope", "resnet18.a1_in1k")],
)
def test_bad_names(name, message):
    with pytest.raises(UserError, match=message):
        backbone(name)


def test_a_transformer_adapts_to_the_image_size():
    assert backbone("test_vit")(torch.rand(2, 3, 32, 32)).ndim == 2


def test_the_checkpoint_outlives_the_weights_file(train, tmp_path):
    torch.save(timm.create_model(NAME).state_dict(), tmp_path / "w.pt")
    result = train("backbone=timm", f"backbone.name={NAME}", "backbone.weights=w.pt")
    (tmp_path / "w.pt").unlink()
    assert len(ferlab.load(result.folder / "best.ckpt").classes) == 7
