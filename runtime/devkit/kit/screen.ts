// What a test draws with `$.ui.mount` and `$.ui.render`, and how it reads and presses that.

import { element, table } from 'modhost:elements'

import { type Data, ENGINE, HooksError, settle, support, type World } from './world.ts'

interface Query {
  type?: string
  key?: string
  text?: string | RegExp
}

const BENEATH = { type: 'engine', ref: 0 }

function textOf(node: Data | string): string {
  if (typeof node === 'string') return node
  const { label, text, source, value } = node.props ?? {}
  const own = node.type === 'Input' ? value : (label ?? text ?? source)
  return node.children?.map(textOf).join('') || (own ?? '')
}

const descendants = (node: Data | string): Data[] =>
  typeof node === 'string' ? [] : [node, ...(node.children ?? []).flatMap(descendants)]

function found(tree: Data, query: Query = {}) {
  const shows = (text: string, wanted = query.text ?? '') =>
    typeof wanted === 'string' ? text.includes(wanted) : text.search(wanted) >= 0
  return descendants(tree)
    .filter(({ type, props }) => type === (query.type ?? type) && props?.key === (query.key ?? props?.key))
    .map(node => ({ type: node.type, key: node.props?.key, props: node.props ?? {}, text: textOf(node), children: node.children ?? [] }))
    .filter(({ type, text }) => type !== BENEATH.type && shows(text))
}

class Drawing {
  event: Data
  tree?: Data
  #world: World

  constructor(world: World, event: Data) {
    this.#world = world
    this.event = event
  }

  async drawn(): Promise<Data> {
    this.tree ??= await this.#world.raise('ui.render', this.event, ENGINE, () => BENEATH)
    const { tree } = this
    await settle()
    return tree
  }
}

export class Screen {
  #world: World
  #drawings = new Set<Drawing>()
  #mounts = 0
  /** The functions that elements were given, which are not part of their data. */
  #handlers: Data[] = []

  constructor(world: World) {
    this.#world = world
  }

  elements(plugin: string) {
    return table((type, given = {}) => {
      this.#world.lacks.add(`<${type}>`)
      const data = Object.entries(given).filter(([, value]) => typeof value !== 'function')
      const drawn = element(type, Object.fromEntries(data))
      if (data.length === Object.keys(given).length) return drawn
      const press = { plugin, handle: this.#handlers.push(given) - 1 }
      if (type !== 'Button') return { ...drawn, press }
      const label = textOf(drawn)
      return { type, props: { key: label, label, ...drawn.props }, press }
    })
  }

  invalidate() {
    for (const drawing of this.#drawings) drawing.tree = undefined
  }

  async act(name: string, target: Data): Promise<unknown> {
    if (name !== 'ui.mount' && name !== 'ui.render') return this.#use(name, target, [...this.#drawings].toReversed())
    const { plugin = this.#world.subject.name, ...event } = target
    if (event.component !== support.site) this.#world.lacks.add(`the render site ${event.component}`)
    const drawing = new Drawing(this.#world, { requestId: `mount-${++this.#mounts}`, ...event, plugin })
    this.#drawings.add(drawing)
    const tree = await drawing.drawn()
    return name === 'ui.mount' ? this.#mounted(drawing) : tree
  }

  #mounted(drawing: Drawing) {
    const drawn = async () => {
      if (!this.#drawings.has(drawing)) throw new HooksError('this drawing is no longer mounted')
      await settle()
      return drawing.drawn()
    }
    const findAll = async (query: Query) => found(await drawn(), query)
    const use = (name: string) => (target: Data) => this.#use(name, target, [drawing])
    return {
      surface: drawing.event.surface,
      drawn,
      findAll,
      find: async (query: Query) => (await findAll(query))[0],
      press: use('ui.press'),
      input: use('ui.input'),
      select: use('ui.select'),
      keepsBeneath: async () => descendants(await drawn()).some(node => node.type === BENEATH.type),
      unmount: async () => void this.#drawings.delete(drawing),
      async redraw(props = drawing.event.props) {
        Object.assign(drawing, { event: { ...drawing.event, props }, tree: undefined })
        await drawn()
      },
    }
  }

  /** Presses, types into or picks from the element with a key. */
  async #use(name: string, { key, text, value = text, kind = 'submit', ...where }: Data, drawings: Drawing[]) {
    for (const drawing of drawings) {
      const { surface, component, requestId } = drawing.event
      if ((where.surface ?? surface) !== surface || (where.requestId ?? requestId) !== requestId) continue
      const { press } = descendants(await drawing.drawn()).find(node => node.press && node.props?.key === key) ?? {}
      if (!press) continue
      const { onPress, onSelect, onSubmit, onInput } = this.#handlers[press.handle]
      const given = name === 'ui.press' ? {} : name === 'ui.input' ? { value, kind } : { value }
      const event = { plugin: press.plugin, element: key, surface, component, requestId, ...given }
      const result = await this.#world.raise(name, event, ENGINE, e => {
        const handle = async () =>
          name === 'ui.press' ? onPress?.(e) : (onSelect ?? (kind === 'submit' ? onSubmit : onInput))?.(e.value, e)
        handle().catch(error => this.#world.remark(`the handler of ${key} failed`, error))
        return { element: key, ...(name !== 'ui.press' && { value: e.value }) }
      })
      await settle()
      return result
    }
    throw new HooksError(`${name}: no element with the key ${key} is drawn`)
  }
}
