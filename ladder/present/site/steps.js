// A run's steps, as far as the presenter has got.
function gistOf({ choices }) {
  const { content, tool_calls: calls } = choices?.[0]?.message ?? {};
  return calls?.length ? `asks for ${calls.map((call) => call.function.name).join(", ")}` : content && `writes: ${content}`;
}

function stepItem(step) {
  const { kind, text, details } = step;
  const raw = kind === "model" && button("Raw request", () => showWire(step));
  const item = make("li", { className: kind }, make("b", {}, kind), raw, make("span", {}, text));
  item.classList.toggle("long", text.length > 250);
  if (kind === "model") item.append(make("p", { className: "gist" }, gistOf(step.data.response)));
  item.append(...details.map((line) => make("p", {}, line)));
  return item;
}

// The step of each run at which the two part: the first tool that only one of them calls there.
// If they act alike, it is the first step of another kind, or with another result.
function parting(pair) {
  const tools = pair.map((steps) => steps.filter(({ kind }) => kind === "tool"));
  const firstDifference = ([ours, theirs], label) =>
    [...ours, ...theirs].findIndex((_, n) => label(ours[n]) !== label(theirs[n]));
  const call = firstDifference(tools, (step) => step?.text.split("(")[0]);
  const reply = (steps) => steps.find(({ kind }) => kind === "reply");
  if (call >= 0) return pair.map((steps, side) => tools[side][call] ?? reply(steps));
  const at = firstDifference(pair, (step) => (step?.kind === "model" ? "model" : step?.text));
  return pair.map((steps) => steps[at]);
}

function tracePane(run, steps, partsAt) {
  const { id, title } = rungOf(run.order.stage);
  const shown = steps.slice(0, view.step), items = shown.map(stepItem);
  const parts = items[shown.indexOf(partsAt)];
  parts?.classList.add("parts");
  parts?.firstChild.append(make("mark", {}, "they part here"));
  const list = make("ol", {}, ...items);
  const counter = run.state === "done" ? `${shown.length} of ${steps.length}` : `step ${shown.length || 1}`;
  const approval = run.order.stage === view.stage && shown.length === steps.length && approvalOf(run);
  const element = pane("trace", /\d/.test(id) ? `${id}. ${title}` : title, counter, list, approval, statusOf(run));
  // Show the newest step, from its start if it is taller than the room that is left for it.
  element.settle = () => {
    const pinned = parts && parts !== items.at(-1) ? parts.offsetHeight : 0;
    list.scrollTop = (items.at(-1)?.offsetTop ?? 0) - pinned;
  };
  return element;
}
