//! The open documents, and when each is read, checked and reported.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use lsp_server::{ErrorCode, Message, Notification, Request};
use lsp_types::notification::{
    DidChangeConfiguration, DidChangeTextDocument, DidChangeWatchedFiles, DidCloseTextDocument,
    DidOpenTextDocument, DidSaveTextDocument, Exit, Initialized, Notification as Method,
    PublishDiagnostics,
};
use lsp_types::request::{Initialize, Request as _, Shutdown};
use lsp_types::{Diagnostic, PublishDiagnosticsParams, Uri};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::background::{AnalysisResult, Background};
use super::document::Document;
use super::plan::Planner;
use super::settings::{CoordinationFiles, Settings};
use super::wire::{Client, Incoming, RequestError};
use super::{Ending, LibraryFiles, ServerEvent, diagnostics, requests};
use crate::prover::engine::Prover;
use crate::prover::solver::Missing;
use crate::report::wording;
use crate::text::english::count;
use crate::verify::check;

/// How long the findings of the text before an edit stay on show, so that they do not flicker
/// when the checks are quick. Checks that take longer are shown as in progress.
const PATIENCE: Duration = Duration::from_millis(250);
/// How often restriction files and lock files are looked at while the editor is silent. They
/// change outside it too, and not every editor watches files for its servers.
const POLLING: Duration = Duration::from_millis(500);

/// The notification that follows the last diagnostics of each version.
#[derive(Clone, Serialize, Deserialize)]
struct VerdictNotification {
    uri: Uri,
    version: i32,
    conclusion: String,
    summary: String,
}

impl Method for VerdictNotification {
    type Params = VerdictNotification;
    const METHOD: &str = "cec/verdict";
}

struct OpenDocument {
    document: Document,
    coordination: CoordinationFiles,
    /// `None` while the checks are due.
    verdict: Option<VerdictNotification>,
    /// The last checks that ran to their end, whose proofs may outlive an edit.
    checked: Option<Arc<check::Verdict>>,
    shown: Shown,
}

/// Which diagnostics the editor has.
#[derive(Clone, Copy, PartialEq)]
enum Shown {
    Text,
    Checks,
    EarlierChecks,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Starting,
    Serving,
    ShutDown,
}

pub struct Server<'a> {
    client: Client<'a>,
    library_files: LibraryFiles,
    settings: Settings,
    prover: Option<&'a Prover>,
    background: Result<Background, &'a Missing>,
    /// Whether the editor can ask for a fix's edit after it has shown the fix.
    resolves_later: bool,
    phase: Phase,
    /// The latest to change is last. Any change cancels the running checks, so those that end
    /// are always of the last document that has no verdict.
    open: Vec<OpenDocument>,
    patient_until: Option<Instant>,
}

