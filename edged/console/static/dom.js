// Builds elements. Strings only ever become text nodes or attribute values, so a name cannot turn into markup.

export const byId = (id) => document.getElementById(id);

function fill(element, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (key === "style") setStyle(element, value);
    else if (value !== false && value != null) element.setAttribute(key, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

export const present = (children) => children.flat().filter((child) => child || child === 0);

export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const icon = (name) => svg("svg", { class: "icon" }, svg("use", { href: `#i-${name}` }));

export const button = (label, onclick, kind = null) => html("button", { type: "button", class: kind, onclick }, label);

export function setStyle(element, properties) {
  for (const [name, value] of Object.entries(properties)) element.style.setProperty(name, value);
}

/** Leaves equal text alone, so that a selection survives and screen readers do not repeat it. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Keeps one part, {element, update}, for each sighting, so that focus and a tap under way survive each view. */
export function perTrack(container, create) {
  const parts = new Map();
  return (sightings, ...more) => {
    for (const [track, part] of parts) {
      if (sightings.some((seen) => seen.track === track)) continue;
      part.element.remove();
      parts.delete(track);
    }
    for (const seen of sightings) {
      if (!parts.has(seen.track)) {
        parts.set(seen.track, create(seen.track));
        container.append(parts.get(seen.track).element);
      }
      parts.get(seen.track).update(seen, ...more);
    }
  };
}
