//! The gate on each forge. One suite of behaviours runs on all of them.

mod conversation;
mod holds;
mod library;
mod merging;
mod notices;
mod status;
mod suite;

pub(crate) use crate::support::gate::{play, stage, world};

/// The tests of the suite for one stage, each with the attribute that is given. The modules of the
/// stages stand below it, so that they can call it.
macro_rules! suite {
    ($stage:ty $(, #[$attribute:meta])?) => {
        suite!(@each $stage, [$(#[$attribute])?], suite,
            green_merges_and_three_runs_leave_one_comment
            without_publish_the_plan_is_printed_and_nothing_is_written
            with_approving_and_merging_off_the_comment_says_what_would_have_happened
            yellow_waits_and_merges_after_an_approval
            an_early_approval_the_authors_a_pushers_and_a_readers_do_not_count
            red_blocks_until_the_next_commit
            a_lift_frees_red_and_every_refused_command_gets_one_reply
            a_strangers_green_and_a_green_into_another_branch_wait
            a_dismissed_finding_no_longer_holds
            orange_pins_only_lines_of_the_diff_and_what_the_model_wrote_stays_text
            a_pull_request_from_a_fork_is_reviewed_and_merged
            a_push_that_races_the_merge_is_not_merged
            a_head_that_moves_during_the_review_gets_nothing_from_it
            an_approval_carries_over_only_to_the_same_patch_and_base
            a_forged_comment_or_status_changes_nothing
            a_model_outage_merges_nothing_until_a_human_approves
            neither_an_approval_of_red_nor_an_outdated_config_lets_a_change_through
            a_draft_waits_without_a_review
            checks_labels_and_requests_for_changes_keep_the_bot_from_merging
            a_required_reviewer_is_asked_and_awaited_and_the_hourly_limit_holds
            pull_requests_that_share_a_head_get_the_worst_status
            a_forge_that_fails_halfway_leaves_the_gate_closed_and_the_next_run_completes
            a_job_decides_again_from_signed_state_without_a_paid_call
        );
        suite!(@each $stage, [$(#[$attribute])?], holds,
            a_hold_ends_only_when_the_model_calls_it_fixed_and_its_lines_have_changed
            a_fix_elsewhere_counts_if_that_place_has_changed_and_for_as_long_as_it_stays
            the_model_is_shown_what_was_dismissed_and_why
            a_suggestion_is_a_block_where_the_forge_has_those
        );
        suite!(@each $stage, [$(#[$attribute])?], conversation,
            places_link_to_their_lines
            a_reply_on_its_line_dismisses_a_finding_and_shows_there
            a_reply_below_a_forged_marker_dismisses_nothing
            anybody_gets_the_help_once
            the_doctor_finds_a_login_that_does_not_exist
        );
        suite!(@each $stage, [$(#[$attribute])?], status,
            an_agent_that_acts_only_on_the_status_gets_from_orange_to_the_merge
            the_status_names_who_acts_also_before_the_gate_has_run_again
        );
        suite!(@each $stage, [$(#[$attribute])?], notices,
            a_human_is_called_once_for_each_wait_and_a_failed_notice_is_tried_again
            a_red_base_and_a_revert_are_told_once
        );
        suite!(@each $stage, [$(#[$attribute])?], merging,
            a_green_that_waits_for_ci_is_not_merged_under_an_older_config
            a_security_concern_and_a_high_risk_outlive_an_unrelated_push
            a_lock_file_among_the_main_code_is_no_green
            a_head_without_a_review_is_no_green_and_a_request_for_one_ends_with_its_head
            the_line_updates_one_at_a_time_and_a_failure_makes_way
            an_update_keeps_an_approval_and_a_hold
            a_conflict_is_named_once_and_no_merge_is_tried
            a_red_base_stops_merging_until_it_is_green_again
            onto_a_red_base_goes_what_passed_that_check_or_is_approved_anew
            the_revert_of_the_bots_merge_is_excused_only_while_the_base_is_red
            a_lock_file_alone_is_merged_once_its_update_is_verified
            a_stacked_pull_request_follows_its_merged_parent
            a_scheduled_run_makes_up_for_missed_events
            the_doctor_warns_of_merging_without_a_line_and_of_a_brake_that_sees_nothing
        );
    };
    (@each $stage:ty, $attributes:tt, $module:ident, $($name:ident)*) => {
        $(suite!(@one $stage, $attributes, $module, $name);)*
    };
    (@one $stage:ty, [$(#[$attribute:meta])?], $module:ident, $name:ident) => {
        #[test]
        $(#[$attribute])?
        fn $name() {
            crate::gate::$module::$name::<$stage>();
        }
    };
}

mod gitea {
    mod protect;
    mod special;

    pub(super) use crate::support::gate::gitea::instance::wait_until;
    use crate::support::gate::gitea::{Gitea, instance, is_by, proxy};

    suite!(Gitea, #[ignore = "needs Gitea; .ci/run starts one"]);
}

pub(crate) mod github {
    mod accounts;
    mod calls;
    mod client;
    mod merging;
    mod protect;
    mod safeguards;

    pub(crate) use crate::support::gate::github::GitHub;
    use crate::support::gate::github::{Account, Api, app, openapi, status_rule};

    suite!(GitHub);
}

pub(crate) mod gitlab {
    mod behaviours;
    mod protect;

    pub(crate) use crate::support::gate::gitlab::GitLabStage;
    use crate::support::gate::gitlab::{GitLab, PROJECT, refusal};

    suite!(GitLabStage);
}
