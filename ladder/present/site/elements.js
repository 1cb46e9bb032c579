// Building elements. Text only ever enters the page as text nodes.
const $ = (id) => document.getElementById(id);

// A child that is false, null or empty is left out.
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

// Custom properties, which is how numbers reach the style sheet.
function styled(element, values) {
  for (const [name, value] of Object.entries(values)) element.style.setProperty(`--${name}`, value);
  return element;
}

const button = (label, onclick, className = "") => make("button", { onclick, className }, label);

const pane = (className, title, note, ...children) =>
  make("section", { className }, make("h2", {}, make("span", {}, title), make("small", {}, note)), ...children);

// The sheet covers the page with something long to read.
function openSheet(title, ...children) {
  $("sheet-title").textContent = title;
  $("sheet-body").replaceChildren(...children.filter(Boolean));
  $("sheet").showModal();
  $("sheet-body").scrollTop = 0;
}

// A clicker turns the sheet's pages, and closes it after the last.
function turnSheet(by) {
  const body = $("sheet-body"), before = body.scrollTop;
  body.scrollTop += by * body.clientHeight * 0.85;
  if (Math.abs(body.scrollTop - before) < 1) $("sheet").close();
}
