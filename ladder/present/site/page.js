// Draws COURSE (from course.js) and trace events. Text only ever enters the page as text nodes.
const $ = (id) => document.getElementById(id);
const SCOREBOARD = { id: "score", title: "The scoreboard" };
const rungs = [...COURSE.stages.slice(0, 10), SCOREBOARD, ...COURSE.stages.slice(10)];
let current, asked, traces = [], shown = 0, running = new AbortController();

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const pane = (title, note, ...children) =>
  make("section", {}, make("h2", {}, title, make("small", {}, note)), ...children);

function sourcePane(stage) {
  const tokens = stage.source.map(([className, text]) => make("span", { className }, text));
  const code = make("pre", { tabIndex: 0 }, ...tokens);
  const focus = tokens.find((token) => /^(nf|fm)$/.test(token.className) && token.textContent === stage.focus);
  requestAnimationFrame(() => (code.scrollTop = focus.offsetTop - focus.offsetHeight));
  return pane(stage.file, "", code);
}

function chartPane(title, name) {
  const image = make("img", { src: `${name}.svg`, alt: title });
  const section = pane(title, "measuring…", image);
  const note = (text) => (section.querySelector("small").textContent = text);
  image.onload = () => note("");
  image.onerror = async () => note(await (await fetch(image.src)).text());
  return section;
}

function mapPane({ text: caption, data: { points, query } }) {
  const reader = make("p", { className: "passage" });
  const read = (point) => reader.replaceChildren(make("b", {}, point.label), point.text);
  const place = (element, [x, y]) => {
    Object.assign(element.style, { left: `${x * 100}%`, top: `${y * 100}%` });
    return element;
  };
  const ranked = [...points].sort((a, b) => (a.rank ?? 99) - (b.rank ?? 99));
  const dots = ranked.map((point) => {
    const show = () => read(point);
    const properties = { className: point.rank ? "near" : "", ariaLabel: point.label };
    const dot = make("button", { ...properties, onfocus: show, onmouseenter: show }, point.rank ?? "");
    return place(dot, point.at);
  });
  read(ranked[0]);
  const map = make("div", { className: "map" }, ...dots, place(make("span", { className: "query" }, "★"), query));
  return pane("The passages", "★ is the request", map, make("p", { className: "status" }, caption), reader);
}

function stepItem({ kind, text, details, data }) {
  const item = make("li", { className: kind }, make("b", {}, kind), make("span", {}, text));
  item.classList.toggle("long", text.length > 250);
  item.append(...details.map((line) => make("p", {}, line)));
  if (kind === "model") item.append(make("button", { onclick: () => showWire(data) }, "Raw request and response"));
  return item;
}

function showWire({ request, response }) {
  $("sent").textContent = JSON.stringify(request, null, 2);
  $("received").textContent = JSON.stringify(response, null, 2);
  $("wire").showModal();
}

