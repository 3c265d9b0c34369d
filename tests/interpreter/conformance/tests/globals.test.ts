import { expect, test } from 'claude-code/testing'

// The format's own types leave out some of what its hooks can use.
const { setTimeout, clearTimeout, Uint8Array: Bytes } = globalThis as any

test('URL and URLSearchParams', () => {
  const url = new URL('../b?x=1+2&y=%C3%A9#top', 'https://a.example:8443/p/q/')
  expect([url.origin, url.pathname, url.searchParams.get('x'), url.searchParams.get('y')]).toEqual(['https://a.example:8443', '/p/b', '1 2', 'é'])
  url.searchParams.set('x', "it's")
  url.searchParams.append('z', 'a&b')
  url.searchParams.delete('y')
  expect(url.href).toBe('https://a.example:8443/p/b?x=it%27s&z=a%26b#top')
  expect(String(new URLSearchParams({ q: 'a b', n: '1' }))).toBe('q=a+b&n=1')
  expect([URL.canParse('no url'), JSON.stringify(new URL('http://a.example'))]).toEqual([false, '"http://a.example/"'])
})

test('text, bytes and copies', () => {
  const bytes = new TextEncoder().encode('é日😀')
  expect([bytes.length, new TextDecoder().decode(bytes), new TextDecoder().decode(bytes.subarray(2, 5))]).toEqual([9, 'é日😀', '日'])
  expect([btoa('hi\xff'), atob('aGn/')]).toEqual(['aGn/', 'hi\xff'])
  expect([Bytes.fromBase64('aGn/').toHex(), Bytes.fromHex('6869ff').toBase64()]).toEqual(['6869ff', 'aGn/'])
  const original = Object.freeze({ at: new Date(1), seen: new Map([['a', [1]]]), none: undefined })
  const copy = structuredClone(original)
  expect(copy).toStrictEqual(original)
  expect(copy.seen).not.toBe(original.seen)
})

test('crypto', async () => {
  const digest = await crypto.subtle.digest('SHA-256', new TextEncoder().encode('abc'))
  expect(new Bytes(digest).toHex()).toBe('ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad')
  expect(crypto.randomUUID()).toMatch(/^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/)
  expect(crypto.randomUUID()).not.toBe(crypto.randomUUID())
})

test('signals and timers', async () => {
  const [controller, heard] = [new AbortController(), [] as unknown[]]
  const either = AbortSignal.any([controller.signal, new AbortController().signal])
  either.addEventListener('abort', () => heard.push(either.reason))
  clearTimeout(setTimeout(() => heard.push('cleared'), 1))
  setTimeout((reason: string) => controller.abort(reason), 2, 'enough')
  await new Promise(wake => setTimeout(wake, 20))
  expect(heard).toEqual(['enough'])
  expect(() => AbortSignal.abort().throwIfAborted()).toThrow(/aborted/)
  expect(performance.now()).toBeGreaterThan(0)
})

test('numbers', () => {
  const cases: [number, string, Intl.NumberFormatOptions, string][] = [
    [1234567.8915, 'en-US', {}, '1,234,567.892'],
    [-1234.5, 'de-DE', { minimumFractionDigits: 2 }, '-1.234,50'],
    [1.005, 'en-US', { style: 'currency', currency: 'USD' }, '$1.01'],
    [0.256, 'en-US', { style: 'percent' }, '26%'],
    [1540, 'en-US', { notation: 'compact' }, '1.5K'],
    [154_300_000, 'en-US', { notation: 'compact', maximumFractionDigits: 1 }, '154.3M'],
    [1234.5, 'en-US', { maximumSignificantDigits: 2 }, '1,200'],
    [0, 'en-US', {}, '0'],
  ]
  for (const [value, locale, options, text] of cases) {
    expect([value.toLocaleString(locale, options), new Intl.NumberFormat(locale, options).format(value)]).toEqual([text, text])
  }
  expect([(1234).toLocaleString(), 12345678901234567890n.toLocaleString()]).toEqual(['1,234', '12,345,678,901,234,567,890'])
  expect(new Intl.PluralRules('en', { type: 'ordinal' }).select(22)).toBe('two')
})

