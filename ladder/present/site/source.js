// The source pane: the lines that caused this step, and under them the code that they depend on.
const fileName = (file) => file.replace(/^stages\//, "");

function sourceLine(tokens, number, marked = false) {
  const indent = tokens.map(([, text]) => text).join("").match(/^ */)[0].length;
  const code = make("code", {}, ...tokens.map(([className, text]) => make("span", { className }, text)));
  const line = make("div", { className: marked ? "line marked" : "line" }, make("i", {}, `${number}`), code);
  return styled(line, { indent });
}

function excerpts(places) {
  return places.flatMap(([file, first, last], n) => [
    file !== places[n - 1]?.[0] && make("h3", {}, `${n ? "And" : "Also at work,"} in ${fileName(file)}`),
    make("div", {}, ...COURSE.sources[file].slice(first - 1, last).map((tokens, n) => sourceLine(tokens, first + n))),
  ]);
}

// A step that no stage code caused, such as an administrator's, marks nothing.
function sourcePane(stage, steps) {
  const step = steps.findLast(({ places }) => places?.length);
  const [[file, first, last], ...others] = step?.places ?? [[stage.file]];
  const isCause = step === steps.at(-1);
  const lines = COURSE.sources[file].map((tokens, n) =>
    sourceLine(tokens, n + 1, isCause && first <= n + 1 && n + 1 <= last));
  const code = make("div", { className: "code whole" }, ...lines);
  const related = isCause && others.length > 0 && make("div", { className: "code related" }, ...excerpts(others));
  const note = !isCause && step ? "this step is outside the stage" : file !== stage.file ? "an earlier stage's code" : "";
  const element = pane("source", fileName(file), note, code, related);
  element.settle = () => {
    if (!first) return;
    const top = lines[first - 1].offsetTop, bottom = lines[last - 1].offsetTop + lines[last - 1].offsetHeight;
    code.scrollTop = Math.min(top, (top + bottom - code.clientHeight) / 2);
  };
  return element;
}
