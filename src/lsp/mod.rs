//! The language server. One thread owns the documents and answers the editor; one more reads its
//! messages, and another runs the checks.

mod background;
mod completion;
mod diagnostics;
mod document;
mod edits;
mod library;
mod library_files;
mod navigation;
mod plan;
mod positions;
mod requests;
mod server;
mod settings;
mod uris;
mod wire;

use std::io::{self, BufRead, Write};
use std::sync::mpsc;
use std::thread;

pub use library_files::LibraryFiles;

use crate::prover::engine::Prover;
use crate::prover::solver::Missing;
use background::{AnalysisResult, Background};
use server::Server;
use wire::{Client, Incoming};

/// How the editor left.
pub enum Ending {
    AfterShutdown,
    Abrupt,
}

enum ServerEvent {
    Editor(io::Result<Incoming>),
    Checked(Box<AnalysisResult>),
}

/// Serves one editor until it leaves. Without a prover, specs are not checked.
pub fn serve(
    mut input: impl BufRead + Send + 'static,
    output: &mut dyn Write,
    library_files: LibraryFiles,
    prover: &Result<Prover, Missing>,
) -> io::Result<Ending> {
    let (sender, events) = mpsc::channel();
    let from_editor = sender.clone();
    // Never joined: it may wait for input that will not come.
    thread::Builder::new().spawn(move || {
        loop {
            let incoming = wire::read(&mut input);
            let is_last = matches!(incoming, Err(_) | Ok(Incoming::End));
            if from_editor.send(ServerEvent::Editor(incoming)).is_err() || is_last {
                break;
            }
        }
    })?;
    thread::scope(|scope| {
        let background = match prover {
            Ok(prover) => Ok(Background::start(scope, prover, sender)?),
            Err(missing) => Err(missing),
        };
        Server::new(Client::new(output), library_files, prover.as_ref().ok(), background)
            .run(&events)
    })
}
