use std::process::ExitCode;

use libmimalloc_sys::{mi_calloc, mi_free, mi_malloc, mi_option_arena_reserve, mi_option_set, mi_realloc};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The size of each mimalloc arena under an address space limit. The default is 1 GiB.
const LIMITED_ARENA_KIB: std::ffi::c_long = 32 << 10;

fn main() -> ExitCode {
    if harness::process::get_address_space_limit().is_some() {
        // SAFETY: `mi_option_set` is not thread-safe, and no other thread exists yet.
        #[expect(unsafe_code, reason = "mimalloc's options have no safe setter")]
        unsafe {
            mi_option_set(mi_option_arena_reserve, LIMITED_ARENA_KIB);
        }
    }
    let allocator = tree_sitter::Allocator { malloc: mi_malloc, calloc: mi_calloc, realloc: mi_realloc, free: mi_free };
    // SAFETY: the four functions belong to the same allocator, and no thread or syntax tree exists yet.
    #[expect(unsafe_code, reason = "allocation dominates parse time, and only this call can replace the C allocator")]
    unsafe {
        tree_sitter::set_allocator(Some(allocator));
    }
    harness::cli::run_cli()
}
