import { expect, test } from 'claude-code/testing'

for (const command of ['terraform destroy', 'cd infra && terraform -chdir=prod destroy']) {
  test(`refuses ${command}`, async ($, on) => {
    on('tool.call', () => ({ result: 'ran' }))
    const { deny } = await $.tool.call({ tool: 'Bash', command })
    expect(deny).toContain('terraform plan -destroy')
  })
}

test('lets a plan run', async ($, on) => {
  on('tool.call', () => ({ result: 'ran' }))
  const { result } = await $.tool.call({ tool: 'Bash', command: 'terraform plan -destroy' })
  expect(result).toBe('ran')
})
