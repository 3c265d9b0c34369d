//! Hides e-mail addresses, and phone numbers in international form.

use std::ops::{Range, RangeInclusive};

/// No address or number takes more bytes.
pub const LONGEST: usize = 320;

/// E.164 allows 15 digits. Fewer than 8 are more often an amount.
const PHONE_DIGITS: RangeInclusive<usize> = 8..=15;

/// File endings that are no top-level domain, as in `logo@2x.png`.
const IMAGES: [&str; 7] = ["avif", "gif", "jpeg", "jpg", "png", "svg", "webp"];

const GAPS: [&str; 12] = [
    " ", "\u{a0}", "\u{202f}", "-", "‐", "‑", "–", ".", "/", "(", ")", "%20",
];
/// More of them, for a number whose plus is written `%2B`.
const URL_GAPS: [&str; 3] = ["+", "%28", "%29"];

pub fn all(text: &str) -> String {
    masked(text, text.len())
}

/// The first `length` bytes. What straddles the cut is still masked.
pub fn start(text: &str, length: usize) -> String {
    let end = text.floor_char_boundary(length);
    masked(&text[..text.floor_char_boundary(end + LONGEST)], end)
}

fn masked(text: &str, end: usize) -> String {
    let (mut shown, mut done) = (String::new(), 0);
    for (at, _) in text.match_indices(['@', '%', '+']) {
        if at < done {
            continue;
        }
        let (before, rest) = (&text[done..at], &text[at..]);
        let found = email(before, rest).map(|span| (span, "[email]"));
        let Some((span, label)) = found.or_else(|| Some((phone(before, rest)?, "[phone]"))) else {
            continue;
        };
        if done + span.start >= end {
            break;
        }
        shown += &text[done..done + span.start];
        shown += label;
        done += span.end;
    }
    shown + text.get(done..end).unwrap_or_default()
}

/// The address around the `@` that starts `rest`, as a range from the start of `before`.
fn email(before: &str, rest: &str) -> Option<Range<usize>> {
    // In a URL it is written `%40`.
    let after = rest.strip_prefix('@').or(rest.strip_prefix("%40"))?;
    let domain = leading(after, |c| is_in_word(c) || "-.".contains(c));
    let domain = domain.trim_end_matches(['-', '.']);
    // A version, as in `left-pad@1.3.0`, has no label of letters after a dot.
    let is_name = |label: &str| {
        let letters = leading(label, |c| is_in_word(c) && !c.is_numeric());
        letters.chars().count() >= 2 && !IMAGES.contains(&&*label.to_ascii_lowercase())
    };
    if !domain.split('.').skip(1).any(is_name) {
        return None;
    }
    let near = &before[before.ceil_char_boundary(before.len().saturating_sub(LONGEST))..];
    let local = match near.strip_suffix('"') {
        Some(quoted) => {
            let start = quoted.rfind('"')?;
            // In `"h":"@anna.nowak"` the first of the two quotes closes, and the second opens.
            if quote_opens_after(quoted) && !quote_opens_after(&quoted[..start]) {
                return None;
            }
            &near[start..]
        }
        None => {
            let outside = near.trim_end_matches(is_in_local_part);
            near[outside.len()..].trim_start_matches(['\'', '.', '-', '&', '*'])
        }
    };
    let end = before.len() + (rest.len() - after.len()) + domain.len();
    (!local.is_empty()).then_some(before.len() - local.len()..end)
}

fn quote_opens_after(text: &str) -> bool {
    let last = text.trim_end_matches('\\').chars().next_back();
    last.is_none_or(|c| c.is_whitespace() || ":,=([{<".contains(c))
}

/// An address may also hold `=?/|{}`, but far more often those stand before one.
fn is_in_local_part(character: char) -> bool {
    is_in_word(character) || "._%+-'&!#$*^~".contains(character)
}

/// A letter, a digit, or a mark that combines with one, in any script.
fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || (character != '_' && unicode_ident::is_xid_continue(character))
}

