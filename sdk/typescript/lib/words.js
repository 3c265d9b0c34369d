// Intl.Collator, ListFormat and Segmenter, as in English.

/** @typedef {string | string[] | undefined} Locales */

/** @type {(one: string, other: string) => number} */
const order = (one, other) => Number(one > other) - Number(one < other)

const PUNCTUATION = ' _-,;:!?.\'"()[]{}@*/\\&#%`^+<=>|~$'

/** Punctuation comes before digits, and digits before letters. @type {(text: string, isNumeric?: boolean) => string} */
function letters(text, isNumeric) {
  const bare = text.normalize('NFD').replace(/[\u0300-\u036f]/g, '').toLowerCase()
  const ranked = bare.replace(/[ -/:-@[-`{-~]/g, mark => String.fromCharCode(PUNCTUATION.indexOf(mark)))
  return isNumeric ? ranked.replace(/\d+/g, digits => digits.padStart(24, '0')) : ranked
}

/** @type {(one: string, other: string, locales?: Locales, options?: Intl.CollatorOptions) => number} */
export function localeCompare(one, other, _, { numeric, sensitivity = 'variant' } = {}) {
  const [a, b] = [String(one).normalize('NFD'), String(other).normalize('NFD')]
  const byAccent = () => order(a.toLowerCase(), b.toLowerCase())
  return (
    order(letters(a, numeric), letters(b, numeric)) ||
    (sensitivity === 'base' ? 0 : byAccent()) ||
    // Small letters come first.
    (sensitivity === 'base' || sensitivity === 'accent' ? 0 : order(b, a))
  )
}

/** @param {Locales} [locales] @param {Intl.CollatorOptions} [options] */
export function Collator(locales, options) {
  return { compare: (/** @type {string} */ a, /** @type {string} */ b) => localeCompare(a, b, locales, options) }
}

/** @param {Locales} [_] @param {Intl.ListFormatOptions} [options] */
export function ListFormat(_, { type } = {}) {
  /** @param {Iterable<string>} list */
  function format(list) {
    const items = [...list]
    if (items.length < 2 || type === 'unit') return items.join(', ')
    const last = `${type === 'disjunction' ? 'or' : 'and'} ${items.pop()}`
    return [...items, last].join(items.length > 1 ? ', ' : ' ')
  }
  return { format }
}

const GRAPHEME = /\r\n|\p{RI}{2}|.(?:[\p{M}\p{Emoji_Modifier}\u{e0020}-\u{e007f}]|\u200d\p{Extended_Pictographic}?)*/gsu
const SEGMENTS = {
  grapheme: GRAPHEME,
  word: new RegExp(`[\\p{L}\\p{N}_][\\p{L}\\p{M}\\p{N}_]*(?:['’.][\\p{L}\\p{N}]+)*| +|${GRAPHEME.source}`, 'gsu'),
  sentence: /.+?(?:[.!?]+\s+|[。！？\n]|$)/gsu,
}

/** @param {Locales} [_] @param {Intl.SegmenterOptions} [options] */
export function Segmenter(_, { granularity = 'grapheme' } = {}) {
  const segment = (/** @type {string} */ input) =>
    Array.from(input.matchAll(SEGMENTS[granularity]), ({ 0: found, index }) => ({
      segment: found,
      index,
      input,
      ...(granularity === 'word' && { isWordLike: /^[\p{L}\p{N}]/u.test(found) }),
    }))
  return { segment }
}
