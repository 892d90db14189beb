const byId = (id) => document.getElementById(id);
const DATA = JSON.parse(byId("data").textContent);
const count = (number) => number.toLocaleString("en");

// Strings become text nodes, so names and messages are never read as HTML.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function matcher(query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  return (...fields) => {
    const text = fields.join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  };
}

byId("waves")?.scrollTo(byId("marked")?.offsetLeft ?? 0, 0);
