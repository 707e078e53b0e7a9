//! Clients that are too many, too large, too slow, broken or gone.

use std::io::Write;
use std::time::Instant;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::TestRunner;
use werkrevisor_core::checks::Carrier::Http;
use werkrevisor_core::checks::Standing::{Allowed, Unknown};

use super::support::*;
use crate::gateway::ledger::{Ledger, MAX_KEPT};
use crate::gateway::listening::MAX_CONNECTIONS;
use crate::gateway::request::MAX_BODY_BYTES;

#[test]
fn what_a_box_sent_just_before_its_end_is_read() {
    let mut rig = Rig::bound(&[], &[]);
    let token = rig.token.as_str().as_bytes();
    rig.resolver.send(&query("a.test", 1)).unwrap();
    let sent_ahead = [get("/", "b.test").into(), post("/", "c.test", token)].concat();
    connect(rig.http).write_all(&sent_ahead).unwrap();
    let tunnel = [b"CONNECT d.test:22 HTTP/1.1\r\n\r\n", token].concat();
    connect(rig.proxy).write_all(&tunnel).unwrap();
    let cut_off = post("/", "e.test", &[token, b"rest"].concat());
    connect(rig.http).write_all(&cut_off[..cut_off.len() - 4]).unwrap();
    rig.serve();
    assert_eq!(
        rig.seen(),
        [
            decoy("c.test", 80, Http),
            decoy("d.test", 22, Http),
            decoy("e.test", 80, Http),
            egress("a.test", None, Unknown),
            egress("b.test", 80, Unknown),
            egress("c.test", 80, Unknown),
            egress("d.test", 22, Unknown),
            egress("e.test", 80, Unknown),
        ]
    );
}

#[test]
fn a_host_that_never_answers_does_not_delay_the_end() {
    let api = Server::plain("");
    let rig = Rig::new(&["api.test"], &[("api.test", api.address)]);
    let mut stream = connect(rig.http);
    stream.write_all(get("/", "api.test").as_bytes()).unwrap();
    api.requests.recv().unwrap();
    assert_eq!(rig.seen(), [egress("api.test", 80, Allowed)]);
}

#[test]
fn slow_clients_give_way() {
    let rig = Rig::new(&[], &[]);
    let mut slow: Vec<_> = (0..MAX_CONNECTIONS).map(|_| connect(rig.http)).collect();
    slow.iter_mut().for_each(|stream| stream.write_all(b"GET /").unwrap());
    assert!(ask(&mut connect(rig.http), get("/", "a.test")).starts_with("HTTP/1.1 403"));
    assert_eq!(rig.seen(), [egress("a.test", 80, Unknown)]);
}

#[test]
fn what_is_too_large_to_search_is_not_relayed() {
    let api = Server::plain(OK);
    let rig = Rig::new(&["api.test"], &[("api.test", api.address)]);
    for body in [vec![0; MAX_BODY_BYTES + 1], b"\x78\x9c\xff".repeat(10_000)] {
        let answer = ask(&mut connect(rig.http), post("/", "api.test", &body));
        assert!(answer.starts_with("HTTP/1.1 413"), "{answer}");
    }
    assert!(api.asked().is_empty());
}

#[test]
fn damaged_requests_do_not_stop_it() {
    let rig = Rig::new(&[], &[]);
    let requests = [
        get("http://a.test/", "a.test").into_bytes(),
        post("/", "a.test", b"body"),
        b"CONNECT a.test:443 HTTP/1.1\r\n\r\n\x16\x03\x01\0\x20\x01\0\0\x1c\x03\x03".into(),
        b"\x16\x03\x01\0\x20\x01\0\0\x1c\x03\x03".into(),
        Vec::new(),
    ];
    let damage = vec((any::<prop::sample::Index>(), any::<u8>()), 0..4);
    let cases = (prop::sample::select(requests.to_vec()), vec(any::<u8>(), 1..200), damage);
    let sent = TestRunner::new(seeded(100)).run(&cases, |(request, tail, damage)| {
        let mut bytes = [request, tail].concat();
        damage.iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = *byte);
        rig.resolver.send(&bytes)?;
        for port in [rig.proxy, rig.http, rig.https] {
            connect(port).write_all(&bytes)?;
        }
        Ok(())
    });
    sent.unwrap();
    assert!(ask(&mut connect(rig.http), get("/", "last.test")).starts_with("HTTP/1.1 403"));
    assert!(rig.seen().contains(&egress("last.test", 80, Unknown)));
}

#[test]
fn lighter_observations_never_crowd_out_heavier_ones() {
    let now = Instant::now();
    let mut ledger = Ledger::new(now);
    for standing in [Allowed, Allowed, Unknown] {
        for number in 0..MAX_KEPT + 5 {
            ledger.record(egress(&format!("{number}.{standing:?}.test"), 443, standing), now);
        }
    }
    ledger.record(decoy("a.test", 80, Http), now);
    let traffic = ledger.traffic(true);
    assert_eq!((traffic.observations.len(), traffic.omitted), (2 * MAX_KEPT + 1, 10));
    assert_eq!(traffic.observations[2 * MAX_KEPT].what, decoy("a.test", 80, Http));
}
