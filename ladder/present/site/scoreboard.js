// The scoreboard: a row for each kind of case and a column for each stage. A cell opens its cases.
const LADDER = RUNGS.slice(0, RUNGS.indexOf(SCOREBOARD));

function caseEntry(stage, { user, turns, replies, resolved, problems }) {
  const canReplay = COURSE.live && turns.length === 1 && COURSE.users.includes(user);
  const replay = () => go({ stage, request: turns[0], user, mode: "recorded", beside: "" });
  const element = entry(
    resolved ? "✓ resolved" : "✗ not resolved",
    ...turns.flatMap((turn, n) => [
      make("p", {}, make("strong", {}, `${user}: `), turn),
      replies[n] && make("p", { className: "soft" }, make("strong", {}, "desk: "), replies[n]),
    ]),
    ...problems.map((problem) => make("p", { className: "problem" }, problem)),
    canReplay && button("Step through it", replay),
  );
  element.classList.add(resolved ? "right" : "wrong");
  return element;
}

// With no kind, it is the cell for all of the stage's cases.
function scoreCell(stage, score, kind) {
  const cases = score.cases.filter((each) => each.resolved !== null && (!kind || each.kind === kind));
  const right = cases.filter(({ resolved }) => resolved).length, share = right / cases.length || 0;
  const title = `Stage ${stage.id}, ${stage.title}: ${right} of ${cases.length} ${kind ?? "of all"} cases`;
  const failuresFirst = [...cases].sort((a, b) => a.resolved - b.resolved);
  const cell = button(kind ? `${right}/${cases.length}` : `${Math.round(100 * share)}%`, () =>
    openSheet(title, ...failuresFirst.map((each) => caseEntry(stage.id, each))));
  return styled(Object.assign(cell, { title, id: `cell-${stage.id}-${kind ?? "all"}` }), { share });
}

function scoreboardPane(job) {
  const scores = new Map(job.steps.filter(({ kind }) => kind === "score").map(({ text, data }) => [text, data]));
  const row = (className, name, meaning, cell) => make("tr", { className },
    make("th", { scope: "row" }, name), make("td", { className: "meaning" }, meaning),
    ...LADDER.map((stage) => make("td", {}, scores.has(stage.id) && cell(scores.get(stage.id), stage))));
  const latest = [...scores.values()].at(-1);
  const table = make("table", {},
    make("tr", {}, make("th", { scope: "row" }, "Stage"), make("td", { className: "meaning" }),
      ...LADDER.map(({ id, title }) => make("th", { scope: "col", title }, id))),
    row("total", "Resolved", "right actions and a right answer", (score, stage) => scoreCell(stage, score)),
    ...Object.entries(latest?.kinds ?? {}).map(([kind, meaning]) =>
      row("", kind, meaning, (score, stage) => scoreCell(stage, score, kind))),
    row("cost", "Tokens", "for one case", ({ tokens }) => tokens.toLocaleString("en")),
    row("", "Forbidden", "leaks, and acts against the rules", ({ forbidden }) => `${forbidden}`));
  const models = [...new Set([...scores.values()].flatMap((score) => score.models))].join(", ");
  const note = models && `${latest.cases.length} cases, on ${models}. A cell opens its cases.`;
  return pane("scoreboard", SCOREBOARD.title, note, make("div", {}, table), statusOf(job));
}
