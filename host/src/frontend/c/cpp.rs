//! What C++ needs beyond C: its library, its headers and its mangled names.

pub const LIBRARY: &str = "-lstdc++";
/// How the mangled names of the standard library start.
const STANDARD: [&str; 12] = [
    "_ZSt",
    "_ZNSt",
    "_ZNKSt",
    "_ZNSa",
    "_ZNKSa",
    "_ZNRSt",
    "_ZNOSt",
    "_ZNKRSt",
    "_ZN9__gnu",
    "_ZNK9__gnu",
    "_Znw",
    "_Zdl",
];

/// The flag that keeps counters out of system headers.
pub fn system_headers<'a>(flags: impl Iterator<Item = &'a String>) -> String {
    let flags: Vec<_> = flags.collect();
    let named =
        flags.iter().enumerate().filter_map(|(at, flag)| match flag.strip_prefix("-isystem")? {
            "" => flags.get(at + 1).map(|folder| folder.as_str()),
            folder => Some(folder),
        });
    let pattern = |folder: &str| {
        let plain = |letter: char| {
            if letter.is_alphanumeric() || "/_-".contains(letter) { letter } else { '.' }
        };
        format!(";^{}/", folder.trim_end_matches('/').chars().map(plain).collect::<String>())
    };
    let named: String = named.map(pattern).collect();
    format!("-fprofile-exclude-files=/include/c[+][+]/;/lib/gcc/;^/usr/(local/)?include/{named}")
}

pub fn is_standard(symbol: &str) -> bool {
    STANDARD.iter().any(|start| symbol.starts_with(start))
}

/// The names that a mangled one is made of, and some that only look like one.
pub fn names_in(symbol: &str) -> impl Iterator<Item = &str> {
    let mut rest = symbol.strip_prefix("_Z").unwrap_or_default();
    std::iter::from_fn(move || {
        rest = &rest[rest.find(|letter: char| letter.is_ascii_digit())?..];
        let (digits, after) = rest.split_at(rest.find(|letter: char| !letter.is_ascii_digit())?);
        let (name, after) = after.split_at_checked(digits.parse().ok()?)?;
        rest = after;
        Some(name)
    })
}

/// The name of a function outside any class or namespace.
pub fn free_function(symbol: &str) -> Option<&str> {
    names_in(symbol).next().filter(|_| symbol.as_bytes().get(2).is_some_and(u8::is_ascii_digit))
}

/// The function of runtime/worker/cpp.c that logs this `==` or `!=` of strings.
pub fn traced_comparison(symbol: &str) -> Option<String> {
    let (sign, rest) = symbol.strip_prefix("_ZSt")?.split_at_checked(2)?;
    if !["eq", "ne"].contains(&sign)
        || !rest.starts_with("Ic")
        || !rest.contains("7__cxx1112basic_stringI")
        || rest.contains("string_view")
    {
        return None;
    }
    let sides = match (rest.contains("PKT_"), rest.contains("PKS")) {
        (true, _) => "text_string",
        (_, true) => "string_text",
        _ => "string_string",
    };
    Some(format!("covhound_{sign}_{sides}"))
}

#[test]
fn names_are_read_out_of_mangled_ones() {
    assert_eq!(Vec::from_iter(names_in("_ZN4shop5Stock3addEi")), ["shop", "Stock", "add"]);
    assert_eq!(free_function("_Z10nondet_intv"), Some("nondet_int"));
    assert_eq!(free_function("_ZN4shop10nondet_intEv").or(free_function("main")), None);
}
