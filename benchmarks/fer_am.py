"""FER-AM's 24 local units against a loop over units: python -m benchmarks.fer_am [fer_am_small] [fer_am]

Times the forward and backward pass from the trunk's map to the gated vectors, on a GPU if there is one. Both sides
have the same weights and precision, and must give the same result. Exits non-zero if the target is missed.
"""

import sys
import time

import torch
from torch import nn
from torch.nn import functional as F

from ferlab.backbones.regions import cut_patches
from ferlab.cli.compose import compose_config
from ferlab.devices import has_bfloat16
from ferlab.faces.mean_face import MEAN_FACE
from ferlab.parts import build
from ferlab.runs.hardware import keep_freed_memory

SPEEDUP = 2
DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
CPU_BATCH = {"fer_am": 8}  # the recipe's 128 would take a minute a pass


class PlainUnit(nn.Module):
    def __init__(self, inputs, channels, patch, width, gate_width):
        super().__init__()

        def conv(inputs, outputs, kernel):
            return [nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False), nn.BatchNorm2d(outputs)]

        hidden = gate_width // 2
        self.convs = nn.Sequential(*conv(inputs, channels, 3), nn.ReLU(), *conv(channels, channels, 3), nn.ReLU())
        self.linear = nn.Linear(patch * patch * channels, width)
        self.gate = nn.Sequential(
            *(nn.MaxPool2d(2, ceil_mode=True), *conv(channels, gate_width, 1), nn.ReLU()),
            *(nn.AdaptiveAvgPool2d(1), nn.Flatten()),
            *(nn.Linear(gate_width, hidden), nn.BatchNorm1d(hidden), nn.ReLU()),
            *(nn.Linear(hidden, 1), nn.BatchNorm1d(1), nn.Sigmoid()),
        )

    def forward(self, patches):
        maps = self.convs(patches)
        return self.linear(maps.permute(0, 2, 3, 1).flatten(1)).relu() * self.gate(maps)


class PlainUnits(nn.Module):
    """A module for each unit, with the weights of `batched`. Each indexes its patch for the whole batch at once."""

    def __init__(self, batched, patch):
        super().__init__()
        count, channels, inputs = batched.convs[0].weight.shape[:3]
        sizes = inputs, channels, patch, batched.linear.weight.shape[1], batched.gates.conv.weight.shape[1]
        self.units, self.patch = nn.ModuleList(PlainUnit(*sizes) for _ in range(count)), patch
        for number, unit in enumerate(self.units):
            for own, stacked in zip(unit.parameters(), batched.parameters(), strict=True):
                own.data = stacked.detach().reshape(count, *own.shape)[number].clone()
        self.to(memory_format=torch.channels_last)

    def forward(self, maps, centres):
        patch, side = self.patch, maps.shape[2]
        padded = F.pad(maps, [patch] * 4).permute(0, 2, 3, 1)
        corners = (centres * side - patch / 2).round().long().clamp(-patch, side) + patch
        faces, steps = (torch.arange(count, device=maps.device) for count in (len(maps), patch))
        vectors = []
        for unit, corner in zip(self.units, corners.unbind(1), strict=True):
            columns, rows = (corner[:, :, None] + steps).unbind(1)
            vectors.append(unit(padded[faces[:, None, None], rows[:, :, None], columns[:, None]].permute(0, 3, 1, 2)))
        return torch.stack(vectors, 1)


def batched_units(backbone, maps, centres):
    vectors, gates = backbone.local(cut_patches(maps, centres, backbone.patch))
    return vectors * gates[..., None]


def seconds(module, forward, repeats):
    """Of the quickest pass. A CPU's first one, or a GPU's first few, choose their kernels."""
    times = []
    for _ in range(repeats):
        module.zero_grad()
        start = time.perf_counter()
        with torch.autocast(DEVICE.type, torch.bfloat16, enabled=has_bfloat16(DEVICE)):
            result = forward()
        result.float().square().mean().backward()
        torch.get_device_module(DEVICE).synchronize()
        times.append(time.perf_counter() - start)
    return min(times), result.detach().float()


def race(experiment):
    config, on_gpu = compose_config([f"experiment={experiment}"]), DEVICE.type == "cuda"
    batch = config.batch_size if on_gpu else CPU_BATCH.get(experiment, config.batch_size)
    torch.manual_seed(0)
    backbone = build("backbone", config.backbone | {"units": "local"}, channels=1, image_size=config.image_size)
    plain = PlainUnits(backbone.local, backbone.patch).to(DEVICE)
    with torch.no_grad():
        maps = backbone.to(DEVICE).trunk(torch.randn(batch, 1, config.image_size, config.image_size, device=DEVICE))
    maps = maps.to(torch.bfloat16 if has_bfloat16(DEVICE) else torch.float32, memory_format=torch.channels_last)
    centres = backbone.centres((torch.tensor(MEAN_FACE) + 0.04 * torch.randn(batch, 68, 2)).to(DEVICE))
    maps, repeats = maps.requires_grad_(), 20 if on_gpu else 4
    ours_seconds, ours = seconds(backbone, lambda: batched_units(backbone, maps, centres), repeats)
    plain_seconds, theirs = seconds(plain, lambda: plain(maps, centres), repeats)
    gap = ((ours - theirs).norm() / theirs.norm()).item()
    print(
        f"{experiment}, {batch} faces on {DEVICE.type}: batched {1000 * ours_seconds:,.1f} ms, "
        f"loop {1000 * plain_seconds:,.1f} ms; {plain_seconds / ours_seconds:.1f}x. The results differ by {gap:.1%}."
    )
    return plain_seconds / ours_seconds >= SPEEDUP and gap < 0.05  # bfloat16 has three digits


if __name__ == "__main__":
    keep_freed_memory()
    torch.backends.cudnn.benchmark = True
    met = [race(experiment) for experiment in sys.argv[1:] or ("fer_am_small", "fer_am")]
    sys.exit(0 if all(met) else "A target was missed.")