impl<'a> Server<'a> {
    pub fn new(
        client: Client<'a>,
        library_files: LibraryFiles,
        prover: Option<&'a Prover>,
        background: Result<Background, &'a Missing>,
    ) -> Server<'a> {
        let phase = Phase::Starting;
        Server {
            client,
            library_files,
            settings: Settings::default(),
            prover,
            background,
            resolves_later: false,
            phase,
            open: Vec::new(),
            patient_until: None,
        }
    }

    pub fn run(mut self, events: &Receiver<ServerEvent>) -> io::Result<Ending> {
        loop {
            let now = Instant::now();
            let wait = self.patient_until.map(|until| until.saturating_duration_since(now));
            let polling = self.open.iter().any(|it| !it.coordination.is_empty()).then_some(POLLING);
            match events.recv_timeout(wait.or(polling).unwrap_or(Duration::MAX)) {
                Ok(ServerEvent::Editor(incoming)) => match incoming? {
                    Incoming::Message(Message::Request(request)) => self.respond(request)?,
                    Incoming::Message(Message::Notification(notification)) => {
                        if notification.method == Exit::METHOD {
                            break;
                        } else if self.phase == Phase::Serving {
                            self.take_note(notification)?;
                        }
                    }
                    Incoming::Message(Message::Response(_)) => {}
                    Incoming::Garbled(error) => self.complain_of_message(&error)?,
                    Incoming::End => break,
                },
                Ok(ServerEvent::Checked(outcome)) => self.conclude_checks(*outcome)?,
                Err(RecvTimeoutError::Timeout) if wait.is_some() => self.lose_patience()?,
                Err(RecvTimeoutError::Timeout) => self.follow_files()?,
                Err(RecvTimeoutError::Disconnected) => break,
            }
            self.schedule()?;
        }
        Ok(if self.phase == Phase::ShutDown { Ending::AfterShutdown } else { Ending::Abrupt })
    }

    fn respond(&mut self, Request { id, method, mut params }: Request) -> io::Result<()> {
        self.client.spellings.make_valid(&mut params);
        let result = match (self.phase, method.as_str()) {
            (Phase::Starting, Initialize::METHOD) => {
                self.phase = Phase::Serving;
                self.client.shows_progress =
                    params["capabilities"]["window"]["workDoneProgress"] == true;
                let resolved = &params["capabilities"]["textDocument"]["codeAction"]["resolveSupport"]
                    ["properties"];
                self.resolves_later =
                    resolved.as_array().is_some_and(|it| it.contains(&"edit".into()));
                self.settings = Settings::in_workspace(&params);
                self.configure(&params["initializationOptions"])?;
                Ok(requests::introduction())
            }
            (Phase::Starting, _) => Err(RequestError(
                ErrorCode::ServerNotInitialized,
                "`initialize` comes first".into(),
            )),
            (Phase::ShutDown, _) | (_, Initialize::METHOD) => Err(RequestError(
                ErrorCode::InvalidRequest,
                format!("it is too late for `{method}`"),
            )),
            (Phase::Serving, Shutdown::METHOD) => {
                self.phase = Phase::ShutDown;
                self.cancel_checks();
                self.open.clear();
                Ok(Value::Null)
            }
            (Phase::Serving, _) => catch_unwind(AssertUnwindSafe(|| self.answer(&method, &params)))
                .unwrap_or_else(|_| {
                    Err(RequestError(ErrorCode::InternalError, "cec has a bug".into()))
                }),
        };
        self.client.respond(id, result)
    }

    fn answer(&self, method: &str, params: &Value) -> Result<Value, RequestError> {
        requests::answer(method, params, &self.library_files, |uri| {
            let open = self.open.iter().find(|open| open.document.uri == *uri)?;
            let verdict = match &open.verdict {
                Some(verdict) => format!("**{}**: {}", verdict.conclusion, verdict.summary),
                None => "The checks are running.".into(),
            };
            let has_conflicts =
                open.verdict.as_ref().is_some_and(|it| it.conclusion == "conflicts");
            let planner = self.prover.zip(open.checked.as_deref()).filter(|_| has_conflicts);
            let planner = planner.map(|(prover, verdict)| Planner {
                prover,
                verdict,
                coordination: &open.coordination.files,
                resolves_later: self.resolves_later,
            });
            Some((&open.document, verdict, planner))
        })
    }

    fn take_note(&mut self, Notification { method, mut params }: Notification) -> io::Result<()> {
        self.client.spellings.make_valid(&mut params);
        match method.as_str() {
            Initialized::METHOD => match self.background {
                Ok(_) => Ok(()),
                Err(missing) => self.client.warn(format!("specs will not be checked: {missing}")),
            },
            DidOpenTextDocument::METHOD => self.on::<DidOpenTextDocument>(params, |this, note| {
                let item = note.text_document;
                this.change(item.uri, item.version, item.text)
            }),
            DidChangeTextDocument::METHOD => {
                self.on::<DidChangeTextDocument>(params, |this, mut note| {
                    let (id, whole) = (note.text_document, note.content_changes.pop());
                    match whole.filter(|change| change.range.is_none()) {
                        Some(change) => this.change(id.uri, id.version, change.text),
                        None => this.complain_of_message(&"a change must hold the whole text"),
                    }
                })
            }
            DidCloseTextDocument::METHOD => {
                self.on::<DidCloseTextDocument>(params, |this, note| {
                    let uri = note.text_document.uri;
                    this.remove(&uri);
                    let none = PublishDiagnosticsParams::new(uri, Vec::new(), None);
                    this.client.notify::<PublishDiagnostics>(none)
                })
            }
            DidSaveTextDocument::METHOD | DidChangeWatchedFiles::METHOD => self.follow_files(),
            DidChangeConfiguration::METHOD if Settings::are_in(&params["settings"]) => {
                self.configure(&params["settings"])
            }
            _ => Ok(()),
        }
    }

    fn on<N: Method>(
        &mut self,
        params: Value,
        handle: impl FnOnce(&mut Self, N::Params) -> io::Result<()>,
    ) -> io::Result<()> {
        match serde_json::from_value(params) {
            Ok(params) => handle(self, params),
            Err(error) => self.complain_of_message(&error),
        }
    }

    fn complain_of_message(&mut self, reason: &dyn std::fmt::Display) -> io::Result<()> {
        self.client.warn(format!("a message from the editor was ignored: {reason}"))
    }

    fn cancel_checks(&self) {
        self.background.iter().for_each(Background::cancel);
    }

    fn remove(&mut self, uri: &Uri) -> Option<OpenDocument> {
        self.cancel_checks();
        let at = self.open.iter().position(|open| open.document.uri == *uri)?;
        Some(self.open.remove(at))
    }

    fn change(&mut self, uri: Uri, version: i32, text: String) -> io::Result<()> {
        let earlier = self.remove(&uri);
        self.follow_files()?;
        self.read(Document::new(uri, version, text, &self.library_files.libraries), earlier)
    }

    fn configure(&mut self, given: &Value) -> io::Result<()> {
        match self.settings.replace(given) {
            Ok(()) => self.follow_files(),
            Err(complaint) => self.client.warn(complaint),
        }
    }

    /// Reads again each document whose libraries, restrictions or locks have changed on disk.
    fn follow_files(&mut self) -> io::Result<()> {
        let refreshed = self.library_files.refresh();
        let has_new_library = refreshed.or_else(|it| self.client.warn(it).map(|()| false))?;
        let is_stale = |open: &mut OpenDocument| {
            has_new_library
                || self.settings.files_of(&open.document.uri).differ_from(&open.coordination)
        };
        let stale: Vec<_> = self.open.extract_if(.., is_stale).collect();
        stale.into_iter().try_for_each(|earlier| {
            self.cancel_checks();
            let Document { uri, version, text, .. } = &earlier.document;
            let libraries = &self.library_files.libraries;
            self.read(Document::new(uri.clone(), *version, text.clone(), libraries), Some(earlier))
        })
    }

    /// Takes in a document, and reports all that needs no solver.
    fn read(&mut self, document: Document, earlier: Option<OpenDocument>) -> io::Result<()> {
        let verdict = match (document.errors(), &self.background) {
            (errors @ 1.., _) => Some(("invalid", count(errors, "error"))),
            _ if document.is_library => Some(("unchecked", "a library has no operations".into())),
            (_, Err(_)) => Some(("unchecked", "there is no solver".into())),
            (_, Ok(_)) => None,
        };
        let shows_checks = earlier.as_ref().is_some_and(|open| open.shown != Shown::Text);
        let checked = earlier.and_then(|open| open.checked);
        let at = self.open.len();
        self.open.push(OpenDocument {
            coordination: self.settings.files_of(&document.uri),
            document,
            verdict: None,
            checked,
            shown: Shown::EarlierChecks,
        });
        if verdict.is_some() || !shows_checks {
            self.show_text_diagnostics(at)?;
        }
        match verdict {
            Some((conclusion, summary)) => self.conclude(at, conclusion.into(), summary),
            None => {
                self.patient_until.get_or_insert_with(|| Instant::now() + PATIENCE);
                Ok(())
            }
        }
    }

    fn next_to_check(&self) -> Option<usize> {
        self.open.iter().rposition(|open| open.verdict.is_none())
    }

    fn schedule(&mut self) -> io::Result<()> {
        let Some(at) = self.next_to_check() else {
            self.patient_until = None;
            return self.client.end_progress();
        };
        if let Ok(background) = &mut self.background
            && background.is_idle()
        {
            let OpenDocument { document, coordination, checked, .. } = &self.open[at];
            background.check(document.loaded.clone(), coordination.files.clone(), checked.clone());
        }
        Ok(())
    }

    fn lose_patience(&mut self) -> io::Result<()> {
        self.patient_until = None;
        for at in 0..self.open.len() {
            if self.open[at].shown == Shown::EarlierChecks {
                self.show_text_diagnostics(at)?;
            }
        }
        self.client.begin_progress()
    }

    fn conclude_checks(&mut self, outcome: AnalysisResult) -> io::Result<()> {
        let is_wanted = self.background.as_mut().is_ok_and(Background::finish);
        let Some(at) = self.next_to_check().filter(|_| is_wanted) else { return Ok(()) };
        match outcome {
            Ok(analysis) => {
                let all = diagnostics::after_checks(
                    &self.open[at].document,
                    &self.library_files,
                    &analysis,
                );
                self.show(at, Shown::Checks, all)?;
                self.conclude(at, analysis.conclusion.to_string(), wording::summary(&analysis))?;
                self.open[at].checked = analysis.checked.map(|checked| Arc::new(checked.verdict));
                Ok(())
            }
            Err(reason) => {
                let document = &self.open[at].document;
                let all = diagnostics::after_failure(document, &self.library_files, &reason);
                self.show(at, Shown::Checks, all)?;
                self.conclude(at, "unknown".into(), reason)
            }
        }
    }

    fn show_text_diagnostics(&mut self, at: usize) -> io::Result<()> {
        let all = diagnostics::before_checks(&self.open[at].document, &self.library_files);
        self.show(at, Shown::Text, all)
    }

    fn show(&mut self, at: usize, shown: Shown, all: Vec<Diagnostic>) -> io::Result<()> {
        self.open[at].shown = shown;
        let Document { uri, version, .. } = &self.open[at].document;
        let params = PublishDiagnosticsParams::new(uri.clone(), all, Some(*version));
        self.client.notify::<PublishDiagnostics>(params)
    }

    fn conclude(&mut self, at: usize, conclusion: String, summary: String) -> io::Result<()> {
        let OpenDocument { document: Document { uri, version, .. }, verdict, .. } =
            &mut self.open[at];
        let reached =
            VerdictNotification { uri: uri.clone(), version: *version, conclusion, summary };
        self.client.notify::<VerdictNotification>(verdict.insert(reached).clone())
    }
}
