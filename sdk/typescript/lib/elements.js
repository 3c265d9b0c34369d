// JSX, and the elements that `$.ui.resolve` gives. An element is plain data.

/** @typedef {Record<string, any>} Props */
/** @typedef {{ type: string, props?: Props, children?: (Drawn | string)[] }} Drawn */

/** @type {(type: string, props?: Props) => Drawn} */
export function element(type, { children, ...given } = {}) {
  if (type === 'Text') delete given.key
  const props = Object.entries(given).filter(([, value]) => value !== undefined)
  const nodes = [children]
    .flat(Infinity)
    .filter(child => child != null && typeof child !== 'boolean')
    .map(child => (typeof child === 'object' ? child : String(child)))
  return {
    type,
    ...(props.length > 0 && { props: Object.fromEntries(props) }),
    ...(nodes.length > 0 && { children: nodes }),
  }
}

/** @type {(tag: string | ((props: Props) => unknown), props: Props | null, ...children: unknown[]) => unknown} */
export function h(tag, props, ...children) {
  const all = children.length > 0 ? { ...props, children } : { ...props }
  return typeof tag === 'string' ? element(tag, all) : tag(all)
}

/** @type {(props: Props) => Drawn} */
export const Fragment = ({ children }) => element('Box', { flexDirection: 'column', children })

/** @type {(lacking: typeof element) => Record<string, (props?: Props) => Drawn>} */
export function table(lacking) {
  const { elements, lackingElements } = import.meta.native.support()
  const maker = (/** @type {string} */ type) => (elements.includes(type) ? element : lacking).bind(null, type)
  return Object.freeze(Object.fromEntries([...elements, ...lackingElements].map(type => [type, maker(type)])))
}

export const drawable = table(type => {
  throw new Error(`modhost does not support the element ${type}`)
})
