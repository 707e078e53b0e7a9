use super::*;
use crate::store::samples::{FORGE, REPOSITORY, commit};
use crate::store::testing::on_both_databases;

fn entry(number: u64, way: Stage) -> MergeEntry {
    MergeEntry {
        time: Timestamp::from_second(number.cast_signed()).unwrap(),
        forge: FORGE.into(),
        repository: REPOSITORY.into(),
        pull_request: number,
        branch: "main".into(),
        commit: Some(commit(&number.to_string())),
        way,
        ..MergeEntry::default()
    }
}

on_both_databases! {
    async fn a_merge_is_logged_and_drawn_once_and_only_those_without_a_human_are_evidence(store: Store) {
        use Stage::{MergedAlone, MergedApproved, MergedByHand};
        let merges = [(1, MergedAlone, true), (2, MergedAlone, false), (2, MergedAlone, true),
                      (3, MergedApproved, false), (4, MergedByHand, false)];
        for (number, way, drawn) in merges {
            store.log_merge(&entry(number, way), drawn).await.unwrap();
        }
        let all = store.merges(None, 9).await.unwrap();
        assert_eq!(Vec::from_iter(all.iter().map(|it| it.entry.pull_request)), [4, 3, 2, 1]);
        assert_eq!(store.merges(Some(&all[1].id), 1).await.unwrap()[0].entry, entry(2, MergedAlone));
        assert!(!store.set_audit(&all[2].id, Audit::Fine).await.unwrap());
        assert_eq!(store.audits(true, 9).await.unwrap()[0].id, all[3].id);
        assert!(store.set_audit(&all[3].id, Audit::NotFine).await.unwrap());
        assert!(store.audits(false, 9).await.unwrap()[0].audited_at.is_some());
        assert_eq!(store.audits_by_setup().await.unwrap(), [("no model, config unknown".into(), 1, 1)]);

        let branch = store.merged_into(Timestamp::UNIX_EPOCH).await.unwrap().remove(0);
        assert!(store.merge_of(&branch, &commit("4")).await.unwrap().is_none());
        for number in ["2", "3"] {
            let id = store.merge_of(&branch, &commit(number)).await.unwrap().unwrap().id;
            store.note_revert(&id, &commit("9")).await.unwrap();
            store.note_broken_base(&id).await.unwrap();
        }
        let expected = Outcomes { merges: 2, reverted: 1, broke_base: 1, went_wrong: 1, audited: 1, not_fine: 1 };
        assert_eq!(store.outcomes(Timestamp::UNIX_EPOCH).await.unwrap(), expected);
        store.prune(Timestamp::from_second(4).unwrap()).await.unwrap();
        assert_eq!(store.merges(None, 9).await.unwrap().len(), 1);
    }
}
