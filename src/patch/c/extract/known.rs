//! The library functions whose use of memory is known. Each is known by its exact name.

use std::sync::LazyLock;

use foldhash::HashMap;

use crate::patch::c::facts::Mark;

/// What a function does with the memory that it is given. A number is an argument's position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Model {
    Allocate,
    /// `posix_memalign`, which stores the address through its first argument.
    AllocateInto,
    Reallocate,
    /// It frees, locks, names or measures memory, and does not look inside it.
    Ignore,
    /// It takes numbers, and has no effect.
    Compute,
    /// It returns its first argument.
    Identity,
    Copy,
    /// It sets each byte to one value. The length is its last argument before any check's.
    Fill {
        length: usize,
    },
    Compare,
    /// `qsort`.
    Sort,
    /// `bsearch`.
    Search,
    /// It reads text, and has no effect.
    ReadText,
    /// It reads or writes the bytes behind each of its pointers to `void` or `char`.
    Bytes,
    /// The same, where those bytes leave the process or come into it.
    Send,
    Receive,
    /// `printf` or one of its kin. A pointer to anything but `char` is only printed.
    Format,
    /// `scanf` or one of its kin. A pointer to anything but `char` leads to one value that it sets.
    Scan,
    /// It moves bytes in or out of the program, through pointers that its arguments lead to.
    Transfer,
    Map,
    /// It calls the function at this position with the argument after it.
    StartThread(usize),
    JoinThread,
    ExitThread,
    CreateKey,
    SetSpecific,
    GetSpecific,
    /// It hands the kernel an event with a value in it, or gets such events back.
    Events,
    LoadLibrary,
    LookUp,
    StartArguments,
    CopyArguments,
}

const MODELS: &[(Model, &str)] = &[
    (
        Model::Allocate,
        "malloc calloc aligned_alloc memalign valloc pvalloc alloca _alloca alloca_with_align \
         _aligned_malloc mallocx operator_new je_malloc je_calloc je_mallocx je_aligned_alloc \
         tc_malloc tc_calloc mi_malloc mi_calloc mi_zalloc mi_malloc_aligned",
    ),
    (Model::AllocateInto, "posix_memalign je_posix_memalign"),
    (
        Model::Reallocate,
        "realloc reallocarray reallocf _aligned_realloc rallocx je_realloc je_rallocx tc_realloc \
         mi_realloc",
    ),
    (
        Model::Ignore,
        "free free_sized _aligned_free dallocx sdallocx operator_delete je_free je_dallocx \
         je_sdallocx tc_free mi_free malloc_usable_size malloc_size _msize je_malloc_usable_size \
         tc_malloc_size mi_usable_size munmap madvise mprotect mlock munlock dladdr va_end prefetch \
         _mm_prefetch unreachable trap abort exit _exit __assert_fail return_address frame_address",
    ),
    (
        Model::Compute,
        "abs labs llabs fabs fabsf sqrt sqrtf pow powf exp log log2 log10 sin cos tan floor ceil \
         round fmin fmax huge_val huge_valf inf inff nan nanf clz clzl clzll ctz ctzl ctzll popcount \
         popcountl popcountll bswap16 bswap32 bswap64 htons htonl ntohs ntohl constant_p object_size \
         dynamic_object_size is_constant_evaluated",
    ),
    (Model::Identity, "expect expect_with_probability assume_aligned launder addressof"),
    (Model::Copy, "memcpy memmove mempcpy bcopy memcpy_inline"),
    (Model::Fill { length: 2 }, "memset memset_explicit"),
    (Model::Fill { length: 1 }, "bzero explicit_bzero"),
    (Model::Compare, "memcmp bcmp"),
    (Model::Sort, "qsort qsort_r"),
    (Model::Search, "bsearch"),
    (
        Model::ReadText,
        "strlen strnlen strcmp strncmp strcasecmp strncasecmp strchr strrchr strstr strspn strcspn \
         strpbrk memchr memrchr memmem atoi atol atoll atof",
    ),
    (
        Model::Bytes,
        "fgets fputs puts getrandom strcpy strncpy stpcpy strcat strncat strdup strndup strerror \
         getenv",
    ),
    (Model::Send, "write pwrite pwrite64 fwrite fwrite_unlocked send sendto WriteFile"),
    (Model::Receive, "read pread pread64 fread fread_unlocked recv recvfrom ReadFile"),
    (
        Model::Format,
        "printf fprintf sprintf snprintf dprintf asprintf vprintf vfprintf vsprintf vsnprintf \
         vdprintf vasprintf syslog vsyslog",
    ),
    (Model::Scan, "scanf fscanf sscanf"),
    (
        Model::Transfer,
        "readv writev preadv pwritev preadv2 pwritev2 sendmsg recvmsg sendmmsg recvmmsg aio_read \
         aio_write msgsnd msgrcv mq_send mq_receive shmat MapViewOfFile",
    ),
    (Model::Map, "mmap mmap64"),
    (Model::StartThread(2), "pthread_create"),
    (Model::StartThread(1), "thrd_create"),
    (Model::JoinThread, "pthread_join"),
    (Model::ExitThread, "pthread_exit"),
    (Model::CreateKey, "pthread_key_create tss_create"),
    (Model::SetSpecific, "pthread_setspecific tss_set"),
    (Model::GetSpecific, "pthread_getspecific tss_get"),
    (Model::Events, "epoll_ctl epoll_wait epoll_pwait kevent"),
    (Model::LoadLibrary, "dlopen dlmopen LoadLibraryA LoadLibraryW LoadLibraryExA LoadLibraryExW"),
    (Model::LookUp, "dlsym dlvsym GetProcAddress"),
    (Model::StartArguments, "va_start"),
    (Model::CopyArguments, "va_copy"),
];

