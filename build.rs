//! `include_dir!` does not notice a file that is added to a folder, so Cargo is told to look.

fn main() {
    println!("cargo::rerun-if-changed=libraries");
    println!("cargo::rerun-if-changed=src/text/diagnostic/catalogue");
}
