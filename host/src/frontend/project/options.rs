//! What each option of a compiler means for a build with the host's gcc.

/// What becomes of an option.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    /// It names a folder to search for headers. gcc's option for that is given.
    Folder(&'static str),
    /// It names a header to read before the source.
    ForcedHeader(&'static str),
    Macro(&'static str),
    /// `-iprefix`, which sets the start of the folders of the next kind.
    Prefix,
    FolderAfterPrefix(&'static str),
    /// It names the root of the target's own headers and libraries.
    SystemRoot,
    Standard,
    /// It changes what the source means, and gcc takes it as it is.
    Kept,
    /// It chooses a machine or its libraries, which the host cannot stand in for.
    ForTarget,
    /// It concerns only warnings, optimisation, linking or the output.
    Harmless,
    Unknown,
}

use Meaning::{Folder, FolderAfterPrefix, ForcedHeader, Harmless, Macro};

/// The options that take an argument, either joined to them or as the next word. An option comes
/// before any other that it starts with. Those with two dashes are the long forms of gcc, and the
/// forms of the compilers from IAR, Arm and TI.
const WITH_AN_ARGUMENT: [(&str, Meaning); 47] = [
    ("-I", Folder("-I")),
    ("-isystem", Folder("-isystem")),
    ("-iquote", Folder("-iquote")),
    ("-idirafter", Folder("-idirafter")),
    ("--include-directory-after", Folder("-idirafter")),
    ("--include-directory", Folder("-I")),
    ("--include_path", Folder("-I")),
    ("-iprefix", Meaning::Prefix),
    ("--include-prefix", Meaning::Prefix),
    ("-iwithprefixbefore", FolderAfterPrefix("-I")),
    ("-iwithprefix", FolderAfterPrefix("-idirafter")),
    ("--include-with-prefix-before", FolderAfterPrefix("-I")),
    ("--include-with-prefix-after", FolderAfterPrefix("-idirafter")),
    ("--include-with-prefix", FolderAfterPrefix("-idirafter")),
    // The header that was precompiled is always forced as well.
    ("-include-pch", Harmless),
    ("-include", ForcedHeader("-include")),
    ("--include", ForcedHeader("-include")),
    ("--preinclude", ForcedHeader("-include")),
    ("-imacros", ForcedHeader("-imacros")),
    ("--imacros", ForcedHeader("-imacros")),
    ("-D", Macro("-D")),
    ("--define-macro", Macro("-D")),
    ("--define", Macro("-D")),
    ("-U", Macro("-U")),
    ("--undefine-macro", Macro("-U")),
    ("--undefine", Macro("-U")),
    ("-std=", Meaning::Standard),
    ("--std", Meaning::Standard),
    ("--sysroot", Meaning::SystemRoot),
    ("-isysroot", Meaning::SystemRoot),
    ("-iwithsysroot", Meaning::ForTarget),
    ("-imultilib", Meaning::ForTarget),
    ("-target", Meaning::ForTarget),
    ("--target", Meaning::ForTarget),
    ("-specs", Meaning::ForTarget),
    ("--specs", Meaning::ForTarget),
    ("--cpu", Meaning::ForTarget),
    ("--fpu", Meaning::ForTarget),
    ("-o", Harmless),
    ("-MF", Harmless),
    ("-MT", Harmless),
    ("-MQ", Harmless),
    ("-T", Harmless),
    ("-L", Harmless),
    ("-Xlinker", Harmless),
    ("-Xassembler", Harmless),
    ("--param", Harmless),
];

// In the lists below, a name that ends in `*` stands for all that start so.
const KEPT: &str = "-ansi -pthread -trigraphs";
const FOR_THE_TARGET: &str = "-m* -nostdinc -nostdlibinc -ffreestanding -EB -EL --gcc-toolchain*";
const HARMLESS: &str = "\
    -c -S -v -w -W* -O* -g* -M -MM -MD -MMD -MP -MG -pipe -pedantic* -save-temps* --coverage -pg \
    -l* -static* -shared -nostdlib -nostartfiles -nodefaultlibs -rdynamic -Qunused-arguments -xc \
    -xc-header --debug --silent -no-canonical-prefixes";

// These two lists hold what follows `-f` or `-fno-`.
const KEPT_FEATURES: &str = "\
    signed-char unsigned-char signed-bitfields unsigned-bitfields short-enums short-wchar \
    pack-struct* common wrapv wrapv-pointer strict-overflow gnu89-inline ms-extensions \
    plan9-extensions builtin builtin-* single-precision-constant dollars-in-identifiers asm \
    input-charset=* exec-charset=* wide-exec-charset=* permissive";
const HARMLESS_FEATURES: &str = "\
    pic PIC pie PIE plt lto* fat-lto-objects function-sections data-sections diagnostics-* \
    color-diagnostics ansi-escape-codes message-length=* max-errors=* stack-protector* stack-usage \
    stack-clash-protection cf-protection* omit-frame-pointer visibility* semantic-interposition \
    sanitize* profile-* test-coverage strict-aliasing inline* unwind-tables exceptions \
    asynchronous-unwind-tables macro-prefix-map=* file-prefix-map=* debug-* unroll-* tree-* ipa-* \
    jump-tables reorder-* defer-pop optimize-sibling-calls merge-* pch-* analyzer ident \
    strict-volatile-bitfields cyclomatic-complexity callgraph-info* verbose-asm math-errno \
    delete-null-pointer-checks zero-initialized-in-bss record-gcc-switches use-ld=*";

fn is_listed(word: &str, list: &str) -> bool {
    list.split(' ').any(|name| match name.strip_suffix('*') {
        Some(start) => word.starts_with(start),
        None => word == name,
    })
}

/// One option of a command line.
pub struct ParsedOption {
    pub meaning: Meaning,
    /// It is empty if the option takes none.
    pub argument: String,
    /// The option and its argument as the command has them.
    pub written: String,
}

/// Reads the option that starts with `word`. `next` gives the following word, if that is needed.
pub fn parse(word: &str, next: impl FnOnce() -> Option<String>) -> ParsedOption {
    let found = WITH_AN_ARGUMENT.iter().find_map(|&(name, meaning)| {
        let rest = word.strip_prefix(name)?;
        let is_long = name.starts_with("--") && !rest.is_empty();
        Some((meaning, if is_long { rest.strip_prefix('=')? } else { rest }))
    });
    match found {
        Some((meaning, "")) => {
            let argument = next().unwrap_or_default();
            ParsedOption { meaning, written: format!("{word} {argument}"), argument }
        }
        Some((meaning, joined)) => {
            ParsedOption { meaning, argument: joined.into(), written: word.into() }
        }
        None if word == "-x" => {
            let language = next().unwrap_or_default();
            let meaning = meaning_of_flag(&format!("-x{language}"));
            ParsedOption { meaning, written: format!("-x {language}"), argument: language }
        }
        None => ParsedOption {
            meaning: meaning_of_flag(word),
            argument: String::new(),
            written: word.into(),
        },
    }
}

fn meaning_of_flag(flag: &str) -> Meaning {
    let feature = flag.strip_prefix("-fno-").or(flag.strip_prefix("-f")).unwrap_or_default();
    if is_listed(flag, KEPT) || is_listed(feature, KEPT_FEATURES) {
        Meaning::Kept
    } else if is_listed(flag, FOR_THE_TARGET) {
        Meaning::ForTarget
    } else if is_listed(flag, HARMLESS) || is_listed(feature, HARMLESS_FEATURES) {
        Harmless
    } else {
        Meaning::Unknown
    }
}

/// gcc's word for an option of Microsoft's compiler, which may start with a slash or a dash. One
/// that has no such word stays as it is, apart from its slash.
pub fn from_microsoft(word: &str) -> String {
    const HARMLESS: &str = "nologo c W* w* O* Z7 Zi ZI M* F* EH* RTC* G* TC showIncludes utf-8";
    let Some(option) = word.strip_prefix(['/', '-']) else { return word.into() };
    let renamed = [("FI", "-include"), ("external:I", "-isystem"), ("std:", "-std=")];
    for (theirs, ours) in renamed {
        if let Some(argument) = option.strip_prefix(theirs) {
            return format!("{ours}{argument}");
        }
    }
    match option {
        "J" => "-funsigned-char".into(),
        _ if is_listed(option, HARMLESS) => "-c".into(),
        _ => format!("-{option}"),
    }
}

/// The name of a standard of C that every supported gcc takes. Before version 14, gcc knew C23 only
/// by its working name, which later versions still accept.
pub fn standard(name: &str) -> Option<String> {
    const YEARS: &str = "89 90 9x 99 1x 11 17 18 2x";
    match name {
        "c23" | "iso9899:2024" => Some("c2x".into()),
        "gnu23" => Some("gnu2x".into()),
        _ if name.starts_with("iso9899:") => Some(name.into()),
        _ => {
            let year = name.strip_prefix("gnu").or(name.strip_prefix('c'))?;
            is_listed(year, YEARS).then(|| name.into())
        }
    }
}
