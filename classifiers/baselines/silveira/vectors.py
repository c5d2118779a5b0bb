"""Frozen DistilBERT vectors: [CLS] of a message's first 256 characters, as in the authors' code."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classifiers.baselines.cache import Cache, content_key
from classifiers.data.examples import Text
from classifiers.errors import ModelError

DISTILBERT = "distilbert/distilbert-base-uncased"
_CHARACTERS = 256
_BATCH, _KEPT_TOGETHER = 32, 1024


@dataclass
class FrozenEncoder:
    cache: Cache
    name: str = DISTILBERT  # on the Hugging Face hub, or a folder
    report: Callable[[str], None] = lambda _: None

    def vectors(self, texts: Sequence[Text]) -> NDArray[np.float16]:
        starts = [str(text)[:_CHARACTERS] for text in texts]
        keys = [content_key([start]) for start in starts]
        missing = {key: s for key, s in zip(keys, starts, strict=True) if key not in self._known}
        if missing:
            self._encode(missing)
        return np.stack([self._known[key] for key in keys])

    @property
    def _shelf(self) -> str:
        return f"vectors-{content_key([self.name, _CHARACTERS])}"

    @cached_property
    def _known(self) -> dict[str, NDArray[np.float16]]:
        return {
            key.decode(): vector
            for part in self.cache.parts(self._shelf)
            for key, vector in zip(part["keys"], part["vectors"], strict=True)
        }

    def _encode(self, starts: dict[str, str]) -> None:
        import torch

        tokenizer, model = self._load()
        tokens = dict(zip(starts, tokenizer([*starts.values()])["input_ids"], strict=True))
        # Texts of one length share a batch, so that little of it is padding.
        ordered = sorted(tokens, key=lambda key: len(tokens[key]))
        for done in range(0, len(ordered), _KEPT_TOGETHER):
            self.report(f"Encoding for Silveira's method: {done:,} of {len(ordered):,}")
            keys, found = ordered[done : done + _KEPT_TOGETHER], []
            for at in range(0, len(keys), _BATCH):
                rows = [tokens[key] for key in keys[at : at + _BATCH]]
                batch = tokenizer.pad({"input_ids": rows}, return_tensors="pt", verbose=False)
                with torch.no_grad(), torch.autocast("cpu", torch.bfloat16):
                    found.append(model(**batch).last_hidden_state[:, 0].half().numpy())
            vectors = np.concatenate(found)
            self.cache.add(self._shelf, {"keys": np.array(keys, bytes), "vectors": vectors})
            self._known.update(zip(keys, vectors, strict=True))

    def _load(self) -> tuple[Any, Any]:
        from transformers import AutoModel, AutoTokenizer, logging

        logging.set_verbosity_error()
        logging.disable_progress_bar()
        try:
            model = AutoModel.from_pretrained(self.name, use_safetensors=True)
            return AutoTokenizer.from_pretrained(self.name), model.eval()
        except (OSError, ValueError) as error:
            raise ModelError(
                f"Could not load {self.name} ({type(error).__name__}). Check the connection to "
                "huggingface.co, name a folder with --tone-encoder, or add --no-baselines."
            ) from error