test('dates', () => {
  const [at, timeZone] = [new Date(Date.UTC(2026, 6, 4, 21, 5, 9)), 'UTC']
  const cases: [string, Intl.DateTimeFormatOptions, string][] = [
    ['en-US', {}, '7/4/2026, 9:05:09 PM'],
    ['en-GB', {}, '04/07/2026, 21:05:09'],
    ['sv-SE', {}, '2026-07-04 21:05:09'],
    ['ja-JP', {}, '2026/7/4 21:05:09'],
    ['en-US', { hour: '2-digit', minute: '2-digit', hour12: false }, '21:05'],
    ['en-US', { weekday: 'short', month: 'short', day: 'numeric' }, 'Sat, Jul 4'],
    ['en-US', { dateStyle: 'long' }, 'July 4, 2026'],
    ['en-US', { hour: 'numeric', timeZone: 'America/New_York' }, '5 PM'],
    ['en-CA', { year: 'numeric', month: '2-digit', day: '2-digit', timeZone: 'Asia/Tokyo' }, '2026-07-05'],
  ]
  for (const [locale, options, text] of cases) expect(at.toLocaleString(locale, { timeZone, ...options })).toBe(text)
  expect([at.toLocaleDateString([], { timeZone }), at.toLocaleTimeString([], { timeZone })]).toEqual(['7/4/2026', '9:05:09 PM'])
  const parts = new Intl.DateTimeFormat('en-GB', { hour: 'numeric', timeZone: 'Asia/Kolkata' }).formatToParts(at)
  expect(parts).toEqual([{ type: 'hour', value: '02' }])
  expect(() => new Intl.DateTimeFormat('en', { timeZone: 'No/Where' })).toThrow(RangeError)
  const relative = new Intl.RelativeTimeFormat('en', { numeric: 'auto' })
  expect([relative.format(-1, 'day'), relative.format(3, 'hours')]).toEqual(['yesterday', 'in 3 hours'])
})

test('words', () => {
  expect(['b', 'É', 'a10', 'B', '_z', 'a2', 'e'].toSorted((a, b) => a.localeCompare(b))).toEqual(['_z', 'a10', 'a2', 'b', 'B', 'e', 'É'])
  expect(['a10', 'a2'].toSorted(new Intl.Collator('en', { numeric: true }).compare)).toEqual(['a2', 'a10'])
  expect(new Intl.ListFormat('en').format(['a', 'b', 'c'])).toBe('a, b, and c')
  const graphemes = Array.from(new Intl.Segmenter().segment('e\u0301🇯🇵👩🏽‍💻!'), part => part.segment)
  expect(graphemes).toEqual(['e\u0301', '🇯🇵', '👩🏽‍💻', '!'])
})

test('dates are read as programs print them', () => {
  const at = Date.UTC(2026, 0, 2, 3, 4, 5)
  for (const [text, ms] of [
    ['2026-01-02T03:04:05.123456+00:00', at + 123],
    ['2026-01-02T03:04:05.1Z', at + 100],
    ['2026-01-02 12:34:05 +0930', at],
    ['2026-01-01 22:04:05-05', at],
    ['Fri Jan 2 04:04:05 2026 +0100', at],
    ['2 January 2026 03:04:05 UTC', at],
    ['1/2/2026, 3:04:05 PM', new Date(2026, 0, 2, 15, 4, 5).getTime()],
    ['Jan 2, 2026', new Date(2026, 0, 2).getTime()],
    ['2026-13-02', NaN],
    ['soon', NaN],
  ] as const) {
    expect([Date.parse(text), new Date(text).getTime()], text).toEqual([ms, ms])
  }
  class Day extends Date {}
  expect([new Day(0) instanceof Day, new Date().constructor === Date]).toEqual([true, true])
})