/// `name` is that of a function with C's linkage, or of one that the compiler has built in.
pub fn model_of(name: &str) -> Option<Model> {
    static BY_NAME: LazyLock<HashMap<&str, Model>> = LazyLock::new(|| {
        let named = |&(model, names): &(Model, &'static str)| {
            names.split_whitespace().map(move |name| (name, model))
        };
        MODELS.iter().flat_map(named).collect()
    });
    let name = name.strip_prefix("__builtin_").unwrap_or(name);
    // A fortified build calls `__memcpy_chk` for `memcpy`.
    let unchecked = name.strip_prefix("__").and_then(|name| name.strip_suffix("_chk"));
    BY_NAME.get(unchecked.unwrap_or(name)).copied()
}

/// The standard functions that give back their argument, and have no body in clang's tree.
pub fn is_standard_identity(name: &str) -> bool {
    ["move", "forward", "move_if_noexcept", "forward_like", "as_const", "addressof", "__addressof"]
        .contains(&name)
}

/// What a compiled function of the standard streams does with its untyped arguments.
pub fn travel_through_stream(name: &str) -> Option<Mark> {
    match name {
        "operator<<" | "_M_insert" => Some(Mark::Printed),
        "write" | "xsputn" => Some(Mark::Sent),
        "operator>>" | "_M_extract" | "read" | "readsome" | "xsgetn" => Some(Mark::Received),
        _ => None,
    }
}

/// The methods that only store a pointer, through which the compiled streams then read or write.
pub fn lends_buffer(name: &str) -> bool {
    ["setg", "setp"].contains(&name)
}

/// The standard classes that touch nothing but their own memory and their elements when they are made
/// or copied. Running out of memory is not counted as an effect.
pub fn is_self_contained(class: &str) -> bool {
    const CLASSES: &str = "basic_string basic_string_view vector deque list forward_list map multimap \
        set multiset unordered_map unordered_multimap unordered_set unordered_multiset queue stack \
        priority_queue unique_ptr shared_ptr weak_ptr function path mutex recursive_mutex shared_mutex \
        condition_variable atomic optional allocator initializer_list";
    CLASSES.split_whitespace().any(|listed| listed == class)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_in_a_name_earns_no_trust() {
        assert_eq!(model_of("__builtin___memcpy_chk"), Some(Model::Copy));
        assert_eq!(model_of("free"), Some(Model::Ignore));
        assert_eq!(["freeze_state", "my_free", "memcpy_to_device"].map(model_of), [None; 3]);
    }
}
