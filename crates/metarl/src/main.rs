//! The `metarl` command: a thin shell over the libraries.

mod cli;

use std::process::ExitCode;

use clap::Parser;

/// A gradient step makes dozens of short-lived buffers, which this recycles faster than the C library.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    match cli::Command::parse().run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.report(),
    }
}
