//! Every parser. `guichet` looks for this executable beside itself.

#![forbid(unsafe_code)]

fn main() -> ! {
    guichet_workers::main()
}
