fn main() -> std::process::ExitCode {
    padscan::run_command_line()
}