/// The number that starts `rest`, as a range from the start of `before`.
fn phone(before: &str, rest: &str) -> Option<Range<usize>> {
    let mut pluses = ["+", "%2B", "%2b"].into_iter();
    let after = pluses.find_map(|plus| rest.strip_prefix(plus))?;
    let is_in_url = rest.starts_with('%');
    let start = after.strip_prefix('(').or(after.strip_prefix("%28"));
    let start = start.unwrap_or(after);
    // After a digit, a plus is a time zone or a sum, unless the digit ends an escape such as `%22`.
    // No country's code starts with 0.
    let follows_digit = before.ends_with(is_digit) && before.chars().nth_back(2) != Some('%');
    if follows_digit || !start.starts_with(|c| matches!(c, '1'..='9')) {
        return None;
    }
    let (number, digits) = digit_groups(start, is_in_url);
    let length = rest.len() - start.len() + number.len();
    // In `anna+48600100200@example.com` it is a part of the address.
    let is_in_address = || {
        let local = leading(rest, is_in_local_part);
        local.len() >= length && email(local, &rest[local.len()..]).is_some()
    };
    let is_date = digits <= 10 && number.starts_with("20") && starts_with_date(number);
    let is_id = before.ends_with(is_in_word) && is_short_for_its_country(number, digits);
    let is_amount = is_decimal(number) || is_in_thousands(number, digits);
    let is_phone =
        PHONE_DIGITS.contains(&digits) && !(is_date || is_id || is_amount || is_in_address());
    is_phone.then_some(before.len()..before.len() + length)
}

/// As much of `text` as could be one number, and how many digits that has.
fn digit_groups(text: &str, is_in_url: bool) -> (&str, usize) {
    let gaps = || GAPS.iter().chain(URL_GAPS.iter().filter(|_| is_in_url));
    let (mut number, mut digits) = ("", 0);
    loop {
        let mut next = &text[number.len()..];
        for _ in 0..3 {
            next = gaps()
                .find_map(|gap| next.strip_prefix(gap))
                .unwrap_or(next);
        }
        let group = leading(next, is_digit);
        let is_too_long = digits + group.len() > *PHONE_DIGITS.end();
        let is_date = PHONE_DIGITS.contains(&digits) && starts_with_date(next);
        let is_longitude = is_coordinate(number) && is_coordinate(next);
        if group.is_empty() || is_too_long || is_date || is_longitude {
            return (number, digits);
        }
        digits += group.len();
        number = &text[..text.len() - next.len() + group.len()];
    }
}

/// Such as `1 234 567.89` or `52.229676`. Not `33.6.12.34.56.78`, nor a country's code and a whole
/// number, as WHOIS writes them: `45.12345678`, `354.5551234`.
fn is_decimal(number: &str) -> bool {
    let is_digits = |text: &str| text.chars().all(is_digit);
    number.split_once('.').is_some_and(|(whole, fraction)| {
        let longest = match whole.parse::<u64>() {
            Ok(..200) => 7,
            Ok(200..1000) => 6,
            Ok(_) => 8,
            Err(_) => 2,
        };
        is_digits(fraction) && fraction.len() <= longest
    })
}

/// Such as `15 000 000` or `1.234.567.890`, where no phone number has that shape. One has the shape
/// of `48 600 100 200`.
fn is_in_thousands(number: &str, digits: usize) -> bool {
    let mut groups = number.split([' ', '\u{a0}', '\u{202f}', '.']);
    let is_grouped = groups.next().is_some_and(|first| first.len() <= 3)
        && groups.all(|group| group.len() == 3 && group.chars().all(is_digit));
    is_grouped && (matches!(digits, 8 | 10) || is_short_for_its_country(number, digits))
}

/// The codes 1 and 7 are always followed by ten digits.
fn is_short_for_its_country(number: &str, digits: usize) -> bool {
    number.starts_with(['1', '7']) && digits < 11
}

/// Whether it starts like `122.41941`.
fn is_coordinate(text: &str) -> bool {
    let degrees = leading(text, is_digit).len();
    let fraction = text[degrees..].strip_prefix('.').unwrap_or_default();
    degrees <= 3 && leading(fraction, is_digit).len() >= 4
}

fn starts_with_date(text: &str) -> bool {
    let shape = text.chars().map(|c| if is_digit(c) { '0' } else { c });
    shape.take(10).eq("0000-00-00".chars())
}

/// The characters at the start of `text` that pass, as far as one address could reach.
fn leading(text: &str, passes: impl Fn(char) -> bool) -> &str {
    let near = &text[..text.floor_char_boundary(LONGEST)];
    &near[..near.len() - near.trim_start_matches(passes).len()]
}

