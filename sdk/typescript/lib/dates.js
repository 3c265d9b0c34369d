// Intl.DateTimeFormat and RelativeTimeFormat, and reading a date. Names are English; the order of a
// date's numbers and the length of the clock follow the locale.

/** @typedef {string | string[] | undefined} Locales */
/** @typedef {Intl.DateTimeFormatOptions} Options */
/** @typedef {{ type: string, value: string }} Part */

const { native } = import.meta
const MONTHS = 'January February March April May June July August September October November December'.split(' ')
const WEEKDAYS = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ')

/** A locale, the order of its numbers, what parts them, and whether they have two digits. @type {[RegExp, string, string, boolean][]} */
const FORMS = [
  [/^(sv|lt|en-CA|fr-CA)\b/, 'year month day', '-', true],
  [/^(ja|zh|ko)\b/, 'year month day', '/', false],
  [/^(de|fi|nb|cs)\b/, 'day month year', '.', false],
  [/^(ru|pl|tr|uk)\b/, 'day month year', '.', true],
  [/^(en-(GB|AU|NZ|IE|IN)|fr|es|it|pt|nl)\b/, 'day month year', '/', true],
  [/^/, 'month day year', '/', false],
]

/** @type {Options} */
const DATE = { year: 'numeric', month: 'numeric', day: 'numeric' }
/** @type {Options} */
const TIME = { hour: 'numeric', minute: 'numeric', second: 'numeric' }

/** @type {Record<string, Options>} */
const DATE_STYLES = {
  full: { ...DATE, month: 'long', weekday: 'long' },
  long: { ...DATE, month: 'long' },
  medium: { ...DATE, month: 'short' },
  short: { ...DATE, year: '2-digit' },
}

/** @type {(value: string) => Part} */
const literal = value => ({ type: 'literal', value })

/** @type {(groups: Part[][], between: string) => Part[]} */
const joined = (groups, between) =>
  groups.filter(group => group.length > 0).flatMap((group, index) => (index > 0 ? [literal(between), ...group] : group))

/** @type {(type: string, value: number, style: string | undefined, pads?: boolean) => Part[]} */
const numbered = (type, value, style, pads) =>
  style ? [{ type, value: style === '2-digit' || pads ? String(value % 100).padStart(2, '0') : String(value) }] : []

/** @type {(type: string, name: string, style: string | undefined) => Part[]} */
const named = (type, name, style) =>
  style ? [{ type, value: name.slice(0, style === 'long' ? undefined : style === 'short' ? 3 : 1) }] : []

/** @type {(at: Date, locale: string, options: Options) => Part[]} */
function dateParts(at, locale, options) {
  const [, order, mark, pads] = FORMS.find(([pattern]) => pattern.test(locale)) ?? FORMS[0]
  const isNumeric = options.month === 'numeric' || options.month === '2-digit'
  const year = numbered('year', at.getUTCFullYear(), options.year)
  const day = numbered('day', at.getUTCDate(), options.day, pads && isNumeric)
  const weekday = named('weekday', WEEKDAYS[at.getUTCDay()], options.weekday)
  if (isNumeric) {
    /** @type {Record<string, Part[]>} */
    const fields = { year, day, month: numbered('month', at.getUTCMonth() + 1, options.month, pads) }
    return joined([weekday, joined(order.split(' ').map(field => fields[field]), mark)], ', ')
  }
  const month = named('month', MONTHS[at.getUTCMonth()], options.month)
  if (order.startsWith('day')) return joined([weekday, day, month, year], ' ')
  return joined([weekday, joined([joined([month, day], ' '), year], day.length > 0 ? ', ' : ' ')], ', ')
}

/** @type {(at: Date, locale: string, options: Options) => Part[]} */
function timeParts(at, locale, { hour, minute, second, hour12, hourCycle }) {
  const isHalved = hour12 ?? (hourCycle ? hourCycle < 'h2' : /^en(?!-GB|-IE)/.test(locale))
  const hours = at.getUTCHours()
  const clock = [
    numbered('hour', isHalved ? hours % 12 || 12 : hours, hour, !isHalved),
    numbered('minute', at.getUTCMinutes(), minute, Boolean(hour || second)),
    numbered('second', at.getUTCSeconds(), second, Boolean(minute)),
  ]
  const period = hour && isHalved ? [{ type: 'dayPeriod', value: hours < 12 ? 'AM' : 'PM' }] : []
  return joined([joined(clock, ':'), period], ' ')
}

/** @type {(seconds: number, style: string) => string} */
function zoneName(seconds, style) {
  const [hours, minutes] = [Math.floor(Math.abs(seconds) / 3600), (Math.abs(seconds) / 60) % 60]
  const [sign, pair] = [seconds < 0 ? '-' : '+', (/** @type {number} */ n) => String(n).padStart(2, '0')]
  if (style === 'longOffset') return `GMT${sign}${pair(hours)}:${pair(minutes)}`
  return seconds === 0 && style === 'short' ? 'UTC' : `GMT${sign}${hours}${minutes > 0 ? `:${pair(minutes)}` : ''}`
}

/** @type {(ms: number, zone: string | undefined) => number} */
function offsetAt(ms, zone) {
  const seconds = zone === 'UTC' ? 0 : native.utcOffset(zone, ms)
  if (seconds === undefined) throw new RangeError(`invalid time zone: ${zone}`)
  return seconds
}

