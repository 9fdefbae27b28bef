"""Trains the two networks of --demosaic learned on a folder of sRGB pictures.

    python tools/train/train.py PICTURES data/networks

It needs PyTorch, NumPy and Pillow, and in practice a GPU. See docs/training.md.
"""

import argparse
import functools
import time
from collections.abc import Callable
from pathlib import Path

import network
import numpy as np
import torch
from patches import cut, pictures_in
from torch import Tensor
from torch.nn import functional

import examples

ROUND = 8  # steps whose examples are made together, and which form one CUDA graph
MARGIN = 4  # cells along an example's edges that see the padding, and do not count


def loss_of(weights: list[Tensor], batch: examples.Examples, keeps_samples: bool) -> Tensor:
    """The sum of the examples' RMS errors as displayed, and of their errors in mean light."""
    inside = (..., slice(MARGIN, -MARGIN), slice(MARGIN, -MARGIN))
    roots = batch.nearest[inside] + network.corrections(weights, batch.features)[inside]
    result = network.light_of(roots, batch.pedestal)
    truth = batch.truth[inside]
    if keeps_samples:
        plane = torch.arange(network.OUTPUTS, device=truth.device).view(1, -1, 1, 1)
        result = torch.where(plane // 4 == plane % 2 + plane // 2 % 2, truth, result)

    def shown(level: Tensor) -> Tensor:
        return level.sign() * ((level.abs() + batch.toe) ** batch.power - batch.toe**batch.power)

    error = shown(result) - shown(truth)
    drift = shown(result.mean((2, 3), keepdim=True)) - shown(truth.mean((2, 3), keepdim=True))
    squares = error.square().mean((1, 2, 3)) + 8 * drift.square().mean((1, 2, 3))
    return (squares + 1e-6).sqrt().sum()


def orthogonal(matrices: Tensor) -> Tensor:
    """Brings all singular values near 1, by the Newton-Schulz iteration of the Muon optimiser."""
    x = functional.normalize(matrices, dim=(1, 2))
    x = x.bfloat16() if x.is_cuda else x
    for _ in range(5):
        gram = x @ x.mT
        factor = torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        x = torch.baddbmm(x, factor, x, beta=3.4445)
    return x


class Trainer:
    """One network. Muon (Jordan and others, 2024) moves the paired layers, and Adam the others."""

    def __init__(self, name: str, patches: Tensor, batch: int, rate: float = 0.006) -> None:
        self.name, self.batch, self.rate = name, batch, rate
        make = examples.for_demosaic if name == "demosaic" else examples.for_denoise
        self.make = functools.partial(make, patches, ROUND * batch)
        self.examples = self.make()
        self.rounds_a_turn = 1 if name == "demosaic" else 2  # denoising takes longer to learn
        self.weights = network.initial_weights(patches.device)
        self.momentum = torch.zeros_like(self.weights[1])
        self.pace, self.adam_rate, self.loss = (patches.new_zeros(()).float() for _ in range(3))
        gpu = patches.is_cuda
        self.adam = torch.optim.Adam(
            self.weights[::2], self.adam_rate, (0.9, 0.99), fused=gpu, capturable=gpu
        )
        self.stream = torch.cuda.Stream() if gpu else None
        self.run_steps = self.captured() if gpu else self.steps

    def step(self, batch: examples.Examples) -> None:
        loss = loss_of(self.weights, batch, self.name == "demosaic")
        gradients = torch.autograd.grad(256 * loss, self.weights)  # scaled for 16-bit floats
        with torch.no_grad():
            for weights, gradient in zip(self.weights, gradients, strict=True):
                finite = gradient.nan_to_num(0, 0, 0).contiguous()
                weights.grad = finite / (finite.norm() + 1e-12)
            self.adam.step()
            paired = self.weights[1]
            self.momentum.lerp_(paired.grad, 0.05)
            update = orthogonal(paired.grad.lerp(self.momentum, 0.95).flatten(2))
            paired -= self.pace * self.rate * (update.view_as(paired) + 0.04 * paired)
            self.loss.lerp_(loss / self.batch, 0.002)

    def steps(self) -> None:
        for parts in zip(*(part.split(self.batch) for part in self.examples), strict=True):
            self.step(examples.Examples(*parts))

    def captured(self) -> Callable[[], object]:
        torch.cuda.synchronize()
        with torch.cuda.stream(self.stream):
            self.steps()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=self.stream):
            self.steps()
        return lambda: graph.replay()

    def run_round(self, pace: float) -> None:
        with torch.cuda.stream(self.stream):
            self.pace.fill_(pace)
            self.adam_rate.fill_(pace * 6e-4)
            for kept, fresh in zip(self.examples, self.make(), strict=True):
                kept.copy_(fresh)
            self.run_steps()


def train(trainers: list[Trainer], steps: int, seconds: float) -> None:
    """The networks share the GPU, each on its own stream. The rate falls to zero in a line."""
    start = time.monotonic()
    for step in range(0, steps, ROUND):
        elapsed = time.monotonic() - start
        progress = max(step / steps, elapsed / seconds)
        if progress >= 1:
            break
        for trainer in trainers:
            for _ in range(trainer.rounds_a_turn):
                trainer.run_round(min((step + ROUND) / 200, 1, 1.1 * (1 - progress)))
        if step % 4000 == 0:
            losses = ", ".join(f"{t.name} {t.loss.item():.5f}" for t in trainers)
            print(f"step {step}, {elapsed:.0f} s: {losses}", flush=True)
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    print(f"{step + ROUND} steps in {time.monotonic() - start:.0f} s", flush=True)


def load_patches(folder: Path) -> Tensor:
    patches = np.concatenate([cut(path) for path in pictures_in(folder)])
    if len(patches) == 0:
        raise SystemExit(f"the pictures in {folder} are too small: they need 128 x 128 pixels")
    return torch.from_numpy(patches).to("cuda" if torch.cuda.is_available() else "cpu")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pictures", type=Path)
    parser.add_argument("output", type=Path, help="the folder for demosaic.f16 and denoise.f16")
    parser.add_argument("--steps", type=int, default=100000)
    parser.add_argument("--seconds", type=float, default=np.inf, help="hurry to end by then")
    parser.add_argument("--batch", type=int, default=48)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    torch.manual_seed(arguments.seed)
    torch.backends.cudnn.benchmark = True
    patches = load_patches(arguments.pictures)
    arguments.output.mkdir(parents=True, exist_ok=True)
    trainers = [Trainer(name, patches, arguments.batch) for name in ("demosaic", "denoise")]
    train(trainers, arguments.steps, arguments.seconds)
    for trainer in trainers:
        network.save(trainer.weights, arguments.output / f"{trainer.name}.f16")


if __name__ == "__main__":
    main()
