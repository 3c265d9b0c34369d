import { expect, mock, test } from 'claude-code/testing'

const TOOL = 'mcp__notebook__keep_note'
const NOTES = {
  command: 'notes',
  args: '',
  origin: { kind: 'composer' },
  presentation: { isFullscreen: false, columns: 80 },
} as const

test('it offers its tool and its command', async ($, on) => {
  const offered: string[] = []
  on('session.start', (_$, e) => ({ cwd: e.cwd }))
  on('tool.register', (_$, e) => {
    offered.push(e.name)
    return { value: { tool: TOOL } }
  })
  on('command.register', (_$, e) => {
    offered.push(`/${e.name}`)
    return { value: { command: e.name } }
  })
  await $.session.start({ cwd: '/work', surface: 'terminal', isInteractive: true })
  expect(offered).toEqual(['keep_note', '/notes'])
})

test('a note is listed with its day, among the older ones', async ($, on) => {
  mock.store(on, { Tests: 'Run them with make.' })
  mock.clock(on, { now: Date.UTC(2026, 9, 5) })
  expect(await $.tool.call({ tool: TOOL, topic: 'deploys', text: 'Not on Fridays.' })).toEqual({ result: 'Kept under deploys.' })
  expect((await $.command.run(NOTES)).text).toBe('deploys: Not on Fridays. (2026-10-05)\nTests: Run them with make.')
})

test('a note with no topic is not kept', async ($, on) => {
  mock.store(on)
  expect((await $.tool.call({ tool: TOOL, topic: ' ', text: 'Lost.' })).deny).toBeDefined()
  expect((await $.command.run(NOTES)).text).toBe('There are no notes.')
})
