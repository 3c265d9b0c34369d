import { expect, mock, test } from 'claude-code/testing'

const CASES = [
  { seconds: 59, expected: [] },
  { seconds: 90, expected: ['Finished after 90 s: make'] },
]

for (const { seconds, expected } of CASES) {
  test(`a command that takes ${seconds} s`, async ($, on) => {
    const clock = mock.clock(on)
    const toasts: string[] = []
    on('ui.toast', (_$, e) => {
      toasts.push(e.text)
      return { value: undefined }
    })
    on('tool.call', async () => {
      await clock.advance(seconds * 1000)
      return { result: 'built' }
    })
    await $.tool.call({ tool: 'Bash', command: 'make' })
    expect(toasts).toEqual(expected)
  })
}
