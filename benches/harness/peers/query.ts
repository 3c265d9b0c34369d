// Claude Code's side of prod-query, much reduced.
import type { On } from 'claude-code'

export function register(on: On): void {
  on('session.start', async ($, e, next) => {
    await $.tool.register({
      name: 'prod_query',
      description: 'Runs one read-only SQL query on production.',
      inputSchema: { type: 'object', properties: { sql: { type: 'string' } }, required: ['sql'] },
      isDeferred: false,
    })
    return next(e)
  })
  on('tool.call', { tool: 'mcp__query__prod_query' }, async ($, e) => {
    if (!/^\s*select\b/i.test(e.sql)) return { deny: 'Only SELECT is allowed.' }
    const ran = await $.process.run(['psql', '-X', '-c', e.sql])
    return { result: ran.stdout }
  })
}
