//! The vendors of models, where their servers are, and the keys for them.

use std::fmt;

use anyhow::Result;
use reqwest::Url;

use crate::sys::error::bad_input;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provider {
    OpenAi,
    Anthropic,
    Gemini,
    Ollama,
}

const OLLAMA_PORT: u16 = 11434;
/// Ollama's own hosted service. Its clients reach this bare host by HTTPS, and not on the usual port.
const OLLAMA_CLOUD: &str = "ollama.com";

/// The conventions of a provider's own service and tools.
struct Vendor {
    name: &'static str,
    base_url: &'static str,
    /// The environment variable from which the vendor's own tools take another base URL.
    url_variable: Option<&'static str>,
    key_variables: &'static [&'static str],
    /// The parts of the path after the host, each of which a base URL may hold already.
    version: &'static str,
    route: &'static str,
}

impl Provider {
    const ALL: [Self; 4] = [Self::OpenAi, Self::Anthropic, Self::Gemini, Self::Ollama];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|provider| provider.vendor().name == name)
    }

    fn vendor(self) -> Vendor {
        match self {
            Self::OpenAi => Vendor {
                name: "openai",
                base_url: "https://api.openai.com",
                url_variable: Some("OPENAI_BASE_URL"),
                key_variables: &["OPENAI_API_KEY"],
                version: "/v1",
                route: "/chat/completions",
            },
            Self::Anthropic => Vendor {
                name: "anthropic",
                base_url: "https://api.anthropic.com",
                url_variable: Some("ANTHROPIC_BASE_URL"),
                key_variables: &["ANTHROPIC_API_KEY"],
                version: "/v1",
                route: "/messages",
            },
            Self::Gemini => Vendor {
                name: "gemini",
                base_url: "https://generativelanguage.googleapis.com",
                url_variable: None,
                key_variables: &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
                version: "/v1beta/openai",
                route: "/chat/completions",
            },
            Self::Ollama => Vendor {
                name: "ollama",
                base_url: "http://127.0.0.1:11434",
                url_variable: Some("OLLAMA_HOST"),
                key_variables: &["OLLAMA_API_KEY"],
                version: "/api",
                route: "/chat",
            },
        }
    }

    pub fn key_variable(self) -> &'static str {
        self.vendor().key_variables[0]
    }

    /// The address of the chat route under a base URL, as the vendor's own clients take it.
    fn route_under(self, base: &str) -> Option<Url> {
        let mut url = self.parse_base(base)?;
        let Vendor { version, route, .. } = self.vendor();
        let path = url.path().trim_end_matches('/');
        let path = path.strip_suffix(route).unwrap_or(path);
        let path = match self {
            // Servers that speak OpenAI's format have paths of all kinds, so a given one is kept.
            Self::OpenAi | Self::Gemini if !path.is_empty() => path.to_owned(),
            _ => format!("{}{version}", path.trim_end_matches(version).trim_end_matches("/v1")),
        };
        url.set_path(&format!("{path}{route}"));
        (matches!(url.scheme(), "http" | "https") && url.has_host()).then_some(url)
    }

    /// A base URL may be a bare host, as `OLLAMA_HOST` often is.
    fn parse_base(self, base: &str) -> Option<Url> {
        if base.contains("://") {
            return Url::parse(base).ok();
        }
        let mut url = Url::parse(&format!("http://{base}")).ok()?;
        if self == Self::Ollama && url.host_str() == Some(OLLAMA_CLOUD) && url.port().is_none() {
            url.set_scheme("https").ok()?;
        } else if self == Self::Ollama && !base.contains(':') {
            url.set_port(Some(OLLAMA_PORT)).ok()?;
        }
        Some(url)
    }
}

/// A model as its server knows it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ServedModel {
    pub provider: Provider,
    pub name: String,
}

impl fmt::Display for ServedModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.provider.vendor().name, self.name)
    }
}

/// It has no `Debug`, so that the key cannot be printed by accident.
#[derive(Clone)]
pub struct Server {
    pub url: Url,
    pub key: Option<String>,
    /// Whether it is not the vendor's own server. It may then be any that speaks that format.
    pub is_custom: bool,
}

fn variable(name: &str) -> Option<String> {
    let value = std::env::var_os(name)?.to_string_lossy().trim().to_owned();
    (!value.is_empty()).then_some(value)
}

impl Server {
    pub fn find(provider: Provider, base_url: Option<String>) -> Result<Self> {
        let vendor = provider.vendor();
        let from_environment =
            || vendor.url_variable.and_then(|name| Some((name, variable(name)?)));
        let given = base_url.map(|url| ("--base-url", url)).or_else(from_environment);
        let (origin, base) = given.unwrap_or(("", vendor.base_url.into()));
        let url = provider.route_under(&base).ok_or_else(|| {
            bad_input!("{origin} is not an HTTP address. Give one such as http://127.0.0.1:8080/v1")
        })?;
        let key = vendor.key_variables.iter().find_map(|name| variable(name));
        let is_custom =
            Some(url.origin()) != Url::parse(vendor.base_url).ok().map(|url| url.origin());
        let server = Self { url, key, is_custom };

        let name = provider.key_variable();
        let is_hosted = server.url.scheme() == "https" && !server.is_on_this_machine();
        match &server.key {
            None if is_hosted && provider != Provider::Ollama => Err(bad_input!(
                "{} needs a key, and {name} is not set. Put the key in that environment variable",
                server.address()
            )),
            Some(key) if !key.bytes().all(|byte| byte.is_ascii_graphic()) => Err(bad_input!(
                "{name} holds a space or a character that no key has. Copy the key into it again"
            )),
            _ => Ok(server),
        }
    }

    pub fn is_on_this_machine(&self) -> bool {
        let host = self.url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        let is_local = |ip: std::net::IpAddr| ip.is_loopback() || ip.is_unspecified();
        host == "localhost" || host.parse().is_ok_and(is_local)
    }

    /// The URL for messages, without its password and its query, which may be secrets.
    pub fn address(&self) -> String {
        self.url.origin().ascii_serialization() + self.url.path()
    }

    /// Hides the key wherever `text` has it. A key shorter than `shortest` is left, since it is a
    /// placeholder such as `x` that ordinary text may hold.
    pub fn without_key(&self, text: &str, shortest: usize) -> String {
        match &self.key {
            Some(key) if key.len() >= shortest => text.replace(key, "[key]"),
            _ => text.to_owned(),
        }
    }
}

#[test]
fn a_base_url_may_be_given_with_or_without_its_version_and_route() {
    use Provider::*;
    for (provider, base, expected) in [
        (OpenAi, "http://h:1", "http://h:1/v1/chat/completions"),
        (OpenAi, "https://h/api/v1/?version=2", "https://h/api/v1/chat/completions?version=2"),
        (OpenAi, "http://h/v1/chat/completions", "http://h/v1/chat/completions"),
        (Gemini, "https://h", "https://h/v1beta/openai/chat/completions"),
        (Anthropic, "http://h/proxy", "http://h/proxy/v1/messages"),
        (Anthropic, "http://h/v1/", "http://h/v1/messages"),
        (Ollama, "h", "http://h:11434/api/chat"),
        (Ollama, "ollama.com", "https://ollama.com/api/chat"),
        (Ollama, "h:7/v1", "http://h:7/api/chat"),
    ] {
        assert_eq!(provider.route_under(base).unwrap().as_str(), expected);
    }
    assert_eq!(OpenAi.route_under("ftp://h"), None);
}