// The events of one run: from the server as they happen, or from an export.
async function* eventsOf(stage, signal) {
  if (!COURSE.live) {
    const text = "This export has no recording of that. Pick a request from the list, or run ladder present.";
    yield* COURSE.runs[`${stage.id}/${asked.user}/${asked.request}`] ?? [{ kind: "error", text, details: [] }];
    return;
  }
  const body = JSON.stringify({ stage: stage.id, ...asked });
  const response = await fetch("run", { method: "POST", body, signal });
  if (!response.ok) throw new Error(await response.text());
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", chunk; !(chunk = await reader.read()).done; ) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

function tracePane(stage) {
  const list = make("ol", { ariaLive: "polite", tabIndex: 0 });
  const status = make("p", { className: "status" }, "running…");
  const section = pane(/\d/.test(stage.id) ? `${stage.id}. ${stage.title}` : stage.title, "", list, status);
  const trace = { list, section, pictures: [], finished: false };
  const { signal } = running;
  (async () => {
    try {
      for await (const event of eventsOf(stage, signal)) {
        if (event.kind === "map") trace.pictures.push(mapPane(event));
        else if (event.kind === "waiting") status.textContent = `${event.text}…`;
        else if (event.kind !== "stage") list.append(stepItem(event));
        if (event.kind === "error") shown = Infinity;
        reveal();
      }
    } catch (error) {
      if (signal.aborted) return;
      list.append(stepItem({ kind: "error", text: `The server did not answer: ${error.message}`, details: [] }));
      shown = Infinity;
    }
    if (stage.id === "5") trace.pictures.push(chartPane("What it costs", "tokens"));
    status.textContent = "";
    trace.finished = true;
    reveal();
  })();
  return trace;
}

// A stage's picture is its last step, and takes the place of the source.
const pictureOf = (trace) => (traces.length === 1 ? trace.pictures[0] : undefined);
const stepCount = () => Math.max(0, ...traces.map((t) => t.list.children.length + (pictureOf(t) ? 1 : 0)));

function reveal() {
  for (const trace of traces) {
    const steps = [...trace.list.children], picture = pictureOf(trace);
    steps.forEach((step, number) => (step.hidden = number >= shown));
    trace.list.scrollTop = trace.list.scrollHeight;
    trace.section.querySelector("small").textContent = `${Math.min(shown, stepCount())} of ${stepCount()}`;
    if (picture) {
      if (!picture.isConnected) $("panes").prepend(picture);
      picture.hidden = shown <= steps.length;
      picture.nextSibling.hidden = !picture.hidden;
    }
  }
}

function open(rung, steps = 1) {
  running.abort();
  [current, shown, running] = [rung, steps, new AbortController()];
  history.replaceState(null, "", `#${rung.id}`);
  rungs.forEach((other, n) => ($("ladder").children[n].ariaCurrent = other === rung));
  if (rung === SCOREBOARD) {
    traces = [];
    return $("panes").replaceChildren(chartPane(rung.title, "scoreboard"));
  }
  $("examples").replaceChildren(...rung.examples.map(([text, user]) => new Option(`as ${user}`, text)));
  const other = COURSE.stages.find((stage) => stage.id === $("beside").value);
  traces = (other ? [other, rung] : [rung]).map(tracePane);
  $("panes").replaceChildren(...(other ? [] : [sourcePane(rung)]), ...traces.map((t) => t.section));
}

function ask(steps) {
  asked = { request: $("request").value, user: $("user").value, mode: $("mode").value };
  open(current, steps);
}

function climb(by) {
  const rung = rungs[rungs.indexOf(current) + by];
  if (rung) open(rung);
}

function step(by) {
  const next = Math.min(shown, stepCount()) + by;
  if (next > stepCount() && traces.every((trace) => trace.finished)) return climb(1);
  shown = by > 0 ? shown + 1 : Math.max(next, 1);
  reveal();
}

const KEYS = {
  ArrowRight: () => step(1),
  ArrowLeft: () => step(-1),
  PageDown: () => step(1), // What a presenter's clicker sends.
  PageUp: () => step(-1),
  ArrowDown: () => climb(1),
  ArrowUp: () => climb(-1),
  End: () => ((shown = Infinity), reveal()),
  "/": () => ($("request").focus(), $("request").select()),
};

document.onkeydown = (event) => {
  if ($("wire").open || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Escape") return document.activeElement.blur();
  const scrolling = event.target.matches("pre, ol") && /Up|Down|End/.test(event.key);
  if (event.target.matches("input, select") || scrolling || !KEYS[event.key]) return;
  event.preventDefault();
  KEYS[event.key]();
};

$("ask").onsubmit = (event) => {
  event.preventDefault();
  document.activeElement.blur();
  ask(Infinity);
};
$("request").oninput = () => {
  const example = current.examples?.find(([text]) => text === $("request").value);
  if (example) $("user").value = example[1];
};
$("beside").onchange = () => open(current, Infinity);

$("ladder").append(...rungs.map((rung) => {
  const mark = /\d/.test(rung.id) ? rung.id : rung === SCOREBOARD ? "%" : "+";
  return make("button", { onclick: () => open(rung) }, make("b", {}, mark), rung.title);
}));
$("user").append(...COURSE.users.map((name) => new Option(name)));
$("mode").append(...Object.entries(COURSE.modes).map(([mode, label]) => new Option(label, mode)));
$("beside").append(new Option("Source", ""), ...COURSE.stages.map((s) => new Option(`Stage ${s.id}`, s.id)));
$("mode").value = COURSE.mode;
$("who").hidden = !COURSE.live;
$("request").value = COURSE.request;
current = rungs.find((rung) => `#${rung.id}` === location.hash) ?? rungs[0];
ask(1);
