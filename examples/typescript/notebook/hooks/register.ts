import type { Register } from 'claude-code'

export const register: Register = on => {
  on('session.start', async ($, e, next) => {
    await $.tool.register({
      name: 'keep_note',
      description: 'Keeps a note under a topic, in place of any earlier one.',
      inputSchema: {
        type: 'object',
        properties: { topic: { type: 'string' }, text: { type: 'string' } },
        required: ['topic', 'text'],
      },
    })
    await $.command.register({ name: 'notes', description: 'List the notes' })
    return next(e)
  })

  on('tool.call', { tool: 'mcp__notebook__keep_note' }, async ($, e) => {
    const topic = String(e.topic).trim()
    if (topic === '') return { deny: 'A note needs a topic.' }
    const day = new Date(await $.clock.now()).toISOString().slice(0, 10)
    await $.store.set(topic, `${e.text} (${day})`)
    return { result: `Kept under ${topic}.` }
  })

  on('command.run', { command: 'notes' }, async $ => {
    const topics = (await $.store.keys()).toSorted((one, other) => one.localeCompare(other))
    const lines = await Promise.all(topics.map(async topic => `${topic}: ${await $.store.get(topic)}`))
    return { text: lines.join('\n') || 'There are no notes.' }
  })
}
