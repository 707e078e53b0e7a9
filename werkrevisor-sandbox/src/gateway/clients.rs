//! The files and variables that lead the usual tools to the proxy and to the indexes.

use quick_xml::escape::escape;
use werkrevisor_core::checks::Ecosystem;

use super::authority::{Authority, STORE_PASSWORD};
use super::policy::Policy;
use super::{ADDRESS, GRADLE_INIT, HOST_NAME, PROXY_PORT};

const CERTIFICATE: &str = "/etc/werkrevisor/ca.pem";
const JAVA_STORE: &str = "/etc/werkrevisor/ca.jks";
const MAVEN_SETTINGS: &str = "/etc/werkrevisor/settings.xml";
const JAVA_LOCAL_HOSTS: &str = "localhost|127.*|[::1]|0.0.0.0";

const PROXY_VARIABLES: [&str; 4] = ["http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"];
const TRUST_VARIABLES: [&str; 8] = [
    "SSL_CERT_FILE",
    "CURL_CA_BUNDLE",
    "REQUESTS_CA_BUNDLE",
    "PIP_CERT",
    "NODE_EXTRA_CA_CERTS",
    "npm_config_cafile",
    "GIT_SSL_CAINFO",
    "CARGO_HTTP_CAINFO",
];
/// What a tool sends of its own accord would be put down to the change.
const NO_PINGS: [(&str, &str); 7] = [
    ("npm_config_audit", "false"),
    ("npm_config_fund", "false"),
    ("npm_config_update_notifier", "false"),
    ("YARN_ENABLE_TELEMETRY", "0"),
    ("PIP_DISABLE_PIP_VERSION_CHECK", "1"),
    ("SCARF_ANALYTICS", "false"),
    ("DO_NOT_TRACK", "1"),
];

pub(super) fn environment(policy: &Policy) -> Vec<(&'static str, String)> {
    let mut variables = Vec::from(NO_PINGS.map(|(name, value)| (name, value.to_owned())));
    let mut set = |names: &[&'static str], value: &str| {
        variables.extend(names.iter().map(|name| (*name, value.to_owned())));
    };
    set(&PROXY_VARIABLES, &format!("http://{ADDRESS}:{PROXY_PORT}"));
    set(&["no_proxy", "NO_PROXY"], &format!("localhost,127.0.0.1,::1,0.0.0.0,{HOST_NAME}"));
    set(&TRUST_VARIABLES, CERTIFICATE);
    set(&["JAVA_TOOL_OPTIONS"], &java_options());
    if let Some(index) = policy.index(Ecosystem::Npm) {
        set(&["npm_config_registry"], &format!("{}/", index.url));
        set(
            &["YARN_NPM_REGISTRY_SERVER", "COREPACK_NPM_REGISTRY", "pnpm_config_registry"],
            index.url.as_str(),
        );
        // pnpm takes another version of itself only with a signature, which a mirror seldom has.
        set(&["npm_config_manage_package_manager_versions"], "false");
        if !index.target.tls {
            set(&["YARN_UNSAFE_HTTP_WHITELIST"], &index.target.host);
        }
    }
    if let Some(index) = policy.index(Ecosystem::Pip) {
        set(&["PIP_INDEX_URL", "UV_DEFAULT_INDEX"], index.url.as_str());
        if !index.target.tls {
            set(&["PIP_TRUSTED_HOST"], &index.target.authority());
        }
    }
    if let Some(index) = policy.index(Ecosystem::Go) {
        set(&["GOPROXY"], index.url.as_str());
        set(&["GOSUMDB"], "off");
    }
    variables
}

fn java_options() -> String {
    let proxy =
        |scheme| format!("-D{scheme}.proxyHost={ADDRESS} -D{scheme}.proxyPort={PROXY_PORT}");
    format!(
        "{} {} -Dhttp.nonProxyHosts={JAVA_LOCAL_HOSTS}|{HOST_NAME} \
         -Djavax.net.ssl.trustStore={JAVA_STORE} -Djavax.net.ssl.trustStoreType=JKS \
         -Djavax.net.ssl.trustStorePassword={STORE_PASSWORD}",
        proxy("http"),
        proxy("https"),
    )
}

pub(super) fn files(authority: &Authority, policy: &Policy) -> Vec<(&'static str, Vec<u8>)> {
    let url = |ecosystem| policy.index(ecosystem).map(|index| index.url.as_str());
    let mut files = vec![
        (CERTIFICATE, authority.pem().into()),
        (JAVA_STORE, authority.java_store()),
        (GRADLE_INIT, url(Ecosystem::Maven).map(gradle_script).unwrap_or_default().into()),
    ];
    if let Some(url) = url(Ecosystem::Maven) {
        files.push((MAVEN_SETTINGS, maven_settings(url).into()));
        // The start script of every Maven reads this, while MAVEN_ARGS needs 3.9.
        files.push(("/etc/mavenrc", format!("set -- -gs {MAVEN_SETTINGS} \"$@\"\n").into()));
    }
    if let Some(url) = url(Ecosystem::Cargo) {
        // No variable replaces a source, but Cargo reads this from every working directory.
        files.push(("/.cargo/config.toml", cargo_config(url).into()));
    }
    files
}

fn cargo_config(url: &str) -> String {
    let registry = toml::Value::from(format!("sparse+{url}/"));
    format!(
        "[source.crates-io]\nreplace-with = \"werkrevisor\"\n\n\
         [source.werkrevisor]\nregistry = {registry}\n"
    )
}

fn maven_settings(url: &str) -> String {
    format!(
        "<settings><mirrors><mirror>\
         <id>werkrevisor</id><mirrorOf>central</mirrorOf><url>{}</url>\
         </mirror></mirrors><proxies><proxy>\
         <id>werkrevisor</id><host>{ADDRESS}</host><port>{PROXY_PORT}</port>\
         <nonProxyHosts>{JAVA_LOCAL_HOSTS}</nonProxyHosts>\
         </proxy></proxies></settings>\n",
        escape(url)
    )
}

fn gradle_script(url: &str) -> String {
    let url = url.replace('\\', "\\\\").replace('\'', "\\'");
    format!(
        r"def replacePublic = {{ repositories ->
    repositories.withType(MavenArtifactRepository).configureEach {{ repository ->
        if (repository.url?.host in ['repo.maven.apache.org', 'repo1.maven.org', 'plugins.gradle.org']) {{
            repository.url = '{url}'
            repository.allowInsecureProtocol = true
        }}
    }}
}}
beforeSettings {{ settings ->
    replacePublic(settings.buildscript.repositories)
    replacePublic(settings.pluginManagement.repositories)
    replacePublic(settings.dependencyResolutionManagement.repositories)
    settings.pluginManagement.repositories.gradlePluginPortal()
}}
allprojects {{ project ->
    replacePublic(project.buildscript.repositories)
    replacePublic(project.repositories)
}}
"
    )
}
