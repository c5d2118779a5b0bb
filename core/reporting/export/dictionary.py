"""The data dictionary: what someone who is handed an export needs in order to read it."""

from importlib.metadata import version

from core import clock
from core.accounts.access import Actor, Permission, require
from core.reporting.export.columns import TABLES, Column, Kind
from core.reporting.export.request import Order, check_order
from core.store import Store
from core.stored_settings import is_demo
from core.threads.filters import describe_filters
from db.reporting.export import model_versions


def caution(order: Order) -> str:
    if order.identified:
        return "This file identifies members. Keep it as you would a health record."
    if order.with_words:
        return (
            "This file is pseudonymous, not anonymous. Forum names, handles, addresses, links and "
            "phone numbers are masked, but a quotation can be searched for, and a story recognised."
        )
    return (
        "This file is pseudonymous, not anonymous. It has no text or links, and times are cut to "
        "the day, but someone who knows the forum may still recognise a thread."
    )


def type_of(column: Column, order: Order) -> str:
    match column.kind:
        case Kind.COUNT:
            return "integer"
        case Kind.NUMBER | Kind.MINUTES:
            return "number"
        case Kind.TIME | Kind.DAY:
            return "UTC time" if order.identified and column.kind is Kind.TIME else "UTC day"
        case Kind.WORDS if not order.identified:
            return "masked text"
        case Kind.MESSAGE | Kind.THREAD | Kind.PERSON | Kind.CASE | Kind.STAFF:
            return "text" if order.identified else "pseudonym"
    return "text"


def data_dictionary(store: Store, actor: Actor, order: Order) -> bytes:
    """As Markdown."""
    require(store, actor, Permission.EXPORT)
    order = check_order(actor, order)
    table = TABLES[order.table]
    with store.read() as session:
        versions = model_versions(session)
    scored = [f"- `{name}`: {count:,} messages" for name, count in versions.items()]
    study = f"- Study: {order.study}. Pseudonyms match only between exports for this study."
    lines = [
        f"# {table.title}: data dictionary\n",
        *(["The demo forum is fiction, and so is this data.\n"] if is_demo(store) else []),
        f"{caution(order)}\n",
        f"- One row is {table.row}.",
        f"- Filters: {describe_filters(order.filters)}. Labels and days mean {table.filters}.",
        *([] if order.identified else [study]),
        f"- Made on {clock.now():%Y-%m-%d} by Lightkeeper {version('lightkeeper')}.",
        "- An empty cell is a missing value. Numbers have four decimals.",
        "- In CSV, text that a spreadsheet would run as a formula has an apostrophe in front.",
        "\n## Models\n",
        "Labels and scores are a model's estimates, not diagnoses. The store's messages were",
        "scored by these versions:\n",
        *(scored or ["- None has been scored yet."]),
        "\nA message that is unread for its language has the multilingual model's probabilities.",
        "One that no model could read has none. Tone means nothing outside English. Scores by an",
        "earlier release lack `concerns`, `harms`, `marks`, `p_imminent` and `language`.",
        "\n## Columns\n",
        "| Column | Type | Holds |",
        "|---|---|---|",
        *(f"| `{each.name}` | {type_of(each, order)} | {each.meaning} |" for each in order.columns),
    ]
    return "\n".join([*lines, ""]).encode()
