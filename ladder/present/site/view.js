// The page's one state. It lives in the address, and the controls, the runs and the panes are all
// drawn from it, so they can't disagree.
const SCOREBOARD = { id: "score", title: "The scoreboard", examples: [] };
const RUNGS = [...COURSE.stages.slice(0, 10), SCOREBOARD, ...COURSE.stages.slice(10)];
const JOHN = { request: COURSE.request, user: "john" };
const START = { step: 1, ...JOHN, mode: COURSE.mode, beside: "", pin: "" };
const LAST = Infinity;
let view;

const rungOf = (id) => RUNGS.find((rung) => rung.id === id);

// An address is like #10?step=3&user=sarah. Whatever is missing or unknown is as at the start.
function readAddress() {
  const [, stage, query] = location.hash.match(/^#?([^?]*)(.*)$/);
  const given = Object.fromEntries(new URLSearchParams(query));
  const oneOf = (name, choices) => (choices.includes(given[name]) ? given[name] : START[name]);
  view = {
    stage: (rungOf(stage) ?? RUNGS[0]).id,
    step: given.step === "last" ? LAST : Math.max(parseInt(given.step) || 1, 1),
    request: given.request?.trim() || START.request,
    user: oneOf("user", COURSE.users),
    mode: oneOf("mode", Object.keys(COURSE.modes)),
    beside: oneOf("beside", COURSE.stages.map(({ id }) => id)),
    pin: given.pin ?? START.pin,
  };
}

function addressOf({ stage, ...rest }) {
  const changed = Object.entries(rest).filter(([name, value]) => value !== START[name]);
  const query = new URLSearchParams(changed.map(([name, value]) => [name, value === LAST ? "last" : value]));
  return changed.length ? `#${stage}?${query}` : `#${stage}`;
}

// Every change comes through here. Back skips the steps within a run.
function go(changes) {
  const differs = (name) => name in changes && changes[name] !== view[name];
  const elsewhere = ["stage", "request", "user", "mode", "beside"].some(differs);
  view = { ...view, ...(elsewhere && { step: 1, pin: "" }), ...changes };
  history[elsewhere ? "pushState" : "replaceState"](null, "", addressOf(view));
  show();
}
