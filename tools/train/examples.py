"""Makes training examples from patches of photographs, as sensors would have recorded them."""

import math
from typing import NamedTuple

import network
import torch
from torch import Tensor
from torch.nn import functional

SIDE = 96  # of an example, in pixels


class Examples(NamedTuple):
    features: Tensor
    nearest: Tensor  # roots
    pedestal: Tensor
    truth: Tensor  # in the layout of `nearest`
    toe: Tensor  # errors are judged on the curve (|value| + toe) ** power
    power: Tensor


class Dice:
    """Draws one value for each example, or one for each of its colours."""

    def __init__(self, count: int, device: torch.device) -> None:
        self.count, self.device = count, device

    def between(self, low: float, high: float, colours: int = 1) -> Tensor:
        return torch.empty(self.count, colours, 1, 1, device=self.device).uniform_(low, high)

    def ratio(self, low: float, high: float, colours: int = 1) -> Tensor:
        return self.between(math.log(low), math.log(high), colours).exp()

    def chance(self, share: float) -> Tensor:
        return self.between(0, 1) < share

    def sometimes(self, share: float, value: Tensor | float, otherwise: Tensor | float) -> Tensor:
        return torch.where(self.chance(share), value, otherwise)


def crops(patches: Tensor, dice: Dice) -> Tensor:
    """Crops in all eight orientations, some with their colours exchanged."""
    side = patches.shape[1]
    along = torch.arange(SIDE, device=dice.device)

    def places() -> Tensor:
        start = dice.between(0, side - SIDE + 0.999).long()
        return start + torch.where(dice.chance(0.5), along, SIDE - 1 - along)

    y, x, turned = places().transpose(2, 3), places(), dice.chance(0.5)
    colours = torch.arange(3, device=dice.device).view(1, 3, 1, 1)
    colours = torch.where(dice.chance(0.5), colours, 2 - colours)
    colours = (colours + dice.sometimes(0.25, dice.between(1, 2.999), 0.0).long()) % 3
    patch = dice.between(0, len(patches) - 0.01).long()
    pixel = patch * side * side + torch.where(turned, x * side + y, y * side + x)
    return patches.flatten()[3 * pixel + colours] / 255


def vary(picture: Tensor, dice: Dice, faint_share: float) -> Tensor:
    """Changes saturation, tint and contrast. Some examples become flat, dark or black."""
    grey = picture.mean(1, keepdim=True)
    picture = torch.lerp(grey, picture, dice.sometimes(0.5, dice.ratio(0.4, 2), 1.0))
    contrast = dice.sometimes(faint_share, dice.between(-0.25, 1).clamp(min=0) ** 2, 1.0)
    picture = torch.lerp(picture.mean((2, 3), keepdim=True), picture, contrast)
    tint = dice.sometimes(0.4, dice.ratio(0.75, 1.25, 3), 1.0)
    tint = dice.sometimes(0.06, dice.between(0.05, 1.3, 3), tint)
    dimming = dice.sometimes(faint_share / 3, dice.between(-0.2, 0.6).clamp(min=0), 1.0)
    return (picture * (tint * dimming)).clamp(0, 1)


def light_of(picture: Tensor, dice: Dice) -> Tensor:
    """Linear light. Some examples are overexposed, or have the colour fringes of a lens."""
    light = torch.where(picture < 0.04045, picture / 12.92, ((picture + 0.055) / 1.055) ** 2.4)
    for axis in (2, 3):
        shift = dice.sometimes(0.05, dice.between(0, 0.8, 3), 0.0)
        light = torch.lerp(light, light.roll(1, axis), shift)
    return light * dice.sometimes(0.1, dice.ratio(1, 5), 1.0)


def record(light: Tensor, electrons: Tensor, dice: Dice) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The balanced samples, the truth, and the two terms of the samples' variance."""
    gains = dice.ratio(1.1, 2.9, 3)
    gains[:, 1] = 1
    gains = dice.sometimes(0.08, 1.0, gains)
    shot = gains / electrons
    deviation = shot * dice.sometimes(0.1, dice.ratio(5, 30), dice.ratio(1, 6))

    def at_sites(colours: Tensor) -> Tensor:
        return torch.cat([colours[:, :2], colours[:, 1:]], 1)

    sites = torch.poisson(network.sites_of(light) / at_sites(shot)) * at_sites(shot)
    sites += torch.randn_like(sites) * at_sites(deviation)
    # A network that never met light below zero would lift and tint black.
    offset = deviation * dice.sometimes(0.4, dice.between(-1, 0.5, 3), 0.0)
    clip = dice.sometimes(0.5, gains, 1.0)
    sites = torch.minimum(sites + at_sites(offset), at_sites(clip))
    return sites, torch.minimum(light + offset, clip), shot, deviation**2


def finish(
    sites: Tensor, truth: Tensor, pedestal: Tensor, noise: tuple[Tensor, Tensor], linear: Tensor
) -> Examples:
    roots = network.root_of(sites, pedestal)
    return Examples(
        network.features_of(roots, pedestal, *noise),
        network.nearest(roots),
        pedestal,
        functional.pixel_unshuffle(truth, 2),
        torch.where(linear, 0.004, 1.0),
        torch.where(linear, 0.45, 1.0),
    )


def for_demosaic(patches: Tensor, count: int) -> Examples:
    """Pictures as they are, and linear light with little noise. The network is told of none."""
    dice = Dice(count, patches.device)
    picture = vary(crops(patches, dice), dice, 0.06)
    electrons = dice.sometimes(0.2, dice.ratio(200, 4000), dice.ratio(4000, 400000))
    sites, truth, _, _ = record(light_of(picture, dice), electrons, dice)
    linear = dice.chance(0.2)
    sites = torch.where(linear, sites, network.sites_of(picture))
    none = torch.zeros_like(electrons)
    truth = torch.where(linear, truth, picture)
    return finish(sites, truth, none + network.CLEAN_PEDESTAL, (none, none), linear)


def for_denoise(patches: Tensor, count: int) -> Examples:
    """Linear light with any noise, of which the network is told about as well as it is measured."""
    dice = Dice(count, patches.device)
    light = light_of(vary(crops(patches, dice), dice, 0.2), dice)
    electrons = dice.sometimes(0.15, dice.ratio(20, 400000), dice.ratio(250, 40000))
    sites, truth, shot, read = record(light, electrons, dice)
    error = dice.ratio(0.85, 1.25)
    noise = shot * error, read * error * dice.ratio(0.7, 1.4)
    pedestal = network.pedestal_for(*noise) * dice.ratio(0.6, 1.3)
    return finish(sites, truth, pedestal, noise, dice.chance(1))
