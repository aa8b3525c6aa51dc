fn main() -> std::process::ExitCode {
    riscal_rs::run_command_line()
}
