"""Who may call each action in `core`. A new action fails test_access.py until it is listed here."""

import importlib
import pkgutil

import core
from core.accounts.permissions import Role


def core_modules():
    names = (module.name for module in pkgutil.walk_packages(core.__path__, "core."))
    return [importlib.import_module(name) for name in names if not name.endswith("__main__")]


EVERYONE = frozenset(Role)
MODERATORS = frozenset({Role.ADMIN, Role.MODERATOR})
RESEARCHERS = frozenset({Role.ADMIN, Role.RESEARCHER, Role.ANALYST})
READERS = MODERATORS | {Role.RESEARCHER}
ADMINS = frozenset({Role.ADMIN})

# Roles: {module: its functions}
ACTIONS = {
    EVERYONE: {
        "accounts.disclosure": "disclose",
        "accounts.people": "own_account",
        "accounts.sessions": "session_end sign_out change_password",
        "export.dictionary": "data_dictionary",
        "export.exporting": "export_table start_download list_studies count_rows",
        "forgetting.register": "last_forgetting",
        "learning.agreement": "get_agreement",
        "learning.versions": "list_versions",
        "overview.figures": "get_overview",
        "reports.monthly": "monthly_report report_files list_months",
        "search.saved": "saved_filters save_filters forget_filters",
        "threads.browsing": "list_threads list_communities list_outcomes describe_store",
        "threads.reading": "get_thread thread_length recent_messages",
    },
    READERS: {
        "coding.agreement": "measure_agreement",
        "coding.samples": "draw_sample list_samples get_sample next_item code_message "
        "delete_sample",
        "coding.tags": "list_tags thread_tags change_tags",
        "search.finding": "search_messages similar_messages",
    },
    MODERATORS: {
        "accounts.people": "colleagues",
        "alerts.channels": "needs_test",
        "audit.reading": "case_trail",
        "cases.actions": "open_case resolve_case close_amber_cases snooze_case wake_case "
        "follow_up_case reopen_case",
        "cases.claims": "claim_case claim_cases release_case skip_case",
        "cases.detail": "get_case case_version thread_cases",
        "cases.escalations": "escalate_case record_result",
        "cases.handover": "get_shift offer_handover accept_handover withdraw_handover "
        "waiting_handovers",
        "cases.labels": "label_message label_reply",
        "cases.notes": "add_case_note add_person_note delete_note",
        "cases.notices": "list_notices dismiss_notices",
        "cases.queue": "list_cases next_case count_cases explain_order",
        "cases.settings": "get_guidance",
        "cases.undo": "undoable undo",
        "cases.watching": "watch_person unwatch_person",
        "coach.advice": "coach_reply prepare_coach",
        "overview.figures": "unanswered_posts",
        "overview.spot_checks": "list_spot_checks check_spot",
    },
    RESEARCHERS: {
        "research.cohorts.lists": "list_lists import_list delete_list",
        "research.runs": "start_run run_now cancel_run list_runs get_run get_findings "
        "download_files",
    },
    ADMINS: {
        "accounts.reveals": "reveal_member",
        "accounts.people": "list_accounts invite reset_link update_account disable_account "
        "enable_account end_sessions recover_admin",
        "alerts.channels": "list_channels add_channel change_channel remove_channel send_test"
        " recent_alerts",
        "audit.reading": "read_trail list_topics",
        "forgetting.erasure": "forums_of plan_erasure erase_author",
        "learning.runs": "ask_for_training train_now cancel_training get_training_job get_training",
        "learning.versions": "use_version",
        "scoring.languages": "list_languages change_languages",
        "settings.editing": "read_settings change_settings",
        "sources.importing": "import_files",
        "sources.live.admin": "list_feeds list_source_names save_feed pause_feed remove_feed "
        "dismiss_refusals",
        "sources.live.database": "import_query",
        "sources.live.tokens": "list_tokens create_token revoke_token dismiss_token_refusals",
        "sources.taking_back": "list_imports preview_take_back take_back",
        "sources.uploads": "recall_options preview_uploads import_uploads",
    },
}

# What actions are built from. They take an actor, and leave the check to their callers.
HELPERS = {"accounts.access.require", "cases.acting.act", "cases.acting.at_desk"}

# What the dashboard calls before it knows who is asking, or with a credential of another kind.
WITHOUT_ACTOR = {
    "accounts.links": "accept_link describe_link enter_demo needs_admin",
    "accounts.oidc": "authorisation_url finish_sign_on",
    "accounts.sessions": "find_actor sign_in",
    "demo.marker": "is_demo",
    "serving.health": "health",
    "sources.live.receiving": "receive_messages receive_webhook source_of_token note_refused",
}
