//! What the words in a name say about its purpose.

use crate::model::api::Geometry;

/// Each list is words with spaces between them. A word that ends in `*` also matches longer ones.
pub const LENGTH: &str = "\
    len length size sz count cnt num n nb nmemb capacity cap max bytes nbytes argc avail left remaining";
pub const POSITION: &str = "index idx offset off pos position start which addr address";
pub const INPUT: &str = "in input src source";
pub const OUTPUT: &str = "out output dst dest destination";
pub const CHOICE: &str = "mode type kind state status option* cmd command enable* whence";
pub const END: &str = "end limit";
/// These words are enough to say that a function opens its handle.
pub const INITIALISING: &str = "init initialize initialise setup";
/// These say so only if the function also writes the handle before it reads it.
pub const OPENING: &str =
    "init* setup create new open* begin start mount connect attach copy clone dup";
pub const CREATING: &str =
    "new create* make alloc* open* init* dup* copy clone parse* load detach* from";
pub const CLOSING: &str = "\
    free destroy deinit close release delete cleanup dispose unmount umount disconnect unsubscribe \
    unregister uninit shutdown terminate fini";
/// These say that a function closes its handle only if it also frees memory.
pub const ENDING: &str = "end finish final stop done";
pub const SENDING: &str = "write send put puts tx transmit print log set";
pub const ALLOCATING: &str = "alloc* malloc calloc zalloc realloc* kmalloc balloc palloc";
pub const FREEING: &str = "free zfree kfree dealloc* release";
pub const HALTING: &str = "assert* panic fatal";
pub const READING: &str = "read* load get";
pub const WRITING: &str = "write* prog program store set";
pub const ERASING: &str = "erase*";

/// The words of a name in snake case or camel case, in lower case and without digits.
pub fn words_of(name: &str) -> Vec<String> {
    let letters: Vec<char> = name.chars().collect();
    let mut words = vec![String::new()];
    for (at, &letter) in letters.iter().enumerate() {
        let follows_lower = at > 0 && letters[at - 1].is_ascii_lowercase();
        // In `UARTInit`, the last capital belongs to the next word.
        let opens_word = letters.get(at + 1).is_some_and(char::is_ascii_lowercase);
        if !letter.is_ascii_alphabetic()
            || (letter.is_ascii_uppercase() && (follows_lower || opens_word))
        {
            words.push(String::new());
        }
        if let Some(word) = words.last_mut().filter(|_| letter.is_ascii_alphabetic()) {
            word.push(letter.to_ascii_lowercase());
        }
    }
    words.retain(|word| !word.is_empty());
    // `DeInit` is one word.
    if let Some(at) = words.windows(2).position(|pair| pair[0] == "de" || pair[0] == "un") {
        let rest = words.remove(at + 1);
        words[at] += &rest;
    }
    words
}

pub fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|known| match known.strip_suffix('*') {
        Some(start) => word.starts_with(start),
        None => word == known,
    })
}

pub fn has_word(name: &str, list: &str) -> bool {
    words_of(name).iter().any(|word| is_among(word, list))
}

/// Old code runs its words together, as in `buflen`.
pub fn is_length(name: &str) -> bool {
    let ends_in_length =
        |word: &String| ["len", "length", "size"].iter().any(|end| word.ends_with(end));
    has_word(name, LENGTH) || words_of(name).iter().any(ends_in_length)
}

/// What the name of a member says about the layout of a device.
pub fn geometry(name: &str) -> Option<Geometry> {
    let is_size = has_word(name, "size sz bytes len length");
    if has_word(name, "block* sector* erase") {
        let is_count = has_word(name, "count cnt num n blocks sectors");
        let is_block = is_size || has_word(name, "erase");
        is_count.then_some(Geometry::BlockCount).or(is_block.then_some(Geometry::Block))
    } else if is_size && has_word(name, "page prog read write cache") {
        Some(Geometry::Page)
    } else {
        let is_whole = has_word(name, "phys* total flash disk device chip partition");
        (is_size && is_whole).then_some(Geometry::Device)
    }
}

/// Whether a number with this name reads best in hexadecimal, as an address or a mask does.
pub fn is_bit_pattern(name: &str) -> bool {
    const WORDS: &str = "\
        addr address reg regs register mask* flags crc* checksum adler signature magic pin pins";
    has_word(name, WORDS) && !is_length(name)
}

/// A name for a variable that holds an argument: `pxQueue` gives `queue`.
pub fn variable_name(parameter: &str) -> String {
    const HUNGARIAN_PREFIXES: &str = "p pp px ppx pv pc puc pus pul x ux uc us ul lp";
    let mut words = words_of(parameter);
    if words.len() > 1 && is_among(&words[0], HUNGARIAN_PREFIXES) {
        words.remove(0);
    }
    if words.is_empty() { "value".into() } else { words.join("_") }
}

#[test]
fn words_are_found_in_both_styles_of_name() {
    let lengths = ["buf_len", "bufLen", "buflen", "n", "numTokens", "MAX_COUNT", "avail_in"];
    assert!(lengths.into_iter().all(is_length));
    assert!(!["number", "channel", "in", "capture"].into_iter().any(is_length));
    assert!(has_word("HAL_UART_Init", INITIALISING) && has_word("inflateInit2_", INITIALISING));
    assert!(!has_word("HAL_UART_DeInit", OPENING) && has_word("HAL_UART_DeInit", CLOSING));
    assert_eq!(["pxQueue", "pData", "p", ""].map(variable_name), ["queue", "data", "p", "value"]);
}
