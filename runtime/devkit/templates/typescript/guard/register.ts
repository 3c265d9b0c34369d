import type { On } from 'claude-code'

// This reads the line as text, so it also finds the words within quotes.
const DESTROY = /\bterraform\s+(-\S+\s+)*destroy\b/

export function register(on: On): void {
  on('tool.call', { tool: 'Bash' }, async (_$, e, next) => {
    if (DESTROY.test(e.command)) {
      return { deny: 'Run `terraform plan -destroy` and show it to a person.' }
    }
    return next(e)
  })
}
