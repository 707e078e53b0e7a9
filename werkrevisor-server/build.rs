//! Tells Cargo what the sources do not.

fn main() {
    // The migrations are built in, and the compiler alone would not notice a new one.
    println!("cargo::rerun-if-changed=migrations");
}
