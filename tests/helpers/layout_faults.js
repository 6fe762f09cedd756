// What is off the screen, off the felt, cut or covered. An empty list if nothing is.
() => {
  const shapes = ".card, .badge, .plate, .verdict, .stock, #stage button, #stage a, #stage input, header > button, .switch, #trouble";
  const texts = ".facts, #prompt, .name, .note, .score, #round, #rules-name, #game-picker";
  const lineBoxes = (node) => {
    const range = document.createRange();
    range.selectNodeContents(node);
    return [...range.getClientRects()];
  };
  const found = [...document.querySelectorAll(`${shapes}, ${texts}`)]
    .flatMap((node) => (node.matches(texts) ? lineBoxes(node) : [node.getBoundingClientRect()]).map((box) => [node, box]))
    .filter(([, box]) => box.width && box.height);
  const named = (node) => `${node.id || node.className} (${node.textContent.trim().slice(0, 20)})`;
  const sticksOut = (box, room) => Math.max(room.left - box.left, box.right - room.right, room.top - box.top, box.bottom - room.bottom) > 1;
  const { clientWidth, clientHeight, scrollWidth } = document.documentElement;
  const faults = scrollWidth > clientWidth ? ["the page scrolls sideways"] : [];
  found.forEach(([node, box], index) => {
    const holder = node.parentElement.closest(".plate, #felt");
    if (sticksOut(box, new DOMRect(0, 0, clientWidth, clientHeight))) faults.push(`${named(node)} is off the screen`);
    if (holder && sticksOut(box, holder.getBoundingClientRect())) faults.push(`${named(node)} sticks out`);
    const isCut = node.scrollWidth > node.clientWidth + 1 || node.scrollHeight > node.clientHeight + 1;
    if (isCut && !node.matches("input") && getComputedStyle(node).overflow !== "visible") faults.push(`${named(node)} is cut`);
    for (const [other, its] of found.slice(0, index)) {
      const wide = Math.min(box.right, its.right) - Math.max(box.left, its.left);
      const high = Math.min(box.bottom, its.bottom) - Math.max(box.top, its.top);
      if (wide > 1 && high > 2 && !other.contains(node)) faults.push(`${named(node)} and ${named(other)} overlap`);
    }
  });
  return faults;
}
