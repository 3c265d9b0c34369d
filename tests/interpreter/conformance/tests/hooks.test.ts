import { expect, mock, test } from 'claude-code/testing'

const run = ($: any, command: string) => $.command.run({ command, args: '' }).then((answer: any) => answer.text)

function logs(on: any) {
  const lines: string[] = []
  on('ui.log', (_$: unknown, e: any) => ({ value: void lines.push(e.text) }))
  return lines
}

test('a filter tests any value as text, any item of a list, and nested fields', async ($, on) => {
  on('tool.call', () => ({ result: 'passed' }))
  const inputs = [{ number: 5 }, { list: ['w', 'x'] }, { list: 'yes' }, { list: 'yes' }, { nested: [{ deep: 1 }] }, { nested: 1 }, {}]
  const answers = await Promise.all(inputs.map(input => $.tool.call({ tool: 'mcp__x__filter', ...input })))
  expect(answers.map(answer => answer.deny ?? answer.result)).toEqual(['number', 'list', 'list', 'list', 'nested', 'passed', 'passed'])
})

test('`.catch` answers for a hook, and its `next` runs nothing twice', async ($, on) => {
  let runs = 0
  on('tool.call', () => ({ result: ++runs }))
  expect(await $.tool.call({ tool: 'mcp__x__catch' })).toEqual({ deny: 'throw TypeError: broken' })
  expect(await $.tool.call({ tool: 'mcp__x__catch', isLate: true })).toEqual({ result: 1 })
})

test('a tool call passes `tool.call`, `classic.PreToolUse` and `tool.check`', async ($, on) => {
  on('tool.call', (_$, e) => ({ result: e.command }))
  const bash = (command: string) => $.tool.call({ tool: 'Bash', command })
  for (const [command, result] of [['throw', 'throw'], ['frozen', true], ['rewrite', 'rewritten'], ['update', 'updated']] as const) {
    expect(await bash(command)).toEqual({ result })
  }
  expect(await bash('before')).toMatchObject({ isError: true, text: 'not now' })
  expect(await bash('check')).toMatchObject({ isError: true, text: expect.stringMatching(/conformance: checked$/) })
})

test('a glob hears each of its events', async ($, on) => {
  const lines = logs(on)
  on('turn.start', (_$, e) => ({ turnId: e.turnId }))
  await $.turn.start({ text: 'go', turnId: 't' })
  await expect($.turn.complete({ answer: '', turnId: 't' } as any)).rejects.toThrow('no implementation for turn.complete')
  expect(lines).toEqual(['turn.start true engine', 'turn.complete false engine'])
})

for (const round of ['first', 'second']) {
  test(`the ${round} test loads the mod anew`, async $ => expect(await run($, 'loads')).toBe('1'))
}

test('each call reaches the test as an event', async ($, on) => {
  const seen: unknown[] = []
  for (const call of ['fs.read', 'fs.write', 'process.run', 'http.fetch', 'store.set', 'ui.toast'] as const) {
    on(call, (_$: unknown, e: unknown) => ({ value: void seen.push(e) }) as any)
  }
  on('env.get', () => ({ deny: 'no' }))
  expect(await run($, 'calls')).toBe('conformance: $.env.get: no')
  expect(seen).toEqual([
    { path: expect.stringMatching(/^\/.*\/conformance\/b\.txt$/), as: 'text' },
    { path: '/w', text: 'text' },
    { argv: ['git'], init: { cwd: 'sub' } },
    { url: 'https://a.example/' },
    { key: 'k', value: { at: '1970-01-01T00:00:00.000Z' } },
    { text: 'hello' },
  ])
})

test('updates that overlap all land', async $ => {
  expect(JSON.parse(await run($, 'state'))).toEqual([5, 0, { value: { shape: 'v1', value: ['a', 'b'] }, version: 1 }])
})

test('the mock clock moves only when it is told to', async ($, on) => {
  const [lines, clock] = [logs(on), mock.clock(on, { now: 10 })]
  const slept = run($, 'tick')
  await clock.advance(2000)
  expect([await slept, lines]).toEqual(['1510', ['tick 1', 'tick 2']])
  await clock.advance(60_000)
  expect(lines).toHaveLength(3)
})

const OUTER = {
  name: 'outer',
  tier: 'prepend',
  register(on: any) {
    on('command.run', async (_$: unknown, e: unknown, next: any) => ({ text: `<${(await next(e)).text}>` }))
  },
} as const

test('another mod runs beside it', { plugins: [OUTER] }, async $ => expect(await run($, 'loads')).toBe('<1>'))

test('a drawing is plain data, and follows the state', async $ => {
  const band = await $.ui.mount({ plugin: 'conformance', surface: 'terminal', component: 'AbovePrompt', props: {} as any })
  expect(await band.drawn()).toMatchObject({
    type: 'Box',
    props: { key: 'row', gap: 1 },
    children: [
      { type: 'Text', props: { bold: true }, children: ['n=', '0', '!'] },
      { type: 'Box', props: { flexDirection: 'column' }, children: ['rest'] },
      { type: 'Button', props: { key: 'more', label: 'More' } },
    ],
  })
  await band.press({ key: 'more' })
  expect((await band.find({ key: 'row' }))?.text).toBe('n=1!restMore')
})
