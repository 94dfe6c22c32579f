//! Messages to and from the editor.

use std::io::{self, BufRead, ErrorKind, Read, Write};

use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response};
use lsp_types::notification::{Notification as Method, Progress, ShowMessage};
use lsp_types::request::{Request as _, WorkDoneProgressCreate};
use lsp_types::{MessageType, ShowMessageParams};
use serde_json::{Value, json};

use super::uris::Spellings;

pub enum Incoming {
    Message(Message),
    /// Framed properly, so that the next message can still be read.
    Garbled(serde_json::Error),
    End,
}

/// Unlike `Message::read`, this trusts no length with memory, and survives a garbled message.
pub fn read(input: &mut impl BufRead) -> io::Result<Incoming> {
    let malformed =
        || io::Error::new(ErrorKind::InvalidData, "expected a header with `Content-Length`");
    let mut length = None;
    loop {
        let mut line = String::new();
        if input.read_line(&mut line)? == 0 {
            return Ok(Incoming::End);
        } else if line.trim().is_empty() {
            break;
        }
        let (name, value) = line.split_once(':').ok_or_else(malformed)?;
        if name.eq_ignore_ascii_case("Content-Length") {
            length = value.trim().parse::<u64>().ok();
        }
    }
    let (length, mut body) = (length.ok_or_else(malformed)?, Vec::new());
    if (input.take(length).read_to_end(&mut body)? as u64) < length {
        return Ok(Incoming::End);
    }
    let message = serde_json::from_str(&String::from_utf8_lossy(&body));
    Ok(message.map_or_else(Incoming::Garbled, Incoming::Message))
}

/// Why a request gets no result.
pub struct RequestError(pub ErrorCode, pub String);

impl RequestError {
    pub fn because(reason: impl Into<String>) -> RequestError {
        RequestError(ErrorCode::RequestFailed, reason.into())
    }
}

pub struct Client<'a> {
    output: &'a mut dyn Write,
    pub shows_progress: bool,
    pub spellings: Spellings,
    /// The token of the progress that is on show.
    progress: Option<i32>,
    tokens: i32,
}

impl<'a> Client<'a> {
    pub fn new(output: &'a mut dyn Write) -> Client<'a> {
        Client {
            output,
            shows_progress: false,
            spellings: Spellings::default(),
            progress: None,
            tokens: 0,
        }
    }

    fn send(&mut self, message: impl Into<Message>) -> io::Result<()> {
        message.into().write(&mut self.output)
    }

    pub fn notify<N: Method>(&mut self, params: N::Params) -> io::Result<()> {
        let mut notification = Notification::new(N::METHOD.into(), params);
        self.spellings.restore(&mut notification.params);
        self.send(notification)
    }

    pub fn respond(
        &mut self,
        id: RequestId,
        result: Result<Value, RequestError>,
    ) -> io::Result<()> {
        self.send(match result {
            Ok(mut value) => {
                self.spellings.restore(&mut value);
                Response::new_ok(id, value)
            }
            Err(RequestError(code, message)) => Response::new_err(id, code as i32, message),
        })
    }

    pub fn warn(&mut self, message: impl std::fmt::Display) -> io::Result<()> {
        let message = format!("cec: {message}");
        self.notify::<ShowMessage>(ShowMessageParams { typ: MessageType::WARNING, message })
    }

    pub fn begin_progress(&mut self) -> io::Result<()> {
        if !self.shows_progress || self.progress.is_some() {
            return Ok(());
        }
        self.tokens = self.tokens.wrapping_add(1);
        let token = *self.progress.insert(self.tokens);
        let method = WorkDoneProgressCreate::METHOD.into();
        self.send(Request::new(token.into(), method, json!({ "token": token })))?;
        self.report(token, json!({ "kind": "begin", "title": "cec", "message": "checking" }))
    }

    pub fn end_progress(&mut self) -> io::Result<()> {
        self.progress.take().map_or(Ok(()), |token| self.report(token, json!({ "kind": "end" })))
    }

    fn report(&mut self, token: i32, value: Value) -> io::Result<()> {
        let params = json!({ "token": token, "value": value });
        self.send(Notification::new(Progress::METHOD.into(), params))
    }
}
