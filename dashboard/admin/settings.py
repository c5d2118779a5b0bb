"""The Settings page: the forum's own rules, each part a form of its own."""

from collections.abc import Callable
from dataclasses import dataclass

import streamlit as st

from core.accounts.sessions import SignInSettings
from core.cases.children.actions import change_child_safety
from core.cases.children.ages import ChildSafetySettings
from core.cases.children.rules import REACH
from core.cases.holds import HoldSettings
from core.cases.languages import AcceptedLanguages
from core.cases.settings import PROTOCOLS, Guidance, QueueSettings
from core.cases.watch_phrases import WatchPhrases
from core.ingest.forgetting.retention import RetentionSettings
from core.ingest.intake import IntakeSettings
from core.members.signs import MemberSettings
from core.research.analysis import ResearchSettings
from core.scoring.second_reader.client import SecondReaderConsent
from core.sources.live.admin import list_source_names
from core.stored_settings import StoredSettings
from core.threads.reading import list_communities
from dashboard.admin.layout import admin_page
from dashboard.admin.settings_form import settings_form, unsaved_titles
from dashboard.components.html import draw_notice
from dashboard.context import current_actor, current_store
from dashboard.learning.languages import draw_languages
from dashboard.learning.second_reader import draw_consent

CHILD_SAFETY = "Child safety"


@dataclass(frozen=True)
class SettingsSection:
    title: str
    lead: str
    group: type[StoredSettings]
    names: tuple[str, ...] = ()  # none: all of the group's fields
    question: str | None = None  # asked before saving
    draw: Callable[[], None] | None = None  # in place of the usual form


def _draw_child_safety() -> None:
    store, actor = current_store(), current_actor()
    choices = {
        "communities": list_communities(store, actor),
        "forums": list_source_names(store, actor),
    }
    settings_form(CHILD_SAFETY, ChildSafetySettings, choices=choices, change=change_child_safety)


SECTIONS = [
    SettingsSection(
        "Deadlines",
        "Counted from a message's arrival. A case takes a new deadline when something next "
        "happens in it.",
        QueueSettings,
        (
            "crisis_minutes",
            "red_minutes",
            "unread_minutes",
            "amber_minutes",
            "amber_wait_minutes",
            "content_minutes",
            "claim_minutes",
        ),
    ),
    SettingsSection(
        "Protocols",
        "A case shows the protocols for its concerns and for its level, your own first. Replace "
        "the examples with your forum's own steps.",
        Guidance,
        PROTOCOLS,
    ),
    SettingsSection(
        "Outcomes", "Closed cases keep the wording they were given.", QueueSettings, ("outcomes",)
    ),
    SettingsSection(
        "Saved replies",
        "Moderators can start a draft from these in the reply coach.",
        Guidance,
        ("saved_replies",),
    ),
    SettingsSection(
        "Helplines",
        "Offered in the reply coach. Check that they suit your members and still answer.",
        Guidance,
        ("helplines",),
    ),
    SettingsSection(
        "Staff",
        "Whose replies count as staff's, and whose count as no reply at all.",
        QueueSettings,
        ("staff_roles", "staff_names", "bot_names"),
    ),
    SettingsSection(
        "Night hours",
        "A supporter's replies between 23:00 and 06:00 weigh more on the Members list.",
        MemberSettings,
    ),
    SettingsSection(
        CHILD_SAFETY,
        "In a place for under-18s, every member counts as a child, so any invitation to private "
        "contact opens an urgent case. Saving also opens cases for the last "
        f"{REACH.days} days' messages.",
        ChildSafetySettings,
        draw=_draw_child_safety,
    ),
    SettingsSection(
        "Watch phrases",
        "One phrase a line, such as your community's own slang. They match whole words in any "
        "case, and `overdos*` matches any ending. They raise the label of "
        "messages scored from now on, and never lower one.",
        WatchPhrases,
    ),
    SettingsSection(
        "Languages",
        "In any language, the model may raise a message to red or crisis. Other messages that are "
        "not in English wait for a person as unread, unless you accept the language here. "
        "Stored messages are then judged again, and open cases stay open.",
        AcceptedLanguages,
        ("accepted",),
        draw=draw_languages,
    ),
    SettingsSection(
        "Second reader",
        "Your own language model can read the most worrying messages again. It may raise a "
        "label, and never lowers one.",
        SecondReaderConsent,
        draw=draw_consent,
    ),
    SettingsSection(
        "Spot checks",
        "Moderators read a sample of green messages, which estimates what the model misses.",
        QueueSettings,
        ("spot_check_percent",),
    ),
    SettingsSection("Imports", "What counts as an archive rather than as news.", IntakeSettings),
    SettingsSection(
        "Retention",
        "Older messages lose their words, vectors and scores within the hour, as do older notes. "
        "Threads with an open red or crisis case, or a follow-up, wait until that is done. "
        "Words on hold expire too, but moderators keep a copy until the hold ends.",
        RetentionSettings,
        question="Words that are older than this will be removed, and cannot be brought back.",
    ),
    SettingsSection(
        "Holds",
        "The flagged words of a crisis, an escalated case or a child-safety case stay readable to "
        "moderators for this long, even if they are edited, deleted or expire. A change applies "
        "to the holds that are running.",
        HoldSettings,
        question="If this is shorter, words whose hold ends are removed for good.",
    ),
    SettingsSection(
        "Research",
        "Whether researchers and analysts may see figures about single members. These are under "
        "pseudonyms, and never open a case or send an alert.",
        ResearchSettings,
    ),
    SettingsSection("Sign-in", "How long people stay signed in.", SignInSettings),
]


def show() -> None:
    by_title = {section.title: section for section in SECTIONS}
    with admin_page("Settings", "Changes apply to everyone at once, and go in the audit trail."):
        title = st.pills(
            "Section",
            list(by_title),
            default=SECTIONS[0].title,
            required=True,
            key="section",
            bind="query-params",
            label_visibility="collapsed",
        )
        section = by_title[title]
        with st.container():  # always there, so that the form below keeps its place
            if elsewhere := [other for other in unsaved_titles() if other != title]:
                draw_notice(f"Not saved yet: {', '.join(elsewhere)}.", problem=True)
        with st.container(width=760):
            st.header(section.title, anchor=False)
            st.markdown(section.lead)
            if section.draw:
                section.draw()
            else:
                settings_form(title, section.group, section.names, section.question)
