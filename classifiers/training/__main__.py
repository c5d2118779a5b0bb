"""Trains the shipped models from a data folder."""

import logging
from pathlib import Path
from typing import Annotated

import torch
import transformers
import typer

from classifiers.data.folder import for_fitting, load_examples
from classifiers.encoder.weights import ENCODER_FILE, HEADS_FILE, find_base
from classifiers.training.folds import FOLD_STEPS, cross_validate_harmful
from classifiers.training.lessons import build_lessons
from classifiers.training.stages import distil, finish
from classifiers.training.teacher import TEACHER_MODEL, teach

STAGES = ("teach", "distil", "finish", "cross-validate")


def train(
    data: Annotated[Path, typer.Argument(help="The data folder.")],
    work: Annotated[Path, typer.Argument(help="Where checkpoints and the weights are written.")],
    stage: Annotated[list[str] | None, typer.Option(help=f"Only these of {STAGES}.")] = None,
    teacher: Annotated[str, typer.Option(help="A hub name or a folder.")] = TEACHER_MODEL,
    seed: Annotated[list[int] | None, typer.Option(help="A teacher is trained for each.")] = None,
    base: Annotated[Path | None, typer.Option(help="A folder with the base encoder.")] = None,
    steps: Annotated[int, typer.Option(help="The encoder's training steps.")] = 9200,
    rate: Annotated[float, typer.Option(help="The encoder's learning rate.")] = 4e-4,
    scale: Annotated[float, typer.Option(help="The share of the data to use, for a trial.")] = 1,
) -> None:
    """Train teachers, distil them into the encoder, then fit the heads. Uses a GPU if there is one.

    A stopped run resumes when it is started again with the same folders.
    """
    stages = stage or STAGES
    if unknown := set(stages) - set(STAGES):
        raise typer.BadParameter(f"{unknown} is not among {STAGES}.")
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
    logging.getLogger("classifiers").setLevel(logging.INFO)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    # cuDNN's attention makes a new plan for each shape, and hardly two batches have the same.
    torch.backends.cuda.enable_cudnn_sdp(False)
    work.mkdir(parents=True, exist_ok=True)
    examples = load_examples(data)
    lessons = build_lessons(examples, scale)
    dev = [e for e in for_fitting(examples, "dev") if e.triage][:: round(1 / scale)]
    for number in seed or (0, 1):
        if "teach" in stages and not (work / f"teacher-{number}.npz").exists():
            teach(lessons, dev, work, teacher, number)
    if "distil" in stages and not (work / ENCODER_FILE).exists():
        distil(lessons, dev, work, find_base(base), steps, rate)
    if "finish" in stages:
        finish(lessons, examples, work, base, scale)
        print(f"To ship them, copy {ENCODER_FILE} and {HEADS_FILE} to classifiers/weights.")
    if "cross-validate" in stages:
        print(cross_validate_harmful(lessons, find_base(base), max(1, round(FOLD_STEPS * scale))))


if __name__ == "__main__":
    typer.run(train)
