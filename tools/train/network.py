"""The network of --demosaic learned. kernels/raw/learned/network.h describes it."""

from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

FEATURES, WIDTH, PAIRS, OUTPUTS = 16, 32, 6, 12
SCALE = 16  # keeps shadows clear of the smallest 16-bit floats
CLEAN_PEDESTAL = 0.02  # the program uses a higher one; see docs/training.md


def initial_weights(device: str) -> list[Tensor]:
    """The first, the paired and the last layers, each as [output][y][x][input]."""
    first = torch.randn(WIDTH, 3, 3, FEATURES, device=device) / (9 * FEATURES) ** 0.5
    paired = torch.randn(2 * PAIRS, WIDTH, 3, 3, WIDTH, device=device) / (9 * WIDTH) ** 0.5
    paired[1::2] *= 0.3
    last = torch.zeros(OUTPUTS, 3, 3, WIDTH, device=device)
    return [weights.requires_grad_() for weights in (first, paired, last)]


def save(weights: list[Tensor], path: Path) -> None:
    values = torch.cat([layer.detach().flatten() for layer in weights])
    path.write_bytes(values.cpu().numpy().astype("<f2").tobytes())


def sites_of(picture: Tensor) -> Tensor:
    """The RGGB mosaic of [picture][colour][y][x], as four planes of half the size."""
    return torch.stack([picture[:, y + x, y::2, x::2] for y in (0, 1) for x in (0, 1)], 1)


def colours_of(sites: Tensor) -> Tensor:
    return torch.stack([sites[:, 0], (sites[:, 1] + sites[:, 2]) / 2, sites[:, 3]], 1)


def pedestal_for(shot: Tensor, read: Tensor) -> Tensor:
    return 0.001 + (3 * read.sqrt() + shot).amax(1, keepdim=True)


def root_of(light: Tensor, pedestal: Tensor) -> Tensor:
    lifted = light + pedestal
    return lifted.abs().sqrt().copysign(lifted)


def light_of(root: Tensor, pedestal: Tensor) -> Tensor:
    return root * root.abs() - pedestal


def features_of(sites: Tensor, pedestal: Tensor, shot: Tensor, read: Tensor) -> Tensor:
    """Of the sites' roots. A colour's variance is shot * light + read."""
    height, width = sites.shape[2:]
    padded = functional.pad(sites, (1, 1, 1, 1), mode="reflect")
    near = [padded[:, :, y : y + height, x : x + width] for y in range(3) for x in range(3)]
    steps = torch.stack(near, 1).sub_(sites[:, None])
    split = sites[:, 1:2] - sites[:, 2:3]
    sizes = torch.linalg.vector_norm(steps.flatten(1, 2), 1, 1, keepdim=True)
    activity = sizes / 32 + split.abs() / 8
    level = colours_of(functional.avg_pool2d(padded, 3, 1))
    gate = activity / (activity + level.abs().sum(1, keepdim=True) / 32 + 1e-12)
    red, green, blue = colours_of(sites).split(1, 1)
    colour = gate * torch.cat([(red - green) / 2, (blue - green) / 2, green / 4], 1)
    light = light_of(level, pedestal).clamp(min=0)
    noise = torch.minimum(((shot * light + read) / (light + pedestal)).sqrt() / 2, 4 * activity)
    features = SCALE * torch.cat([steps[:, 5], steps[:, 7], split, activity, colour, 2 * noise], 1)
    kind = torch.float16 if sites.is_cuda else torch.float32
    return features.to(kind, memory_format=torch.channels_last)


def nearest(sites: Tensor) -> Tensor:
    """What the network corrects: each colour of each site, from the site's own cell."""
    red, green, blue = colours_of(sites).unbind(1)
    return torch.stack([red] * 4 + [green, sites[:, 1], sites[:, 2], green] + [blue] * 4, 1)


def corrections(weights: list[Tensor], features: Tensor) -> Tensor:
    def convolve(planes: Tensor, layer: Tensor) -> Tensor:
        return functional.conv2d(planes, layer.permute(0, 3, 1, 2), padding=1)

    first, paired, last = (layer.to(features.dtype) for layer in weights)
    layers = paired.unbind()
    trunk = convolve(features, first)
    for inner, outer in zip(layers[::2], layers[1::2], strict=True):
        trunk = trunk + convolve(convolve(trunk, inner).relu_(), outer)
    whole = functional.pad(last, (0, 0, 0, 0, 0, 0, 0, 16 - OUTPUTS))  # suits tensor cores
    return convolve(trunk, whole)[:, :OUTPUTS].float() / SCALE
