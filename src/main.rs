#[global_allocator]
static ALLOCATOR: padscan::CheckedAllocator = padscan::CheckedAllocator;

fn main() -> std::process::ExitCode {
    padscan::run_command_line()
}