/** `usual` is shown unless the options name one of the fields in `unless`. @type {(usual: Options, unless: Options, ms: number, locales: Locales, given?: Options) => Part[]} */
function partsOf(usual, unless, ms, locales, given = {}) {
  if (Number.isNaN(ms)) throw new RangeError('invalid time value')
  const { dateStyle, timeStyle } = given
  const styled = {
    ...(dateStyle && DATE_STYLES[dateStyle]),
    ...(timeStyle && { ...TIME, second: timeStyle === 'short' ? undefined : TIME.second }),
  }
  const isChosen = dateStyle || timeStyle || Object.entries(given).some(([key, value]) => value && key in unless)
  const options = { ...given, ...(isChosen ? styled : usual) }
  const locale = [locales ?? []].flat().find(name => name !== 'default') ?? 'en-US'
  const offset = offsetAt(ms, options.timeZone)
  const at = new Date(ms + offset * 1000)
  const [date, time] = [dateParts(at, locale, options), timeParts(at, locale, options)]
  const between = options.month === 'long' ? ' at ' : /^(sv|lt|ja|zh|fr)\b/.test(locale) ? ' ' : ', '
  const zone = options.timeZoneName ? [{ type: 'timeZoneName', value: zoneName(offset, options.timeZoneName) }] : []
  return joined([joined([date, time], between), zone], time.length > 0 ? ' ' : ', ')
}

/** @type {(parts: Part[]) => string} */
const textOf = parts => parts.map(part => part.value).join('')

/** @type {(usual: Options, unless: Options) => (date: Date, locales?: Locales, options?: Options) => string} */
const method = (usual, unless) => (date, locales, options) =>
  Number.isNaN(date.getTime()) ? 'Invalid Date' : textOf(partsOf(usual, unless, date.getTime(), locales, options))

const ANY_FIELD = { ...DATE_STYLES.full, ...TIME }

export const toLocaleString = method({ ...DATE, ...TIME }, ANY_FIELD)
export const toLocaleDateString = method(DATE, DATE_STYLES.full)
export const toLocaleTimeString = method(TIME, TIME)

/** @param {Locales} [locales] @param {Options} [options] */
export function DateTimeFormat(locales, options) {
  offsetAt(0, options?.timeZone)
  const formatToParts = (/** @type {Date | number} */ date = Date.now()) =>
    partsOf(DATE, ANY_FIELD, Number(date), locales, options)
  return {
    formatToParts,
    format: (/** @type {Date | number | undefined} */ date) => textOf(formatToParts(date)),
    resolvedOptions: () => ({ ...options, locale: 'en-US', timeZone: options?.timeZone ?? native.timeZone() ?? 'UTC' }),
  }
}

/** @param {Locales} [_] @param {Intl.RelativeTimeFormatOptions} [options] */
export function RelativeTimeFormat(_, { numeric } = {}) {
  /** @type {(count: number, unit: string) => string} */
  function format(count, unit) {
    unit = unit.replace(/s$/, '')
    const near = /week|month|quarter|year/.test(unit)
      ? ['last', 'this', 'next'].map(word => `${word} ${unit}`)
      : { day: ['yesterday', 'today', 'tomorrow'], second: ['', 'now'] }[unit]
    const span = `${Math.abs(count).toLocaleString()} ${unit}${Math.abs(count) === 1 ? '' : 's'}`
    return (numeric === 'auto' && near?.[count + 1]) || (count < 0 ? `${span} ago` : `in ${span}`)
  }
  return { format }
}

const CLOCK = /[T\s](\d\d?):(\d\d)(?::(\d\d)(?:\.(\d+))?)?\s*([AP]M)?/i
const ZONE = /(?:Z|UTC|GMT|(?:UTC|GMT)?([+-])(\d\d):?(\d\d)?)\s*(?:\(.*\))?$/i

/** The year, the month from 0, and the day. @type {(text: string) => number[]} */
function dayIn(text) {
  const numbers = (text.match(/\d+/g) ?? []).map(Number)
  const month = MONTHS.findIndex(name => new RegExp(`\\b${name.slice(0, 3)}`, 'i').test(text))
  if (month >= 0) return numbers.length === 2 ? [Math.max(...numbers), month, Math.min(...numbers)] : []
  if (!/^\d+[-/]\d+[-/]\d+,?$/.test(text.trim())) return []
  const [first, second, third] = numbers
  return first > 31 ? [first, second - 1, third] : [third, first - 1, second]
}

/** Reads what Boa does not, such as the dates of git and of PostgreSQL. @param {string} text */
export function parse(text) {
  const clock = CLOCK.exec(text)
  const [whole = '', hour = '0', minute = 0, second = 0, fraction = 0, half = ''] = clock ?? []
  const [before, after] = clock ? [text.slice(0, clock.index), text.slice(clock.index + whole.length)] : [text, '']
  const [year, month, day] = dayIn(`${before} ${after.replace(ZONE, '')}`)
  const hours = half ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hour)
  if (!(month >= 0 && month < 12 && day > 0 && day < 32 && hours < 25 && Number(minute) < 60)) return NaN
  const ms = Number(`${fraction}00`.slice(0, 3))
  const fields = /** @type {const} */ ([year, month, day, hours, Number(minute), Number(second), ms])
  const zone = ZONE.exec(after)
  if (!zone) return new Date(...fields).getTime()
  const [, sign, zoneHours = 0, zoneMinutes = 0] = zone
  return Date.UTC(...fields) - (sign === '-' ? -60_000 : 60_000) * (Number(zoneHours) * 60 + Number(zoneMinutes))
}
