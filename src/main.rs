fn main() -> std::process::ExitCode {
    klogscope::cli::run()
}
