fn main() -> std::process::ExitCode {
    cec::run_command_line()
}
