import { type Answer, describe, expect, test } from 'claude-code/testing'

const COMMIT = { tool: 'Bash', command: 'git add . && git commit -m "Add the checkout"' } as const

function onBranch(on: Answer, branch: string) {
  const output = { exitCode: 0, stdout: `${branch}\n`, stderr: '', isStdoutTruncated: false, isStderrTruncated: false }
  on('process.run', () => ({ value: output }))
  on('tool.call', () => ({ result: 'ran' }))
}

describe('a commit', () => {
  test('is refused on a shared branch', async ($, on) => {
    onBranch(on, 'main')
    expect((await $.tool.call(COMMIT)).deny).toStartWith('main is shared.')
  })

  test('runs on any other', { options: { branches: 'trunk, release' } }, async ($, on) => {
    onBranch(on, 'main')
    expect(await $.tool.call(COMMIT)).toEqual({ result: 'ran' })
  })

  test('is refused if git cannot be asked', async ($, on) => {
    on('process.run', () => ({ deny: 'there is no git' }))
    expect((await $.tool.call(COMMIT)).deny).toContain('did not tell')
  })
})

for (const [answer, expected] of [
  ['Force it', { result: 'ran' }],
  ['Do not', { deny: 'No person agreed to force this push.' }],
] as const) {
  test(`a forced push follows the answer "${answer}"`, async ($, on) => {
    on('tool.call', { tool: 'AskUserQuestion' }, () => ({
      result: { answers: { 'Force this push?\ngit push -f': answer } },
    }))
    on('tool.call', () => ({ result: 'ran' }))
    expect(await $.tool.call({ tool: 'Bash', command: 'git push -f' })).toEqual(expected)
  })
}
