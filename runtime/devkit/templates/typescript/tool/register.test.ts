import { expect, test } from 'claude-code/testing'

const tool = 'mcp__NAME__last_change'

test('answers with what git says', async ($, on) => {
  on('process.run', (_$, e) => {
    expect(e.argv.at(-1)).toBe('README.md')
    return { value: { exitCode: 0, stdout: 'Author, 2027-01-02: Say more\n', stderr: '' } }
  })
  const { result } = await $.tool.call({ tool, file: 'README.md' })
  expect(result).toBe('Author, 2027-01-02: Say more')
})

test('passes on why git failed', async ($, on) => {
  on('process.run', () => ({ value: { exitCode: 128, stdout: '', stderr: 'not a git repository' } }))
  const { deny } = await $.tool.call({ tool, file: 'README.md' })
  expect(deny).toContain('not a git repository')
})
