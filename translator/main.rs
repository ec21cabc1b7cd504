fn main() -> std::process::ExitCode {
    accport::driver::main()
}
