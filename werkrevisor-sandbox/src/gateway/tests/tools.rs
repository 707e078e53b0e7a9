use std::collections::BTreeMap;

use werkrevisor_core::internal::config::Sandboxing;

use super::support::sandboxing;
use crate::gateway::Network;

#[test]
fn each_tool_is_led_to_its_index() {
    let network = Network::new(&sandboxing(&[]), &[]).unwrap();
    let variables = BTreeMap::from_iter(network.environment());
    assert_eq!(variables["npm_config_registry"], "https://npm.test/");
    assert_eq!(variables["PIP_INDEX_URL"], "http://pip.test:8080/simple");
    assert_eq!(variables["PIP_TRUSTED_HOST"], "pip.test:8080");
    assert_eq!((&*variables["GOPROXY"], &*variables["GOSUMDB"]), ("https://go.test", "off"));

    let files = BTreeMap::from_iter(network.files());
    let text = |path| str::from_utf8(&files[path]).unwrap();
    let cargo: toml::Table = text("/.cargo/config.toml").parse().unwrap();
    let source = &cargo["source"][cargo["source"]["crates-io"]["replace-with"].as_str().unwrap()];
    assert_eq!(source["registry"].as_str(), Some("sparse+https://cargo.test/index/"));
    assert!(
        text("/etc/werkrevisor/settings.xml").contains("<url>https://maven.test/a&amp;b</url>")
    );
}

#[test]
fn without_indexes_tools_keep_their_own_and_only_trust_the_proxy() {
    let network = Network::new(&Sandboxing::default(), &[]).unwrap();
    let variables = BTreeMap::from_iter(network.environment());
    assert!(!variables.contains_key("PIP_INDEX_URL") && !variables.contains_key("GOSUMDB"));

    let files = BTreeMap::from_iter(network.files());
    assert!(files.keys().all(|path| path.starts_with("/etc/werkrevisor/")));
    let trusted = str::from_utf8(&files[variables["SSL_CERT_FILE"].as_str()]).unwrap();
    assert!(trusted.starts_with("-----BEGIN CERTIFICATE-----") && !trusted.contains("KEY-----"));
}
