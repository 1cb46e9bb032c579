// The controls and the keys. They hold no state: each changes the view, and is set from it.
const MENUS = ["user", "mode", "beside"];
const KEYS = {
  ArrowRight: next,
  ArrowLeft: previous,
  PageDown: next, // These two are a clicker's arrows.
  PageUp: previous,
  ArrowDown: () => climb(1),
  ArrowUp: () => climb(-1),
  Home: () => go({ step: 1 }),
  End: () => askLive(LAST),
  r: showLatestCall,
  b: showLatestCall, // A clicker's third button sends one of these two.
  ".": showLatestCall,
  a: () => decide(jobs.at(-1), "approve"),
  d: () => decide(jobs.at(-1), "deny"),
  "/": () => ($("request").focus(), $("request").select()),
};
const SHEET_KEYS = {
  ArrowRight: () => turnSheet(1),
  ArrowLeft: () => turnSheet(-1),
  PageDown: () => turnSheet(1),
  PageUp: () => turnSheet(-1),
  ...Object.fromEntries(["r", "b", "."].map((key) => [key, () => $("sheet").close()])),
};

function setControls() {
  const rung = rungOf(view.stage);
  document.title = `${rung.title} · agent-ladder`;
  $("ask").hidden = rung === SCOREBOARD;
  for (const name of ["request", ...MENUS]) $(name).value = view[name];
  RUNGS.forEach((other, n) => ($("ladder").children[n].ariaCurrent = other === rung));
  $("ladder").children[RUNGS.indexOf(rung)].scrollIntoView({ block: "nearest", inline: "nearest" });
  const examples = rung.examples.map(([request, user]) => new Option(`${user}: ${request}`, JSON.stringify({ request, user })));
  $("examples").replaceChildren(make("option", { value: "", hidden: true }, "Choose"), ...examples);
}

// Typing counts as soon as the box is left. An empty box goes back to what it held.
$("request").onchange = () => go({ request: $("request").value.trim() || view.request });
$("examples").onchange = () => go(JSON.parse($("examples").value));
for (const name of MENUS) $(name).onchange = () => go({ [name]: $(name).value, ...(name === "beside" && { step: LAST }) });
$("next").onclick = next;
$("previous").onclick = previous;
$("ask").onsubmit = (event) => {
  event.preventDefault();
  document.activeElement.blur();
  runAfresh({});
};

// The keys work wherever the focus is, except that the request box keeps all but the clicker's.
document.onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const typing = event.target === $("request");
  if (typing && event.key === "Escape") {
    setControls();
    return event.target.blur();
  }
  const action = ($("sheet").open ? SHEET_KEYS : KEYS)[event.key];
  if (!action || (typing && !event.key.startsWith("Page"))) return;
  event.preventDefault();
  if (event.target.matches("input, select")) event.target.blur();
  action();
};

$("ladder").append(...RUNGS.map((rung) => {
  const mark = /\d/.test(rung.id) ? rung.id : rung === SCOREBOARD ? "%" : "+";
  const properties = { onclick: () => openStage(rung.id), title: rung.title };
  return make("button", properties, make("b", {}, mark), make("span", {}, rung.title));
}));
$("user").append(...COURSE.users.map((name) => new Option(name)));
$("mode").append(...Object.entries(COURSE.modes).map(([mode, label]) => new Option(label, mode)));
$("beside").append(new Option("Source", ""), ...COURSE.stages.map(({ id, title }) => new Option(/\d/.test(id) ? `Stage ${id}` : title, id)));
$("request").readOnly = !COURSE.live;
document.body.classList.toggle("exported", !COURSE.live);

window.onresize = draw;
window.onpopstate = () => (readAddress(), show());
readAddress();
show();
download.look();
