//! Lets the bare binary find MuJoCo, wherever the build put it.

fn main() {
    if let Ok(folder) = std::env::var("DEP_METAWORLD_LIB_DIR") {
        println!("cargo::rustc-link-arg=-Wl,-rpath,{folder}");
    }
}
