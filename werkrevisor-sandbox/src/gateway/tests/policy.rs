//! Nothing here makes a connection.

use std::net::SocketAddr;

use hyper::Method;
use werkrevisor_core::checks::Ecosystem;
use werkrevisor_core::checks::Standing::{Allowed, Index, Unknown};
use werkrevisor_core::internal::config::Sandboxing;

use super::support::{patterns, sandboxing};
use crate::gateway::policy::{Policy, Refusal, Target, only_public};

fn at(address: &str) -> SocketAddr {
    SocketAddr::new(address.parse().unwrap(), 443)
}

#[test]
fn the_public_indexes_are_exact_hosts() {
    let policy = Policy::new(&Sandboxing::default(), &[]).unwrap();
    let indexes = "registry.npmjs.org pypi.org static.crates.io proxy.golang.org repo1.maven.org";
    for host in indexes.split(' ') {
        assert_eq!(policy.standing(host, Some(443)), Index);
        assert_eq!(policy.standing(host, Some(22)), Unknown);
        assert_eq!(policy.standing(&format!("x.{host}"), Some(443)), Unknown);
        assert_eq!(policy.standing(&format!("{host}.test"), Some(443)), Unknown);
    }
    assert_eq!(policy.standing("github.com", Some(443)), Unknown);
}

#[test]
fn an_index_replaces_the_public_hosts_of_its_ecosystem() {
    let mut sandbox = sandboxing(&[]);
    sandbox.indexes.retain(|ecosystem, _| *ecosystem == Ecosystem::Pip);
    let policy = Policy::new(&sandbox, &[]).unwrap();
    assert_eq!(policy.standing("pip.test", Some(8080)), Index);
    assert_eq!(policy.standing("pip.test", Some(8081)), Unknown);
    assert_eq!(policy.standing("pypi.org", Some(443)), Unknown);
    assert_eq!(policy.standing("files.pythonhosted.org", None), Unknown);
    assert_eq!(policy.standing("registry.npmjs.org", Some(443)), Index);
}

#[test]
fn an_index_with_a_broken_address_is_an_error() {
    let sandbox = toml::from_str("indexes.npm = 'https://[npm.test'").unwrap();
    let error = Policy::new(&sandbox, &[]).err().unwrap();
    assert_eq!(error.to_string(), "https://[npm.test in [sandbox] indexes is no valid address");
}

#[test]
fn only_the_hosts_config_opens_other_ports() {
    let sandbox = sandboxing(&[("db.test", at("10.0.0.1"))]);
    let policy = Policy::new(&sandbox, &patterns(&["api.test", "db.test", "go.test"])).unwrap();
    let admit = |url: &str| policy.admit(&Target::of(&url.parse().unwrap()).unwrap(), &Method::PUT);
    assert!(matches!(admit("https://API.test./"), Ok(())));
    assert!(matches!(admit("https://api.test:8443/"), Err(Refusal::Port)));
    assert!(matches!(admit("https://db.test:8443/"), Ok(())));
    assert!(matches!(admit("https://npm.test/"), Err(Refusal::Method)));
    assert!(matches!(admit("https://go.test/"), Ok(())));
    assert_eq!(policy.standing("api.test", Some(80)), Allowed);
    assert_eq!(policy.standing("api.test", Some(8443)), Unknown);
}

#[test]
fn the_narrowest_address_counts_and_allows_nothing() {
    let [wide, narrow, exact] = ["10.0.0.1", "10.0.0.2", "10.0.0.3"].map(at);
    let sandbox = sandboxing(&[("*.test", wide), ("*.b.test", narrow), ("a.b.test", exact)]);
    let policy = Policy::new(&sandbox, &[]).unwrap();
    let addresses = ["b.test", "c.b.test", "a.b.test", "test"].map(|host| policy.address(host));
    assert_eq!(addresses, [Some(wide), Some(narrow), Some(exact), None]);
    assert_eq!(policy.standing("a.b.test", Some(443)), Unknown);
}

#[test]
fn one_address_that_is_not_public_refuses_a_name() {
    let public = ["11.0.0.1", "100.128.0.1", "172.32.0.1", "2a00::1", "64:ff9b::b00:1"].map(at);
    assert_eq!(only_public(public.into()).unwrap(), public);
    let others = "0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 127.0.0.2 169.254.0.1 172.16.0.1 192.0.0.1 \
        192.0.2.1 192.168.0.1 198.19.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::a00:1 \
        ::ffff:127.0.0.1 64:ff9b::a00:1 64:ff9b:1::1 2001::1 2001:db8::1 2002:a00:1::1 fc00::1 \
        fe80::1 fec0::1 ff02::1";
    for other in others.split(' ') {
        let refusal = only_public(vec![public[0], at(other)]);
        assert!(matches!(refusal, Err(Refusal::Private)), "{other}");
    }
}
