"""The data dictionary: what someone who is handed an export needs in order to read it."""

from importlib.metadata import version

from core import clock
from core.accounts.access import Actor, Permission, require
from core.demo_marker import is_demo
from core.reporting.export.columns import TABLES, ColumnKind, ExportColumn
from core.reporting.export.request import ExportRequest, check_request
from core.store import Store
from db.reporting.export import model_versions


def caution(request: ExportRequest) -> str:
    if request.identified:
        return "This file identifies members. Keep it as you would a health record."
    if request.with_words:
        return (
            "This file is pseudonymous, not anonymous. Most names, and handles, addresses, links "
            "and phone numbers are masked, but a quotation can be searched for, and a story "
            "recognised."
        )
    return (
        "This file is pseudonymous, not anonymous. It has no text or links, and times are cut to "
        "the day, but someone who knows the forum may still recognise a thread."
    )


def type_of(column: ExportColumn, request: ExportRequest) -> str:
    match column.kind:
        case ColumnKind.COUNT:
            return "integer"
        case ColumnKind.NUMBER | ColumnKind.MINUTES:
            return "number"
        case ColumnKind.TIME | ColumnKind.DAY:
            return (
                "UTC time" if request.identified and column.kind is ColumnKind.TIME else "UTC day"
            )
        case ColumnKind.WORDS if not request.identified:
            return "masked text"
        case (
            ColumnKind.MESSAGE
            | ColumnKind.THREAD
            | ColumnKind.PERSON
            | ColumnKind.CASE
            | ColumnKind.STAFF
        ):
            return "text" if request.identified else "pseudonym"
    return "text"


def data_dictionary(store: Store, actor: Actor, request: ExportRequest) -> bytes:
    """As Markdown."""
    require(store, actor, Permission.EXPORT)
    request = check_request(actor, request)
    table = TABLES[request.table]
    with store.read() as session:
        versions = model_versions(session)
    scored = [f"- `{name}`: {count:,} messages" for name, count in versions.items()]
    study = f"- Study: {request.study}. Pseudonyms match only between exports for this study."
    lines = [
        f"# {table.title}: data dictionary\n",
        *(["The demo forum is fiction, and so is this data.\n"] if is_demo(store) else []),
        f"{caution(request)}\n",
        f"- One row is {table.row}.",
        f"- Filters: {request.described}. Labels and days mean {table.filters}.",
        *([] if request.identified else [study]),
        f"- Made on {clock.now():%Y-%m-%d} by Lightkeeper {version('lightkeeper')}.",
        "- An empty cell is a missing value. Numbers have four decimals.",
        "- In CSV, text that a spreadsheet would run as a formula has an apostrophe in front.",
        "\n## Models\n",
        "Labels and scores are a model's estimates, not diagnoses. The store's messages were",
        "scored by these versions:\n",
        *(scored or ["- None has been scored yet."]),
        "\nA version that ends in `+high` or `+low` gave its labels at that sensitivity, which an",
        "admin chose. Any other gave them at the standard one.",
        "\nA message that is unread for its language has the multilingual model's probabilities.",
        "One that no model could read has none. Scores by an earlier release lack",
        "`concerns`, `harms`, `marks`, `p_imminent` and `language`.",
        "\n## Columns\n",
        "| Column | Type | Holds |",
        "|---|---|---|",
        *(
            f"| `{each.name}` | {type_of(each, request)} | {each.meaning} |"
            for each in request.columns
        ),
    ]
    return "\n".join([*lines, ""]).encode()
