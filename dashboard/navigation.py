"""The list of pages, and which of them each role sees."""

from dataclasses import dataclass
from pkgutil import resolve_name

import streamlit as st

from core.accounts.access import Actor, Permission
from dashboard.context import current_actor

RESEARCH = "Research"
ADMIN = "Admin"


@dataclass(frozen=True)
class Page:
    title: str
    path: str
    target: str  # "module:function", imported when the page is first opened
    permission: Permission
    icon: str | None = None
    section: str = ""
    hidden: bool = False  # reached by links only

    def show(self) -> None:
        resolve_name(self.target)()


# A role starts on the first page that it may open.
# fmt: off
PAGES = [
    Page("Queue", "queue", "dashboard.queue.page:show", Permission.WORK_CASES),
    Page("Members", "members", "dashboard.members.looks:show", Permission.WORK_CASES),
    Page("Member", "member", "dashboard.members.member:show", Permission.WORK_CASES, hidden=True),
    Page("Browse", "browse", "dashboard.threads.browse:show", Permission.BROWSE),
    Page("Thread", "thread", "dashboard.threads.page:show", Permission.BROWSE, hidden=True),
    Page("Hand-over", "handover", "dashboard.queue.handover:show", Permission.WORK_CASES),
    Page("Overview", "overview", "dashboard.overview.page:show", Permission.VIEW_OVERVIEW),
    Page("Model", "model", "dashboard.learning.model:show", Permission.VIEW_MODEL),
    Page("Export", "export", "dashboard.threads.export:show", Permission.EXPORT),
    Page("Report", "report", "dashboard.reports.page:show", Permission.VIEW_OVERVIEW),
    Page("Samples", "samples", "dashboard.coding.samples:show", Permission.CODE,
         icon=":material/checklist:", section=RESEARCH),
    Page("Tone shifts", "tone", "dashboard.research.pages:show_tone", Permission.RESEARCH,
         icon=":material/trending_up:", section=RESEARCH),
    Page("What helps", "helps", "dashboard.research.pages:show_helps", Permission.RESEARCH,
         icon=":material/forum:", section=RESEARCH),
    Page("Cohort language", "cohorts", "dashboard.research.cohorts:show", Permission.RESEARCH,
         icon=":material/groups:", section=RESEARCH),
    Page("x2vec", "x2vec", "dashboard.research.pages:show_x2vec", Permission.RESEARCH,
         icon=":material/hub:", section=RESEARCH),
    Page("Sources", "sources", "dashboard.sources.page:show", Permission.MANAGE_SOURCES,
         icon=":material/cable:", section=ADMIN),
    Page("Upload", "upload", "dashboard.sources.upload:show", Permission.IMPORT,
         icon=":material/upload:", section=ADMIN),
    Page("People", "people", "dashboard.admin.people:show", Permission.MANAGE_PEOPLE,
         icon=":material/group:", section=ADMIN),
    Page("Alerts", "alerts", "dashboard.admin.alerts:show", Permission.MANAGE_ALERTS,
         icon=":material/notifications:", section=ADMIN),
    Page("Training", "training", "dashboard.learning.training:show", Permission.TRAIN,
         icon=":material/school:", section=ADMIN),
    Page("Settings", "settings", "dashboard.admin.settings:show", Permission.MANAGE_SETTINGS,
         icon=":material/tune:", section=ADMIN),
    Page("Reveal a member", "reveal", "dashboard.admin.reveal:show", Permission.REVEAL,
         icon=":material/person_search:", section=ADMIN),
    Page("Erase a member", "erase", "dashboard.admin.erase:show", Permission.ERASE,
         icon=":material/person_remove:", section=ADMIN),
    Page("Audit trail", "audit", "dashboard.admin.audit:show", Permission.READ_AUDIT,
         icon=":material/history:", section=ADMIN),
    Page("Account", "account", "dashboard.account:show", Permission.OWN_ACCOUNT, hidden=True),
]
# fmt: on


def may_show_members(path: str) -> bool:
    """Other pages hold no member's words, but may hold a link or a token that is shown once."""
    return path == "reveal" or any(each.path == path and each.section != ADMIN for each in PAGES)


def home_page(actor: Actor) -> Page:
    return next(entry for entry in PAGES if actor.can(entry.permission))


def page(path: str) -> st.Page:
    """For `st.switch_page` and `st.page_link`."""
    entry = next(entry for entry in PAGES if entry.path == path)
    return st.Page(
        entry.show,
        title=entry.title,
        icon=entry.icon,
        url_path=entry.path,
        visibility="hidden" if entry.hidden else "visible",
    )


def choose_page(actor: Actor) -> st.Page:
    """Draw the navigation, and return the page that was asked for."""
    # Streamlit serves its default page at "/" alone, so no real page can be the default.
    sections = {"": [st.Page(_go_home, title="Lightkeeper", default=True, visibility="hidden")]}
    for entry in PAGES:
        if actor.can(entry.permission):
            sections.setdefault(entry.section, []).append(page(entry.path))
    return st.navigation(sections, position="top")


def _go_home() -> None:
    st.switch_page(page(home_page(current_actor()).path))
