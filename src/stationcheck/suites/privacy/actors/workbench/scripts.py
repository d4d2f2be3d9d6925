"""The JavaScript that we run in a page. It only looks, apart from signing in."""

SIGN_IN = """(origin, stores) => {
  if (location.origin !== origin) return;
  for (const [store, items] of Object.entries(stores))
    for (const [key, value] of Object.entries(items))
      if (window[store].getItem(key) === null) window[store].setItem(key, value);
}"""

# innerText leaves out shadow trees and the values of fields, and has what is transparent.
VISIBLE_TEXT = """root => {
  const textOf = (node, isVisible) => {
    if (node.nodeType === Node.TEXT_NODE) return isVisible ? node.data : "";
    if (node.nodeType !== Node.ELEMENT_NODE) return "";
    const style = getComputedStyle(node), shows = style.visibility === "visible";
    if (style.display === "none" || style.opacity === "0") return "";
    if (node.matches("input, textarea, select")) {
      if (!shows || ["checkbox", "radio", "password"].includes(node.type)) return "";
      return `\\n${node.selectedOptions?.[0]?.label ?? node.value}\\n`;
    }
    let inner = [...(node.shadowRoot ?? node).childNodes];
    if (node.assignedNodes?.().length) inner = node.assignedNodes();
    if (node.matches("details:not([open])")) inner = inner.filter(n => n.localName === "summary");
    const text = inner.map(each => textOf(each, shows)).join("");
    return style.display === "inline" ? text : `\\n${text}\\n`;
  };
  return textOf(root, true);
}"""

EDITABLE_VALUES = """fields => fields.filter(f => f.matches(":read-write"))
  .map(f => f.value ?? f.textContent)"""

ANIMATIONS_END = """() => Promise.allSettled(document.getAnimations()
  .filter(a => a.playState === "running" && a.effect.getComputedTiming().endTime < 3000)
  .map(a => a.finished)).then(() => null)"""

WAY_TO_PRESS = """control => {
  if (control.matches(":disabled")) return "none";
  if (getComputedStyle(control).pointerEvents !== "none") return "mouse";
  return control.tabIndex >= 0 ? "keyboard" : "none";
}"""

OPTION_OF = """(list, [id, name]) => list.localName !== "select" ? null
  : [...list.options].findIndex(o => o.value === id || o.label.includes(name))"""

# A page may keep a drawer beside the window, out of reach. That is no overflow. Nor is what the
# panel cuts off, unless it is text: a ripple or a label for screen readers may be.
OVERFLOW = """panel => {
  const root = document.documentElement, width = root.clientWidth;
  const overflow = element => getComputedStyle(element).overflowX;
  const cuts = element => ["hidden", "clip"].includes(overflow(element));
  const scroller = document.scrollingElement ?? root;
  const isCut = cuts(overflow(root) === "visible" ? document.body : root);
  const page = isCut ? 0 : scroller.scrollWidth - width;
  if (!panel) return { page };
  const box = panel.getBoundingClientRect(), excess = [0, box.right - width, -box.left];
  if (["auto", "scroll"].includes(overflow(panel)))
    excess.push(panel.scrollWidth - panel.clientWidth);
  const isInFlow = e => e === panel || (overflow(e) === "visible" && isInFlow(e.parentElement)
    && ["static", "relative"].includes(getComputedStyle(e).position));
  for (const each of cuts(panel) ? panel.querySelectorAll("*") : []) {
    const hasText = [...each.childNodes].some(n => n.nodeType === Node.TEXT_NODE && n.data.trim());
    if (hasText && each.checkVisibility({ visibilityProperty: true }) && isInFlow(each))
      excess.push(each.getBoundingClientRect().right - box.right);
  }
  return { page, panel: Math.round(Math.max(...excess)) };
}"""
