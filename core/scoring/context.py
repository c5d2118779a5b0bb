"""A thread as the heads see it: its turns, and the readings that the store holds."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from sqlalchemy.orm import Session

from classifiers.records import Reading, Record, Turn, build_records
from db.bulk import Values
from db.forum.lookup import AnyRow
from db.scoring.scores import load_readings


def reading_values(
    message_id: int, fingerprint: str, reading: Reading, context: bytes | None
) -> Values:
    return {
        "message_id": message_id,
        "fingerprint": fingerprint,
        "tone": float(reading.tone),
        "mean": reading.mean.astype(np.float16).tobytes(),
        "deciding": reading.deciding.astype(np.float16).tobytes(),
        "cues": reading.cues,
        "context": context,
    }


def stored_readings(session: Session, message_ids: Sequence[int]) -> dict[int, Reading]:
    return {
        row.message_id: Reading(
            np.frombuffer(row.mean, np.float16),
            np.frombuffer(row.deciding, np.float16),
            row.tone,
            row.cues,
        )
        for row in (load_readings(session, message_ids) if message_ids else ())
    }


def turns_of(outline: Sequence[AnyRow], fresh: Mapping[int, Reading]) -> list[Turn]:
    positions = {row.id: position for position, row in enumerate(outline)}
    return [
        Turn(person_id, positions.get(parent_id), opens, is_read or id_ in fresh)
        for _, id_, person_id, parent_id, opens, _, _, is_read in outline
    ]


def thread_records(
    session: Session,
    outline: Sequence[AnyRow],
    positions: Iterable[int],
    fresh: Mapping[int, Reading],
    draft: tuple[Turn, Reading] | None = None,
) -> list[Record[Reading]]:
    """Records for `positions`. `fresh` has readings not yet stored; a `draft` comes last."""

    def load(needed: set[int]) -> dict[int, Reading]:
        ids = {position: outline[position].id for position in needed if position < len(outline)}
        stored = stored_readings(session, [id_ for id_ in ids.values() if id_ not in fresh])
        readings = {position: fresh.get(id_) or stored[id_] for position, id_ in ids.items()}
        return readings | ({len(outline): draft[1]} if draft else {})

    return build_records(turns_of(outline, fresh) + ([draft[0]] if draft else []), positions, load)
