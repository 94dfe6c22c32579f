//! A client of the OpenAI-compatible chat API. This is all the I/O that drafting does.

use std::net::IpAddr;
use std::time::{Duration, SystemTime};

use itertools::Itertools;
use serde::Serialize;
use serde_json::{Value, json};
use ureq::http::Uri;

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

#[derive(Serialize)]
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
    /// Whether the server stopped the model before it had finished.
    pub is_truncated: bool,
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
}

enum ChatError {
    /// Worth another attempt, after this pause if the server asked for one.
    Transient(String, Option<Duration>),
    Permanent(String),
}

impl Chat {
    /// Fails, with the reason, on an endpoint or a key that no request could carry.
    pub fn new(settings: ChatSettings) -> Result<Chat, &'static str> {
        let url = format!("{}/chat/completions", settings.endpoint.trim_end_matches('/'));
        let url = (url.parse::<Uri>().ok())
            .filter(|url| matches!(url.scheme_str(), Some("http" | "https")))
            .ok_or("`--endpoint` must be an http or https URL, such as http://localhost:8080/v1")?;
        if settings.key.iter().any(|key| !key.chars().all(|c| c.is_ascii_graphic())) {
            return Err("CEC_API_KEY holds a space or another character that no key has");
        }
        // A redirect would take the description and the code to a host that the user did not name.
        let mut config = ureq::Agent::config_builder()
            .max_redirects(0)
            .http_status_as_error(false)
            .timeout_global(Some(settings.timeout));
        let host = url.host().unwrap_or_default().trim_matches(['[', ']']);
        if host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback()) {
            config = config.proxy(None);
        }
        Ok(Chat { agent: config.build().new_agent(), url, settings })
    }

    /// The model's next message, or why there is none. `progress` is told of each retry.
    pub fn reply(&self, messages: &[Message], progress: &dyn Fn(&str)) -> Result<Reply, String> {
        let ChatSettings { model, max_tokens, .. } = &self.settings;
        let mut body = json!({ "model": model, "temperature": TEMPERATURE, "messages": messages });
        if let Some(limit) = max_tokens {
            body["max_tokens"] = (*limit).into();
        }
        let (body, mut attempt) = (body.to_string(), 1);
        loop {
            let (reason, pause) = match self.post(&body) {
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
            progress(&format!("{reason}; trying again in {} s", pause.as_secs_f64()));
            std::thread::sleep(pause);
            attempt += 1;
        }
    }

    fn post(&self, body: &str) -> Result<Reply, ChatError> {
        let mut request = self.agent.post(&self.url).content_type("application/json");
        if let Some(key) = &self.settings.key {
            request = request.header("Authorization", format!("Bearer {key}"));
        }
        let mut response = request.send(body).map_err(|error| self.classify(&error))?;
        let bytes = response.body_mut().with_config().limit(MOST_BYTES).read_to_vec();
        let bytes = bytes.map_err(|error| self.classify(&error))?;
        let document: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        let status = response.status();
        if status.is_success() && document["choices"][0]["message"].is_object() {
            let choice = &document["choices"][0];
            let text = content(&choice["message"]["content"]);
            let is_secret = self.settings.key.iter().any(|key| key.len() >= SHORTEST_SECRET);
            let text = if is_secret { self.without_key(&text) } else { text };
            return Ok(Reply { text, is_truncated: choice["finish_reason"] == "length" });
        }
        if status.is_success() {
            return Err(ChatError::Transient("the endpoint sent no chat completion".into(), None));
        }
        let said = document["error"]["message"].as_str().or(document["error"].as_str());
        let said = said.map(|said| format!(" ({:.300})", self.without_key(said)));
        let reason = format!("the endpoint answered {status}{}", said.unwrap_or_default());
        let asked = response.headers().get("retry-after");
        let asked = asked.and_then(|it| pause_in(it.to_str().ok()?.trim()));
        Err(match status.as_u16() {
            408 | 429 | 500.. => ChatError::Transient(reason, asked),
            401 | 403 => {
                ChatError::Permanent(format!("{reason}; the key is read from CEC_API_KEY"))
            }
            _ => ChatError::Permanent(reason),
        })
    }

    fn classify(&self, error: &ureq::Error) -> ChatError {
        let reason = self.without_key(&format!("the request to the endpoint failed: {error}"));
        match error {
            ureq::Error::Timeout(_) => {
                let seconds = self.settings.timeout.as_secs_f64();
                ChatError::Transient(format!("the endpoint did not answer in {seconds} s"), None)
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
