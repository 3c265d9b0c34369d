import { type Answer, expect, mock, test } from 'claude-code/testing'

const START = { text: 'Fix the build.', turnId: 't1' }
const END = { answer: 'Done.', turnId: 't1', durationMs: 1, isAborted: false, reason: 'answer' } as const
const BAND = {
  plugin: 'turn-meter',
  surface: 'terminal',
  component: 'AbovePrompt',
  props: {
    hasSurvey: false,
    isCollapsed: false,
    isWorking: false,
    maxRows: 10,
    bodyColumns: 80,
    scroll: { offset: 0, bodyRows: 10 },
    view: {},
  },
} as const

function session(on: Answer) {
  const toasts: string[] = []
  on('turn.start', (_$, e) => ({ turnId: e.turnId }))
  on('turn.complete', (_$, e) => ({ text: e.answer }))
  on('tool.call', { tool: 'Read' }, () => ({ result: 'no such file', isError: true }))
  on('tool.call', () => ({ result: 'ran' }))
  on('ui.toast', (_$, e) => {
    toasts.push(e.text)
    return { value: undefined }
  })
  return { toasts, clock: mock.clock(on) }
}

test('the band counts the calls of one turn, parallel ones too', async ($, on) => {
  session(on)
  const band = await $.ui.mount(BAND)
  await $.turn.start(START)
  await Promise.all([$.tool.call({ tool: 'Bash', command: 'make' }), $.tool.call({ tool: 'Read', file_path: 'gone' })])
  const texts = await band.findAll({ type: 'Text' })
  expect(texts.map(found => found.text)).toEqual(['Tool calls: 2', '(1 failed)'])

  await $.turn.start(START)
  expect(await band.find({ type: 'Text' })).toBeUndefined()
})

test('only a turn that is still running after five minutes is called long', async ($, on) => {
  const { toasts, clock } = session(on)
  await $.turn.start(START)
  await clock.advance(299_000)
  await $.turn.complete(END)
  await $.turn.start(START)
  await clock.advance(299_000)
  expect(toasts).toEqual([])
  await clock.advance(1000)
  expect(toasts).toEqual(['This turn has run for five minutes.'])
})
