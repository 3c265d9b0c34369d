// A tool call in a test: the mods' `tool.call` hooks, `classic.PreToolUse`, `tool.check`, and then
// the test's `tool.call` hooks, which stand for the tool.

import { type Data, type Origin, unanswered, type World } from './world.ts'

let calls = 0

const refused = (text: string) => ({ ref: 1, result: `Error: ${text}`, text, isError: true })

export function callTool(world: World, call: Data, origin: Origin): Promise<Data> {
  const { mods, stubs } = world.hearers(origin)
  const raise = (name: string, event: Data, otherwise: Data) => world.raise(name, event, origin, () => otherwise)

  async function beneath(event: Data) {
    const before = await raise('classic.PreToolUse', event, {})
    if (before.deny !== undefined) return refused(before.deny)
    const { tool, tool_use_id, agentId, ...given } = event
    const input = before.updatedInput ?? given
    const envelope = { tool, tool_use_id, ...(agentId && { agentId }) }

    if (import.meta.native.isHooked([...mods, ...stubs], 'tool.check')) {
      const usual = before.ask ? { decision: 'ask', reason: before.ask, hook: 'PreToolUse' } : { decision: 'allow' }
      const { decision, reason } = await raise('tool.check', { ...envelope, input }, usual)
      const denial = `Permission to use ${tool}`
      if (decision === 'deny') return refused(`${denial} denied by plugin ${world.subject.name}: ${reason}`)
      if (decision === 'ask') {
        const name = 'classic.PermissionRequest'
        const answer = (await raise(name, world.classic(name, { tool_name: tool, tool_input: input }), {})).decision
        if (answer?.behavior !== 'allow') return refused(answer?.message ?? `${denial} has been denied.`)
      }
    }
    return world.dispatch(stubs, 'tool.call', { ...input, ...envelope }, origin, () => unanswered('tool.call'))
  }

  const event = { ...call, tool_use_id: call.tool_use_id ?? `toolu_${++calls}` }
  return world.dispatch(mods, 'tool.call', event, origin, beneath)
}
