"""The unit of our recipes' budgets: one epoch of the best published FER2013 recipe, timed on this machine.

That is 225 float32 NCHW steps of a CIFAR-style ResNet-18 on 640 grey crops of 40 px, extrapolated from a few.
"""

import statistics
import time

import torch
import torchvision
from torch import nn

STEPS_PER_EPOCH, CROPS, SIDE = 225, 640, 40


def seconds():
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    network = torchvision.models.resnet18(num_classes=7)
    network.conv1, network.maxpool = nn.Conv2d(1, 64, 3, padding=1, bias=False), nn.Identity()
    optimizer = torch.optim.SGD(network.to(device).parameters(), 0.1, momentum=0.9)
    crops, labels = torch.rand(CROPS, 1, SIDE, SIDE, device=device), torch.randint(7, (CROPS,), device=device)
    times = []
    for _ in range(20 if device.type == "cuda" else 4):
        start = time.perf_counter()
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(network(crops), labels)
        loss.backward()
        optimizer.step()
        loss.item()  # waits for a GPU
        times.append(time.perf_counter() - start)
    return STEPS_PER_EPOCH * statistics.median(times[1:])


if __name__ == "__main__":
    print(f"A peer epoch takes {seconds():,.1f} s here.")
