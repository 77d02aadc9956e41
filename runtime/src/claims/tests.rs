use super::Claims;

#[test]
fn a_claim_holds_until_it_is_dropped_or_its_owner_dies() {
    let folder = tempfile::tempdir().unwrap();
    let open = || Claims::open(folder.path().into()).unwrap();
    let (ours, theirs) = (open(), open());
    let claim = ours.try_claim("a").unwrap().unwrap();
    assert!(ours.try_claim("a").unwrap().is_none() && theirs.try_claim("a").unwrap().is_none());
    drop(claim);
    assert!(theirs.try_claim("a").unwrap().is_some());

    // A process that is killed leaves its files, and no lock.
    std::fs::write(folder.path().join("dead.owner"), "").unwrap();
    std::fs::hard_link(folder.path().join("dead.owner"), folder.path().join("b")).unwrap();
    assert!(open().try_claim("b").unwrap().is_some());
    drop((ours, theirs));
    let left: Vec<_> = folder.path().read_dir().unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert_eq!(left, ["open"]);
}

#[test]
#[cfg(target_os = "linux")]
fn claims_take_no_file_descriptors() {
    let folder = tempfile::tempdir().unwrap();
    let claims = Claims::open(folder.path().into()).unwrap();
    let held: Vec<_> = (0..2000).map(|run| claims.try_claim(&run.to_string()).unwrap().unwrap()).collect();
    assert!(std::fs::read_dir("/proc/self/fd").unwrap().count() < held.len() / 10);
}
