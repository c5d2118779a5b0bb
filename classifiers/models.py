"""The models as the rest of the product uses them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from classifiers.encoder.weights import HEADS_FILE, SHIPPED, fingerprint
from classifiers.errors import ModelError
from classifiers.heads.heads import Heads
from classifiers.heads.judge import judge
from classifiers.heads.thresholds import Sensitivity
from classifiers.records import Judgement, Reading, Record, Text

if TYPE_CHECKING:
    from classifiers.encoder.reader import Reader


def shipped_fingerprint() -> str:
    return fingerprint(SHIPPED)


def shipped_heads(weights_dir: Path = SHIPPED) -> Heads:
    return Heads.from_bytes((weights_dir / HEADS_FILE).read_bytes())


@dataclass(frozen=True)
class Models:
    """An encoder, and heads that were fitted on its vectors."""

    fingerprint: str
    reader: "Reader"
    heads: Heads
    sensitivity: Sensitivity = Sensitivity.STANDARD

    def __post_init__(self) -> None:
        if self.heads.fingerprint != self.fingerprint:
            raise ModelError(
                f"These heads were trained for encoder {self.heads.fingerprint}, "
                f"not {self.fingerprint}. Train them again."
            )

    @classmethod
    def load(
        cls,
        cache_dir: Path,
        base_dir: Path | None = None,
        weights_dir: Path = SHIPPED,
        spelling_rules: bool = True,
    ) -> Self:
        """The first use in `cache_dir` fetches the base encoders and builds the ONNX models."""
        from classifiers.encoder.reader import load_reader

        reader = load_reader(cache_dir, weights_dir, base_dir, spelling_rules)
        return cls(fingerprint(weights_dir), reader, shipped_heads(weights_dir))

    @property
    def version(self) -> str:
        """It names any other sensitivity than the standard one, so that each score does too."""
        is_standard = self.sensitivity == Sensitivity.STANDARD
        return self.heads.version if is_standard else f"{self.heads.version}+{self.sensitivity}"

    def at(self, sensitivity: Sensitivity) -> Self:
        return replace(self, sensitivity=sensitivity)

    def with_heads(self, blob: bytes) -> Self:
        return replace(self, heads=Heads.from_bytes(blob))

    def read(self, text: Text) -> Reading:
        """The encoder pass. It uses one core and frees the interpreter, so call it on threads."""
        return self.reader.read(text)

    def judge(
        self, records: Sequence[Record[Reading]], accepted_languages: Collection[str] = ()
    ) -> list[Judgement]:
        """In another language than English or those accepted, a calm message stays unread."""
        return judge(self.heads, records, accepted_languages, self.sensitivity)
