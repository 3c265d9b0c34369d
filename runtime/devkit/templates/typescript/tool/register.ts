import type { On } from 'claude-code'

export function register(on: On): void {
  on('session.start', async ($, e, next) => {
    await $.tool.register({
      name: 'last_change',
      description: 'Says who last changed a file.',
      inputSchema: {
        type: 'object',
        properties: { file: { type: 'string', description: "The file's path in the project" } },
        required: ['file'],
      },
    })
    return next(e)
  })

  // The model knows the tool by the plugin's name and its own.
  on('tool.call', { tool: 'mcp__NAME__last_change' }, async ($, e) => {
    const log = await $.process.run(['git', 'log', '-1', '--format=%an, %as: %s', '--', String(e.file)])
    return log.exitCode === 0 ? { result: log.stdout.trim() } : { deny: log.stderr }
  })
}
