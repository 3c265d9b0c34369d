// Intl.NumberFormat and PluralRules. Words and signs are English; separators follow the language.

/** @typedef {string | string[] | undefined} Locales */

/** @type {[RegExp, string, string][]} */
const SEPARATORS = [
  [/^(de|es|id|it|nl|pt|tr|vi)\b/, '.', ','],
  [/^fr\b/, '\u202f', ','],
  [/^(cs|fi|nb|pl|ru|sv|uk)\b/, '\u00a0', ','],
  [/^/, ',', '.'],
]

/** @type {Record<string, string>} */
const CURRENCIES = { USD: '$', EUR: '€', GBP: '£', JPY: '¥', INR: '₹', KRW: '₩' }

/** Rounds the decimal as it is written: `toFixed` alone takes 1.005 for less than that. */
const rounded = (/** @type {number} */ value, /** @type {number} */ places) => {
  const [digits, exponent] = value.toExponential().split('e')
  return Math.round(Number(`${digits}e${Number(exponent) + places}`)) / 10 ** places
}

/** @type {(value: number, options: Intl.NumberFormatOptions) => [string, string]} */
function digitsOf(value, options) {
  const { style, currency, minimumFractionDigits, maximumFractionDigits, maximumSignificantDigits } = options
  const cents = style === 'currency' && currency !== 'JPY' && currency !== 'KRW' ? 2 : 0
  const isCompact = options.notation === 'compact'
  const usual = isCompact ? Number(value < 10) : style === 'currency' || style === 'percent' ? cents : 3
  const least = minimumFractionDigits ?? Math.min(isCompact ? 0 : cents, maximumFractionDigits ?? cents)
  const most = maximumSignificantDigits
    ? maximumSignificantDigits - 1 - Math.floor(Math.log10(value || 1))
    : (maximumFractionDigits ?? Math.max(least, usual))
  const [whole, fraction = ''] = rounded(value, most).toFixed(Math.max(most, 0)).split('.')
  return [whole, fraction.replace(/0+$/, '').padEnd(least, '0')]
}

/** @type {(given: number | bigint, locales?: Locales, options?: Intl.NumberFormatOptions) => string} */
export function toLocaleString(given, locales, options = {}) {
  const { style, currency = '', signDisplay, minimumIntegerDigits = 1 } = options
  const value = Number(given) * (style === 'percent' ? 100 : 1)
  const sign = value < 0 ? '-' : signDisplay === 'always' || (signDisplay === 'exceptZero' && value > 0) ? '+' : ''
  if (!Number.isFinite(value)) return Number.isNaN(value) ? 'NaN' : `${sign}∞`
  const size = Math.abs(value)
  const scale = options.notation === 'compact' ? [1e3, 1e6, 1e9, 1e12].filter(step => size >= step).length : 0
  const isExact = typeof given === 'bigint' && !style && scale === 0
  const [whole, fraction] = isExact ? [String(given).replace('-', ''), ''] : digitsOf(size / 1000 ** scale, options)
  const [, group, point] = SEPARATORS.find(([language]) => language.test(String(locales))) ?? SEPARATORS[0]
  const grouped = whole
    .padStart(minimumIntegerDigits, '0')
    .replace(/\B(?=(\d{3})+$)/g, options.useGrouping === false ? '' : group)
  const before = style === 'currency' ? (CURRENCIES[currency] ?? `${currency}\u00a0`) : ''
  const after = ['', 'K', 'M', 'B', 'T'][scale] + (style === 'percent' ? '%' : style === 'unit' ? ` ${options.unit}` : '')
  return `${sign}${before}${grouped}${fraction && point}${fraction}${after}`
}

/** @param {Locales} [locales] @param {Intl.NumberFormatOptions} [options] */
export function NumberFormat(locales, options) {
  return {
    format: (/** @type {number | bigint} */ value) => toLocaleString(value, locales, options),
    resolvedOptions: () => ({ locale: 'en-US', ...options }),
  }
}

/** @param {Locales} [_] @param {Intl.PluralRulesOptions} [options] */
export function PluralRules(_, { type } = {}) {
  const ordinal = (/** @type {number} */ n) => (n % 100 > 10 && n % 100 < 14 ? '' : ['', 'one', 'two', 'few'][n % 10])
  return { select: (/** @type {number} */ n) => (type === 'ordinal' ? ordinal(n) : n === 1 && 'one') || 'other' }
}
