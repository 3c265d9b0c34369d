import type { Register } from 'claude-code'

export const register: Register = (on, options) => {
  const shared = String(options.branches).split(',').map(name => name.trim())

  on('tool.call', { tool: 'Bash', command: /\bgit\b.*\bcommit\b/ }, async ($, e, next) => {
    const branch = (await $.process.run(['git', 'branch', '--show-current'])).stdout.trim()
    if (!shared.includes(branch)) return next(e)
    return { deny: `${branch} is shared. Make a branch with \`git switch -c NAME\`, and commit there.` }
  }).catch((_$, e, next) => (next.called ? next(e) : { deny: 'git did not tell which branch this is.' }))

  on('tool.call', { tool: 'Bash', command: /\bgit\b.*\bpush\b.*\s(-f|--force)(\s|$)/ }, async ($, e, next) => {
    const answer = await $.ui.ask(`Force this push?\n${e.command}`, ['Force it', 'Do not']).catch(() => undefined)
    return answer === 'Force it' ? next(e) : { deny: 'No person agreed to force this push.' }
  })
}
