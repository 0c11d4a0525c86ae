//! Links each board's program with the memory.x beside it.

fn main() -> std::io::Result<()> {
    for board in std::fs::read_dir("src/bin")? {
        let board = board?;
        let folder = board.path().canonicalize()?;
        println!(
            "cargo::rustc-link-arg-bin={}=-L{}",
            board.file_name().display(),
            folder.display()
        );
    }
    for argument in ["--nmagic", "-Tlink.x", "-Tdefmt.x"] {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
    println!("cargo::rerun-if-changed=src/bin");
    Ok(())
}
