"""Tunes one stack: length buckets, bf16, and a checkpoint after each epoch."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np
import torch

from zasql.core.files import replacing
from zasql.core.progress import Progress
from zasql.models.sketch.network import Floats
from zasql.training.network import TrainableNetwork

Lesson = TypeVar("Lesson")
Weights = Mapping[str, Floats]

_BATCH = 24
_FEWEST_STEPS = 16  # in an epoch, so that a small set is learned too
_LONGEST_BATCH = 4000  # positions
_WARM_UP = 0.05
_CONTINUING_PACE = 0.3
_PRETRAINED_RATE = 2e-4
_NEW_RATES = {"relation": 5e-3, "features": 2e-3, "hidden": 5e-4, "each": 1e-3, "whole": 1e-3}
_JUDGED_EPOCHS = 4  # spread over the run


@dataclass(frozen=True)
class Course(Generic[Lesson]):
    stack: str
    lessons: Sequence[Lesson]
    length: Callable[[Lesson], int]
    loss: Callable[[TrainableNetwork, Sequence[Lesson], np.random.Generator], torch.Tensor]
    judge: Callable[[Weights], float]  # on what was held out; higher is better
    epochs: int
    fresh: bool  # otherwise the stack has been trained before


def fit(course: Course[Lesson], weights: Weights, checkpoint: Path, progress: Progress) -> Weights:
    """The weights that were judged best, which may be those of the earlier training."""
    network = TrainableNetwork(weights, course.stack)
    groups = [{"params": [it], "peak": _rate(name)} for name, it in network.weights.items()]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.05, fused=True)
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=network.device)
        optimizer.load_state_dict(saved["optimizer"])
        for name, it in network.weights.items():
            it.data.copy_(saved["weights"][name])
        done, best_mark = saved["done"], saved["best_mark"]
        best = {name: it.numpy(force=True) for name, it in saved["best"].items()}
    else:
        done, best = 0, network.snapshot()
        best_mark = -1.0 if course.fresh else course.judge(weights)

    count, pace = len(course.lessons), 1 if course.fresh else _CONTINUING_PACE
    with progress.bar(f"Training the {course.stack}", course.epochs * count, "q") as advance:
        advance(done * count)
        for epoch in range(done, course.epochs):
            random = np.random.default_rng(epoch)
            torch.manual_seed(epoch)
            batches, losses = _batches(course, random), []
            for number, batch in enumerate(batches):
                share = (epoch + (number + 0.5) / len(batches)) / course.epochs
                for group in optimizer.param_groups:
                    group["lr"] = pace * group["peak"] * min(share / _WARM_UP, 1 - share)
                with torch.autocast(network.device.type, torch.bfloat16):
                    loss = course.loss(network, batch, random)
                loss.backward()  # type: ignore[no-untyped-call]
                torch.nn.utils.clip_grad_norm_(network.weights.values(), 1)
                optimizer.step()
                optimizer.zero_grad()
                losses.append(loss.item())
                advance(len(batch))
            said = (
                f"{course.stack}, epoch {epoch + 1} of {course.epochs}: loss {np.mean(losses):.2f}"
            )
            if (course.epochs - epoch - 1) % max(course.epochs // _JUDGED_EPOCHS, 1) == 0:
                mark = course.judge({**weights, **network.snapshot()})
                said += f", {mark:.1%} of held-out parts right"
                if mark >= best_mark:
                    best_mark, best = mark, network.snapshot()
            state = {
                "weights": network.weights,
                "optimizer": optimizer.state_dict(),
                "done": epoch + 1,
                "best_mark": best_mark,
                "best": {name: torch.from_numpy(it) for name, it in best.items()},
            }
            with replacing(checkpoint) as draft, draft.open("wb") as file:
                torch.save(state, file)
            progress.notice(said)
    return {**weights, **best}


def _rate(name: str) -> float:
    return next((rate for part, rate in _NEW_RATES.items() if part in name), _PRETRAINED_RATE)


def _batches(course: Course[Lesson], random: np.random.Generator) -> list[list[Lesson]]:
    """Lessons of about one length go together, so that little is spent on padding."""
    batches: list[list[Lesson]] = [[]]
    full = min(_BATCH, max(len(course.lessons) // _FEWEST_STEPS, 1))
    for lesson in sorted(course.lessons, key=lambda it: course.length(it) * random.uniform(1, 1.3)):
        size = len(batches[-1])
        if size == full or (size and size * course.length(lesson) > _LONGEST_BATCH):
            batches.append([])
        batches[-1].append(lesson)
    return [batches[at] for at in random.permutation(len(batches))]