fn is_digit(character: char) -> bool {
    character.is_ascii_digit()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn addresses_are_masked_in_any_script_and_setting() {
        for (text, expected) in [
            ("G.Nowak@Example.COM", "[email]"),
            ("ivan.p+shop@mail.example.org.", "[email]."),
            ("anna+48600100200@example.com", "[email]"),
            ("иван@пример.рф, józef@example.pl", "[email], [email]"),
            ("अनिल्@उदाहरण.भारत, a@हिन्दी.भारत", "[email], [email]"),
            ("john&jane@example.com", "[email]"),
            ("anna@example.com.png", "[email]"),
            (r#"to "Anna "@example.com"#, "to [email]"),
            ("email = 'o'brien@example.ie'", "email = '[email]'"),
            (r#"{"to":"a@example.net"}"#, r#"{"to":"[email]"}"#),
            (r#"<"Anna N"@example.com>"#, "<[email]>"),
            (
                "/reset?user=anna%40example.com&n=1",
                "/reset?user=[email]&n=1",
            ),
        ] {
            assert_eq!(all(text), expected);
        }
    }

    #[test]
    fn international_numbers_are_masked_however_they_are_spaced() {
        let numbers = "+48 600 100 200|+79990001122|+1 (202) 555-0143|+44 (0)20 7946 0958|\
            +45.12345678|+354.5551234|+376 123 456|+1 555-0143|%2B48600100200|%2b1+%28202%29%20555-0143|\
            +33.6.12.34.56.78|+1.2025550143|+(48) 600-100-200|+49 30/123456|+48\u{a0}600100200";
        for number in numbers.split('|') {
            assert_eq!(all(&format!("call {number}; ask")), "call [phone]; ask");
        }
        assert_eq!(all("tel=%22%2B48600100200%22"), "tel=%22[phone]%22");
        assert_eq!(all("tel+48600100200"), "tel[phone]");
        assert_eq!(all("(+48) 600 100 200"), "([phone]");
        assert_eq!(all("+48600100200+48600100201"), "[phone][phone]");
        assert_eq!(all("+48600100200 2026-01-15"), "[phone] 2026-01-15");
    }

    #[test]
    fn digits_dates_amounts_and_ids_stay() {
        let texts = "600100200|ref 20260115123456|2026-01-15 10:00:00+00|10:00+05:30 2026-01-15|\
            10:00 +0200 12345678|+1234567.89|+1 234 567.89|+52.229676|+1500|1.5e+300|a + 12345678|\
            +1234567890123456789|550e8400-e29b-41d4-a716-446655440000|left-pad@1.3.0|@anna.nowak|\
            root@localhost|meta @> '{}'|100%40|+15 000 000 PLN|+25 000 000|+1.234.567.890|\
            +2026-01-15|+2026-01-15 10:00|order+12345678|+37.7749295 -122.4194155|logo@2x.png|\
            {\"k\":\"v\",\"h\":\"@anna.nowak\"}|[\"a\", 1, \"@anna.nowak\"]";
        for text in texts.split('|') {
            assert_eq!(all(text), text);
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn no_cut_shows_any_part_of_a_secret(
            before in "([xyż,:(=] ?){0,4}[ ,;\n]",
            secret in r"[a-f]{1,9}([._+][a-f0-9]{1,5})?@[a-f]{1,6}\.[a-f]{2,4}|\+[1-9][0-9]( ?[0-9]{3}){3}",
            after in "[ ,;\n][xyż]{0,4}",
            length in 0..50_usize,
        ) {
            let text = format!("{before}{secret}{after}");
            let label = if secret.contains('@') { "[email]" } else { "[phone]" };
            prop_assert_eq!(all(&text), format!("{before}{label}{after}"));
            let shown = start(&text, length).replace(label, "");
            prop_assert!(!shown.contains(|c: char| c.is_ascii_hexdigit()), "{}", shown);
        }

        #[test]
        fn any_text_is_masked_or_kept_whole(text in r#"[a1@+%40. "'(ż–-]{0,30}"#, length in 0..40_usize) {
            let shown = all(&text);
            prop_assert!(shown == text || shown.contains("[email]") || shown.contains("[phone]"));
            prop_assert!(shown.starts_with(&start(&text, length)));
        }
    }
}
