"""Who may call each action in `core`. A new action fails test_access.py until it is listed here."""

import importlib
import pkgutil

import core
from core.accounts.access import Role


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
        "ingest.forgetting.register": "last_forgetting",
        "reporting.export.dictionary": "data_dictionary",
        "reporting.export.exporting": "export_table start_download list_studies count_rows",
        "reporting.monthly": "monthly_report report_files list_months",
        "reporting.overview": "get_overview",
        "scoring.learning.agreement": "get_agreement",
        "scoring.learning.sensitivity": "get_sensitivity try_team_labels",
        "scoring.learning.versions": "list_versions",
        "scoring.second_reader.comparison": "get_report",
        "threads.filters": "saved_filters save_filters forget_filters",
        "threads.reading": "list_threads count_threads list_communities list_outcomes "
        "describe_store get_thread thread_length recent_messages",
    },
    READERS: {
        "scoring.learning.sensitivity": "read_misses",
        "threads.agreement": "measure_agreement",
        "threads.coding": "draw_sample list_samples get_sample next_item code_message "
        "delete_sample list_tags thread_tags change_tags",
        "threads.name_finding": "count_unread_for_names",
        "threads.search": "search_messages count_matches similar_messages",
    },
    MODERATORS: {
        "accounts.audit": "case_trail",
        "accounts.member_names": "members_named name_of",
        "accounts.people": "colleagues",
        "cases.actions": "open_case resolve_case resolve_cases close_amber_cases snooze_case "
        "wake_case follow_up_case reopen_case claim_case claim_cases release_case skip_case",
        "cases.alerts.channels": "needs_test",
        "cases.children.actions": "correct_age",
        "cases.decisions": "undoable undo",
        "cases.detail": "get_case case_version thread_cases",
        "cases.handover": "get_shift offer_handover accept_handover withdraw_handover "
        "waiting_handovers",
        "cases.holds": "get_holds",
        "cases.labels": "label_message label_reply",
        "cases.notes": "escalate_case record_result add_case_note add_person_note delete_note "
        "list_notices dismiss_notices watch_person unwatch_person set_care_plan",
        "cases.queue": "list_cases next_case count_cases explain_order",
        "cases.settings": "get_guidance",
        "members.looks": "list_looks count_looks mark_looked_at",
        "members.page": "find_members get_member member_history",
        "reporting.incident_record": "make_record",
        "reporting.overview": "unanswered_posts list_spot_checks check_spot",
        "scoring.coach": "coach_reply prepare_coach",
    },
    RESEARCHERS: {
        "research.cohorts.lists": "list_people_lists import_list delete_list",
        "research.runs": "start_run run_now cancel_run list_runs get_run get_findings "
        "download_files",
    },
    ADMINS: {
        "accounts.admin_settings": "read_settings change_settings",
        "accounts.audit": "read_trail list_topics",
        "accounts.disclosure": "reveal_member",
        "accounts.people": "list_accounts invite reset_link update_account disable_account "
        "enable_account end_sessions recover_admin",
        "cases.alerts.channels": "list_channels add_channel change_channel remove_channel "
        "send_test recent_alerts",
        "cases.holds": "extend_hold",
        "cases.children.actions": "change_child_safety",
        "cases.languages": "list_languages change_languages",
        "ingest.forgetting.erasure": "forums_of plan_erasure erase_author",
        "research.evaluation_trial": "try_upload",
        "reporting.audit_file": "trail_as_csv",
        "scoring.learning.runs": "ask_for_training cancel_training get_training_job get_training",
        "scoring.learning.sensitivity": "choose_sensitivity",
        "scoring.learning.training": "train_now",
        "scoring.learning.versions": "use_version",
        "scoring.second_reader.client": "set_consent",
        "scoring.second_reader.comparison": "ask_for_behaviour_run get_behaviour_run "
        "cancel_behaviour_run",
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
HELPERS = {"accounts.access.require", "cases.decisions.act", "cases.decisions.case_transaction"}

# What the dashboard calls before it knows who is asking, or with a credential of another kind.
WITHOUT_ACTOR = {
    "accounts.links": "accept_link describe_link enter_demo needs_admin",
    "accounts.oidc": "authorisation_url finish_sign_on",
    "accounts.sessions": "find_actor sign_in",
    "service.health": "health",
    "sources.live.receiving": "receive_messages receive_report receive_webhook note_refused",
    "sources.live.tokens": "source_of_token",
    "demo_marker": "is_demo",
}
