// Small tools for building the page and asking the server. Text only ever becomes text nodes.

export const byId = (id) => document.getElementById(id);

/** element("p.note", {title: "..."}, children...). Attributes and children that are false or null are left out. */
export function element(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "onclick") node.onclick = value;
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter((child) => child !== false && child != null));
  return node;
}

export function flag(node, classes) {
  for (const [name, applies] of Object.entries(classes)) node.classList.toggle(name, Boolean(applies));
  return node;
}

export function percent(probability) {
  const rounded = Math.round(100 * probability);
  return rounded === 0 && probability > 0 ? "<1%" : `${rounded}%`;
}

export function offerDownload(path) {
  if (path) byId("save").href = `api/${path}`;
  else byId("save").removeAttribute("href");
}

let troubleTimer;

export function complain(error) {
  byId("trouble").textContent = error.message;
  byId("trouble").hidden = false;
  clearTimeout(troubleTimer);
  troubleTimer = setTimeout(() => (byId("trouble").hidden = true), 6000);
}

/** GET, or with a body POST. A refusal throws an Error with the server's reason and its `status`. */
export async function api(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`api/${path}`, body ? post : {}).catch(() => {
    throw new Error("The server does not answer. Is it still running?");
  });
  const answer = await response.json().catch(() => ({ detail: "The server failed: see its terminal." }));
  if (!response.ok) throw Object.assign(new Error(answer.detail), { status: response.status });
  return answer;
}
