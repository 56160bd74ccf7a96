//! The flags of a compile database that are passed on, and those that cannot bear on a layout.
//!
//! Each list is words with spaces between them. A word that ends in `*` stands for itself followed
//! by a plain value, which can be neither a path nor another flag.

/// Passed on as they are.
pub const GENERAL: &str = "-ansi -pthread -nostdinc -nostdinc++ -nostdlibinc -undef -stdlib=* \
    -O -O0 -O1 -O2 -O3 -Os -Oz -Og -Ofast -trigraphs";

/// Passed on, after `-f` or `-fno-`.
pub const FEATURES: &str = "pack-struct pack-struct=* short-enums short-wchar signed-char \
    unsigned-char signed-bitfields unsigned-bitfields ms-extensions ms-compatibility \
    ms-compatibility-version=* msc-version=* plan9-extensions abi-version=* clang-abi-compat=* \
    rtti exceptions char8_t coroutines concepts openmp permissive freestanding hosted PIC PIE pic \
    pie declspec blocks gnu-keywords gnu89-inline operator-names dollars-in-identifiers \
    delayed-template-parsing sized-deallocation aligned-new strict-flex-arrays=* \
    template-depth=* constexpr-depth=* input-charset=* max-type-align=* fast-math";

/// Passed on, after `-m` or `-mno-`, if the target is the entry's own.
pub const MACHINE: &str = "16 31 32 64 x32 abi=* arch=* cpu=* mcu=* fpu=* float-abi=* \
    soft-float hard-float thumb arm big-endian little-endian big little ips* \
    align-double align-int align-natural align-power strict-align ms-bitfields \
    structure-size-boundary=* long-double-64 long-double-80 long-double-128 long-double=* \
    96bit-long-double 128bit-long-double double=* int8 short long32 long64 fp16-format=* \
    general-regs-only 80387 mmx 3dnow sse* ssse3 avx* fma f16c bmi bmi2 popcnt lzcnt aes pclmul \
    sha crc32 cx16 altivec vsx vx zvector msa lsx lasx simd128 atomics sve-vector-bits=* \
    rvv-vector-bits=* unicode threads macos-version-min=* macosx-version-min=* \
    ios-version-min=* iphoneos-version-min=*";

/// Passed on to a compiler that takes flags as `cl.exe` does, after `/` or `-`.
pub const MICROSOFT: &str = "Zp Zp* Zc:* Za J vd0 vd1 vd2 vmb vmg vms vmm vmv MD MDd MT MTd \
    EH* GR GR- arch:* permissive permissive- utf-8 openmp await await:strict X u";

/// These flags take the next argument as their value, and cannot affect a layout.
pub const IDLE_WITH_VALUE: &str = "-o -MF -MT -MQ -MJ -L -Xlinker -Xassembler --param \
    --serialize-diagnostics -index-store-path -index-unit-output-path -dumpdir -dumpbase";

/// These take the next argument as their value, and are left out with it.
pub const REFUSED_WITH_VALUE: &str = "-mllvm -include-pch -B -specs --specs -wrapper -iprefix \
    -iwithprefix -iwithprefixbefore -iwithsysroot -imultilib -ivfsoverlay -load -add-plugin \
    -triple --config -gcc-toolchain -resource-dir";

/// Flags that start like this bear only on diagnostics, output files, code or linking.
pub const IDLE: &str = "-W -w -g -M -c -o -L -pedantic -pipe -shared -static -rdynamic -nostdlib \
    -no-canonical-prefixes -Qunused-arguments --param= --driver-mode= -save-temps -mtune=";

/// Flags that cannot affect a layout, by the name that follows `-f`, `-fno-`, `-m` or `-mno-`.
pub const IDLE_FEATURES: &str = "diagnostics- color-diagnostics ansi-escape-codes \
    message-length max-errors error-limit show- canonical- debug- file-prefix-map \
    macro-prefix-map standalone-debug limit-debug-info eliminate-unused- var-tracking \
    dwarf2-cfi-asm visibility omit- strict-aliasing strict-overflow wrapv trapv \
    delete-null-pointer-checks stack- cf-protection function-sections data-sections common \
    builtin inline unroll- tree- ipa- optimize- align-functions align-jumps align-loops \
    jump-tables lto fat-lto-objects plt semantic-interposition unwind-tables \
    asynchronous-unwind-tables threadsafe-statics use-cxa-atexit use-ld math-errno trapping-math \
    fp-contract rounding-math merge- conserve-stack allow-store-data-races trivial-auto-var-init \
    patchable-function-entry tls- ident pch- deps- red-zone cmodel= code-model= \
    indirect-branch function-return harden-sls branch-protection record-mcount fentry \
    skip-rax-setup preferred-stack-boundary fp-ret-in-387 regparm fpmath= thumb-interwork \
    longcalls relax outline-atomics";

/// Flags of `cl.exe` that cannot affect a layout, by the name that follows `/` or `-`.
pub const IDLE_MICROSOFT: &str = "nologo c W w Z7 Zi ZI Zm Zo Fo Fd Fa Fp FS FC FR Fr O RTC GS Gy \
    Gw GF GL Gm Gd Gr Gz MP JMC sdl guard: fp: bigobj showIncludes diagnostics: errorReport: \
    external:W external:angle analyze sourceDependencies scanDependencies Brepro Qspectre Y-";

/// Letters, digits and a few marks, so neither a path, a flag nor a response file.
pub fn is_plain_value(value: &str) -> bool {
    value.starts_with(|first: char| first.is_ascii_alphanumeric())
        && value.chars().all(|letter| letter.is_ascii_alphanumeric() || "_.+-".contains(letter))
}

pub fn has(list: &str, flag: &str) -> bool {
    list.split_whitespace().any(|listed| match listed.strip_suffix('*') {
        Some(start) => flag.strip_prefix(start).is_some_and(|value| {
            is_plain_value(value) || (value.is_empty() && !start.ends_with(['=', ':']))
        }),
        None => flag == listed,
    })
}

pub fn has_start_of(list: &str, flag: &str) -> bool {
    list.split_whitespace().any(|start| flag.starts_with(start))
}
