// From the view to the screen, and the moves that a presenter can make.
let jobs = []; // Those that the view names: a run, two side by side, or the scoreboard.

const download = new Job({ job: "download" }, () => {
  const status = ["running", "failed"].includes(download.state) && statusOf(download);
  $("download").replaceChildren(...(status ? [status] : []));
  if (download.state === "done") jobs.filter(({ state }) => state === "undownloaded").forEach((job) => job.look());
  draw();
});

function ordersFor({ stage, beside, request, user, mode }) {
  if (stage === SCOREBOARD.id) return [{ job: "scoreboard" }];
  return [...new Set([beside || stage, stage])].map((id) => ({ job: "run", stage: id, request, user, mode }));
}

function show() {
  const earlier = jobs;
  jobs = ordersFor(view).map((order) =>
    earlier.find((job) => JSON.stringify(job.order) === JSON.stringify(order)) ?? new Job(order, draw));
  for (const job of earlier) if (!jobs.includes(job)) job.leave();
  for (const job of jobs) if (!earlier.includes(job)) job.look();
  $("sheet").close();
  setControls();
  draw();
}

// Side by side there is no room for a picture, and the whole scoreboard is one step.
function stepsOf(job) {
  if (job.order.job === "scoreboard") return [];
  return job.steps.filter(({ kind }) => jobs.length === 1 || !PICTURES[kind]);
}

const stepCount = () => Math.max(1, ...jobs.map((job) => stepsOf(job).length));
const stepsShown = () => stepsOf(jobs.at(-1)).slice(0, view.step);

function panes() {
  if (view.stage === SCOREBOARD.id) return [scoreboardPane(jobs[0])];
  const steps = jobs.map(stepsOf), latest = stepsShown().at(-1);
  if (jobs.length === 2) {
    const partings = jobs.every(({ state }) => state === "done") ? parting(steps) : [];
    return jobs.map((job, side) => tracePane(job, steps[side], partings[side]));
  }
  const left = PICTURES[latest?.kind]?.(latest) ?? sourcePane(rungOf(view.stage), stepsShown());
  return [left, tracePane(jobs[0], steps[0])];
}

function draw() {
  const focused = document.activeElement.id, drawn = panes();
  $("panes").replaceChildren(...drawn);
  for (const element of drawn) element.settle?.();
  if (focused) $(focused)?.focus({ preventScroll: true });
  const latest = stepsShown().at(-1), spoken = latest ? `${latest.kind}: ${latest.text}` : "";
  if ($("spoken").textContent !== spoken) $("spoken").textContent = spoken;
}

// An export has only each stage's own examples, so the others fall back on John's request.
function openStage(stage, step = 1) {
  const lacking = !COURSE.live && !exportedRun({ ...view, stage });
  go({ stage, step, ...(lacking && JOHN) });
}

function climb(by, step) {
  const rung = RUNGS[RUNGS.indexOf(rungOf(view.stage)) + by];
  if (rung) openStage(rung.id, step);
}

// A live model is asked only by these two, and by the buttons that start a run again.
function askLive(step = stepCount() + 1) {
  go({ step });
  for (const job of jobs) if (job.state === "unasked") job.start();
}

function runAfresh(changes) {
  go({ ...changes, step: LAST });
  if (COURSE.live) for (const job of jobs) job.start();
}

function next() {
  const any = (state) => view.stage !== SCOREBOARD.id && jobs.some((job) => job.state === state);
  if (view.step < stepCount() || any("running")) go({ step: view.step + 1 });
  else if (any("unasked")) askLive();
  else climb(1);
}

function previous() {
  const step = Math.min(view.step, stepCount()) - 1;
  if (step) go({ step });
  else climb(-1, LAST);
}

function decide(run, verb) {
  const [number] = Object.keys(run.pending);
  if (!number) return;
  go({ step: LAST });
  run.decide(verb, number);
}

function showLatestCall() {
  const call = stepsShown().findLast(({ kind }) => kind === "model");
  if (call) showWire(call);
}
