//! A client of the OpenAI-compatible chat API. This is all the I/O that drafting does.

use std::cell::Cell;
use std::io::ErrorKind;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use itertools::Itertools;
use serde::Serialize;
use serde_json::{Value, json};
use ureq::http::{StatusCode, Uri};
use ureq::tls::{RootCerts, TlsConfig};

const TEMPERATURE: f64 = 0.4;
const ATTEMPTS: u32 = 4;
/// It doubles with each attempt.
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(120);
const MOST_BYTES: u64 = 4 << 20;
/// Local servers take any key, and one as short as `none` may well be a word of a spec.
const SHORTEST_SECRET: usize = 8;

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Speaker {
    System,
    User,
    Assistant,
}

#[derive(Clone, Serialize)]
pub struct Message {
    role: Speaker,
    content: String,
}

impl Message {
    pub fn new(role: Speaker, content: impl Into<String>) -> Message {
        Message { role, content: content.into() }
    }
}

pub struct Reply {
    pub text: String,
    /// The `finish_reason`, if the model did not come to its own end.
    pub cut_by: Option<String>,
}

pub struct ChatSettings {
    pub endpoint: String,
    pub model: String,
    pub key: Option<String>,
    pub timeout: Duration,
    pub max_tokens: Option<u32>,
}

pub struct Chat {
    agent: ureq::Agent,
    url: Uri,
    settings: ChatSettings,
    dialect: Cell<Dialect>,
}

/// Reasoning models refuse the parameters that all others take, and only a refusal tells which is which.
#[derive(Clone, Copy, Default, PartialEq)]
struct Dialect {
    has_fixed_temperature: bool,
    limits_completion_tokens: bool,
}

impl Dialect {
    fn after_refusal(self, body: &str) -> Dialect {
        let is_unknown = body.contains("max_completion_tokens") || body.contains("support");
        Dialect {
            has_fixed_temperature: self.has_fixed_temperature || body.contains("temperature"),
            limits_completion_tokens: self.limits_completion_tokens
                || body.contains("max_tokens") && is_unknown,
        }
    }
}

enum ChatError {
    /// Worth another attempt, after this pause if the server asked for one.
    Transient(String, Option<Duration>),
    /// The request is to be put in other terms.
    Unsupported(Dialect),
    Permanent(String),
}

