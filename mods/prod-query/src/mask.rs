//! Hides e-mail addresses, and phone numbers in international form.

use std::ops::{Range, RangeInclusive};

/// No address or number takes more bytes.
pub const LONGEST: usize = 320;

/// E.164 allows 15 digits. Fewer than 8 are more often an amount.
const PHONE_DIGITS: RangeInclusive<usize> = 8..=15;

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
    let domain = leading(after, |c| c.is_alphanumeric() || "-.".contains(c));
    let domain = domain.trim_end_matches(['-', '.']);
    // A version, as in `left-pad@1.3.0`, has no label of letters after a dot.
    let is_name = |label: &str| label.chars().take_while(|c| c.is_alphabetic()).count() >= 2;
    if !domain.split('.').skip(1).any(is_name) {
        return None;
    }
    let near = &before[before.ceil_char_boundary(before.len().saturating_sub(LONGEST))..];
    let local = match near.strip_suffix('"') {
        Some(quoted) => &near[quoted.rfind('"')?..],
        None => {
            let outside = near.trim_end_matches(is_in_local_part);
            near[outside.len()..].trim_start_matches(['\'', '.', '-'])
        }
    };
    let end = before.len() + (rest.len() - after.len()) + domain.len();
    (!local.is_empty()).then_some(before.len() - local.len()..end)
}

fn is_in_local_part(character: char) -> bool {
    let is_accent = matches!(character, '\u{300}'..='\u{36f}');
    character.is_alphanumeric() || is_accent || "._%+-'".contains(character)
}

/// The number that starts `rest`, as a range from the start of `before`.
fn phone(before: &str, rest: &str) -> Option<Range<usize>> {
    let after = rest.strip_prefix('+')?;
    // After a digit, a plus is a time zone or a sum. No country's code starts with 0.
    let mut unread = after.strip_prefix('(').unwrap_or(after);
    if before.ends_with(is_digit) || !unread.starts_with(|c| matches!(c, '1'..='9')) {
        return None;
    }
    let mut digits = 0;
    loop {
        let gap = leading(unread, |c| " \u{a0}\u{202f}-‐‑–./()".contains(c));
        let next = &unread[gap.len()..];
        let group = leading(next, is_digit);
        let is_too_long = digits + group.len() > *PHONE_DIGITS.end();
        let is_another_value = PHONE_DIGITS.contains(&digits) && starts_with_date(next);
        if group.is_empty() || gap.chars().count() > 3 || is_too_long || is_another_value {
            break;
        }
        digits += group.len();
        unread = &next[group.len()..];
    }
    let number = &rest[..rest.len() - unread.len()];
    // In `anna+48600100200@example.com` it is a part of the address.
    let is_in_address = || {
        let local = leading(rest, is_in_local_part);
        local.len() >= number.len() && email(local, &rest[local.len()..]).is_some()
    };
    let is_phone = PHONE_DIGITS.contains(&digits) && !is_amount(&number[1..]) && !is_in_address();
    is_phone.then_some(before.len()..before.len() + number.len())
}

/// Such as `1 234 567.89` or `52.229676`, but not `1.2025550143` or `33.6.12.34.56.78`.
fn is_amount(number: &str) -> bool {
    let is_digits = |text: &str| text.chars().all(is_digit);
    number.split_once('.').is_some_and(|(whole, fraction)| {
        let longest = if is_digits(whole) { 8 } else { 2 };
        is_digits(fraction) && fraction.len() <= longest
    })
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
            +33.6.12.34.56.78|+1.2025550143|+(48) 600-100-200|+49 30/123456|+48\u{a0}600100200";
        for number in numbers.split('|') {
            assert_eq!(all(&format!("call {number}; ask")), "call [phone]; ask");
        }
        assert_eq!(all("(+48) 600 100 200"), "([phone]");
        assert_eq!(all("+48600100200+48600100201"), "[phone][phone]");
        assert_eq!(all("+48600100200 2026-01-15"), "[phone] 2026-01-15");
    }

    #[test]
    fn digits_dates_amounts_and_ids_stay() {
        let texts = "600100200|ref 20260115123456|2026-01-15 10:00:00+00|10:00+05:30 2026-01-15|\
            10:00 +0200 12345678|+1234567.89|+1 234 567.89|+52.229676|+1500|1.5e+300|a + 12345678|\
            +1234567890123456789|550e8400-e29b-41d4-a716-446655440000|left-pad@1.3.0|@anna.nowak|\
            root@localhost|meta @> '{}'|100%40";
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
