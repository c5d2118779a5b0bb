"""Trains the shipped models from a data folder."""

import logging
from pathlib import Path
from typing import Annotated, NamedTuple

import torch
import transformers
import typer

from classifiers.data.folder import load_examples
from classifiers.encoder.weights import ENGLISH, HEADS_FILE, MULTILINGUAL
from classifiers.training.fitting import device
from classifiers.training.stages import Training
from classifiers.training.student import Schedule
from classifiers.training.teacher import TEACHER_MODEL, teach

STAGES = ("teach", "distil", "multilingual", "forecast", "finish")


class Recipe(NamedTuple):
    teachers: int  # with none, the shipped models label the lessons
    scale: float
    english: Schedule
    multilingual: Schedule


RECIPES = {
    "cuda": Recipe(2, 1.0, Schedule(9000, 256, 3e-4), Schedule(3000, 256, 6e-4)),
    "cpu": Recipe(0, 0.12, Schedule(2400, 32, 1e-4), Schedule(700, 32, 5e-4)),
}


def train(
    data: Annotated[Path, typer.Argument(help="The data folder.")],
    work: Annotated[Path, typer.Argument(help="Where checkpoints and the weights are written.")],
    stage: Annotated[list[str] | None, typer.Option(help=f"Only these of {STAGES}.")] = None,
    teacher: Annotated[str | None, typer.Option(help="A hub name or a folder.")] = None,
    seed: Annotated[list[int] | None, typer.Option(help="A teacher is trained for each.")] = None,
    base: Annotated[Path | None, typer.Option(help="A folder with the base encoders.")] = None,
    steps: Annotated[int | None, typer.Option(help="Each encoder's training steps.")] = None,
    rate: Annotated[float | None, typer.Option(help="The English encoder's learning rate.")] = None,
    scale: Annotated[float | None, typer.Option(help="The share of the lessons to use.")] = None,
) -> None:
    """Continue from the shipped weights: with large teachers on a GPU, and without on a processor.

    A stopped run resumes when it is started again with the same folders.
    """
    stages = stage or STAGES
    if unknown := set(stages) - set(STAGES):
        raise typer.BadParameter(f"{unknown} is not among {STAGES}.")
    configure_libraries()
    work.mkdir(parents=True, exist_ok=True)
    teachers, default_scale, english, multilingual = RECIPES[device().type]
    seeds = seed or range(max(teachers, 1) if teacher else teachers)
    teacher = (teacher or TEACHER_MODEL) if seeds else None
    training = Training(load_examples(data), work, base, scale or default_scale, teacher)
    if "teach" in stages:
        for number in seeds:
            if teacher and not (work / f"teacher-{number}.npz").exists():
                teach(training.lessons, training.dev, work, teacher, number)
        if not teacher:
            training.teach_by_itself()
    if "distil" in stages and not (work / ENGLISH.difference).exists():
        training.distil(english._replace(steps=steps or english.steps, rate=rate or english.rate))
    if "multilingual" in stages and not (work / MULTILINGUAL.difference).exists():
        training.distil_multilingual(multilingual._replace(steps=steps or multilingual.steps))
    if "forecast" in stages:
        training.fit_forecast()
    if "finish" in stages:
        training.finish()
        files = f"{ENGLISH.difference}, {MULTILINGUAL.difference} and {HEADS_FILE}"
        print(f"To ship them, copy {files} to classifiers/weights.")


def configure_libraries() -> None:
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
    logging.getLogger("classifiers").setLevel(logging.INFO)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    # cuDNN's attention makes a new plan for each shape, and hardly two batches have the same.
    torch.backends.cuda.enable_cudnn_sdp(False)


if __name__ == "__main__":
    typer.run(train)