impl Chat {
    /// Fails, with the reason, on an endpoint or a key that no request could carry.
    pub fn new(settings: ChatSettings) -> Result<Chat, &'static str> {
        let url = (completions_url(&settings.endpoint).parse::<Uri>().ok())
            .filter(|url| matches!(url.scheme_str(), Some("http" | "https")))
            .ok_or("`--endpoint` must be an http or https URL, such as http://localhost:8080/v1")?;
        if settings.key.iter().any(|key| !key.chars().all(|c| c.is_ascii_graphic())) {
            return Err("CEC_API_KEY holds a space or another character that no key has");
        }
        #[expect(deprecated, reason = "it has no post-quantum key exchange, but builds in seconds")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(provider);
        // A redirect would take the description and the code to a host that the user did not name.
        let mut config = ureq::Agent::config_builder()
            .tls_config(tls.build())
            .max_redirects(0)
            .http_status_as_error(false);
        let host = url.host().unwrap_or_default().trim_matches(['[', ']']);
        if host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback()) {
            config = config.proxy(None);
        }
        Ok(Chat { agent: config.build().new_agent(), url, settings, dialect: Cell::default() })
    }

    /// The model's next message, or why there is none. `progress` is told of each retry.
    pub fn reply(
        &self,
        messages: &[Message],
        deadline: Instant,
        progress: &dyn Fn(&str),
    ) -> Result<Reply, String> {
        let mut attempt = 1;
        let time_left = || deadline.saturating_duration_since(Instant::now());
        loop {
            let timeout = self.settings.timeout.min(time_left());
            let (reason, pause) = match self.post(messages, timeout) {
                Err(ChatError::Unsupported(dialect)) => {
                    self.dialect.set(dialect);
                    continue;
                }
                Ok(reply) => return Ok(reply),
                Err(ChatError::Permanent(reason)) => return Err(reason),
                Err(ChatError::Transient(reason, asked)) => {
                    (reason, asked.unwrap_or(FIRST_PAUSE * (1 << (attempt - 1))))
                }
            };
            if attempt == ATTEMPTS {
                return Err(format!("{reason}, in {ATTEMPTS} attempts"));
            }
            if pause > LONGEST_PAUSE {
                return Err(format!("{reason}, and asks for a wait of {} s", pause.as_secs()));
            }
            if pause >= time_left() {
                return Err(format!("{reason}, and `--budget` leaves no time to try again"));
            }
            progress(&format!("{reason}; trying again in {} s", pause.as_secs_f64()));
            std::thread::sleep(pause);
            attempt += 1;
        }
    }

    fn body(&self, messages: &[Message]) -> String {
        let Dialect { has_fixed_temperature, limits_completion_tokens } = self.dialect.get();
        let mut body = json!({ "model": self.settings.model, "messages": messages });
        if !has_fixed_temperature {
            body["temperature"] = TEMPERATURE.into();
        }
        if let Some(limit) = self.settings.max_tokens {
            let name =
                if limits_completion_tokens { "max_completion_tokens" } else { "max_tokens" };
            body[name] = limit.into();
        }
        body.to_string()
    }

    fn post(&self, messages: &[Message], timeout: Duration) -> Result<Reply, ChatError> {
        let request = self.agent.post(&self.url).config().timeout_global(Some(timeout)).build();
        let mut request = request.content_type("application/json");
        if let Some(key) = &self.settings.key {
            request = request.header("Authorization", format!("Bearer {key}"));
        }
        let mut response =
            request.send(self.body(messages)).map_err(|error| self.classify(&error))?;
        let bytes = response.body_mut().with_config().limit(MOST_BYTES).read_to_vec();
        let bytes = bytes.map_err(|error| self.classify(&error))?;
        let document: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        let (status, choice) = (response.status(), &document["choices"][0]);
        let error = [&document, &document[0], choice]
            .into_iter()
            .map(|it| &it["error"])
            .find(|it| !it.is_null());
        if status.is_success() && error.is_none() && choice["message"].is_object() {
            return Ok(self.reply_in(choice));
        }
        let error = error.unwrap_or(&Value::Null);
        let said = [&error["message"], error, &document["message"], &document["detail"]];
        let said = said.into_iter().find_map(Value::as_str);
        let said =
            said.map(|said| format!(" ({:.300})", self.without_key(said))).unwrap_or_default();
        if status.is_success() && error.is_null() {
            let reason = format!("the endpoint sent no chat completion{said}");
            return Err(ChatError::Transient(reason, None));
        }
        let reason = match status.is_success() {
            true => format!("the endpoint reported an error{said}"),
            false => format!("the endpoint answered {status}{said}"),
        };
        let asked = response.headers().get("retry-after");
        let asked = asked.and_then(|it| pause_in(it.to_str().ok()?.trim()));
        let dialect = self.dialect.get().after_refusal(&String::from_utf8_lossy(&bytes));
        Err(match code_of(status, error) {
            408 | 429 | 500.. => ChatError::Transient(reason, asked),
            401 | 403 => {
                ChatError::Permanent(format!("{reason}; the key is read from CEC_API_KEY"))
            }
            400 | 422 if dialect != self.dialect.get() => ChatError::Unsupported(dialect),
            _ => ChatError::Permanent(reason),
        })
    }

    fn reply_in(&self, choice: &Value) -> Reply {
        let text = content(&choice["message"]["content"]);
        let is_secret = self.settings.key.iter().any(|key| key.len() >= SHORTEST_SECRET);
        let reason = choice["finish_reason"].as_str().filter(|reason| *reason != "stop");
        Reply {
            text: if is_secret { self.without_key(&text) } else { text },
            cut_by: reason.map(|reason| format!("{:.40}", self.without_key(reason))),
        }
    }

    fn classify(&self, error: &ureq::Error) -> ChatError {
        let reason = self.without_key(&format!("the request to the endpoint failed: {error}"));
        match error {
            ureq::Error::Timeout(_) => {
                let seconds = self.settings.timeout.as_secs_f64();
                ChatError::Transient(format!("the endpoint did not answer in {seconds} s"), None)
            }
            // As when the certificate is not trusted.
            ureq::Error::Io(cause) if cause.kind() == ErrorKind::InvalidData => {
                ChatError::Permanent(reason)
            }
            ureq::Error::Io(_) | ureq::Error::Protocol(_) => ChatError::Transient(reason, None),
            _ => ChatError::Permanent(reason),
        }
    }

    /// Servers quote a key that they refuse.
    fn without_key(&self, text: &str) -> String {
        self.settings.key.as_ref().map_or(text.to_owned(), |key| text.replace(key, "[key]"))
    }
}

/// Keeps the query, in which Azure wants the API's version.
fn completions_url(endpoint: &str) -> String {
    const PATH: &str = "/chat/completions";
    let (base, query) = endpoint.split_at(endpoint.find(['?', '#']).unwrap_or(endpoint.len()));
    format!("{}{PATH}{query}", base.trim_end_matches('/').trim_end_matches(PATH))
}

/// A gateway that has sent its 200 already puts the real status into the error.
fn code_of(status: StatusCode, error: &Value) -> u64 {
    match status.is_success() {
        true => error["code"].as_u64().unwrap_or(StatusCode::BAD_REQUEST.as_u16().into()),
        false => status.as_u16().into(),
    }
}

/// `Retry-After` holds a number of seconds, or a date.
fn pause_in(header: &str) -> Option<Duration> {
    header.parse().map(Duration::from_secs).ok().or_else(|| {
        let date = httpdate::parse_http_date(header).ok()?;
        Some(date.duration_since(SystemTime::now()).unwrap_or_default())
    })
}

/// A string, a list of parts, or null.
fn content(content: &Value) -> String {
    match content {
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).join(""),
        _ => content.as_str().unwrap_or_default().to_owned(),
    }
}
