// The page's end of a job: a stage's run, the scoreboard or the download. The server keeps each
// one, so looking away loses nothing. An export has them all in COURSE.
const exportedRun = ({ stage, user, request }) => COURSE.runs[`${stage}/${user}/${request}`];

class Job {
  #watching = new AbortController();

  constructor(order, onchange) {
    Object.assign(this, { order, onchange, state: "running", steps: [], pending: {}, seconds: 0 });
    this.progress = new Progress(this);
  }

  // Show it as it stands. This never asks a live model, and never downloads one.
  look() {
    return this.#watch({ only_look: true });
  }

  start() {
    Object.assign(this, { state: "running", seconds: 0, waiting: "" });
    this.onchange();
    return this.#watch({ only_look: false });
  }

  stop() {
    return this.#post("stop").catch((error) => this.#fail(error));
  }

  leave() {
    this.#watching.abort();
  }

  // The verb is approve or deny.
  async decide(verb, number) {
    const { [number]: _, ...pending } = this.pending;
    this.#update({ pending });
    if (COURSE.live) {
      return this.#post(verb, { number: Number(number) }).then(() => this.look(), (error) => this.#fail(error));
    }
    const steps = [...this.steps, ...this.decisions[`${verb} ${number}`]];
    this.#update(Object.assign(exportedRun(this.order), { steps, pending }));
  }

  async #watch(options) {
    if (!COURSE.live) {
      const saved = this.order.job === "run" ? exportedRun(this.order) : COURSE[this.order.job];
      return Object.assign(this, saved ?? { state: "unrecorded" });
    }
    this.leave();
    const { signal } = (this.#watching = new AbortController());
    try {
      const response = await this.#post("run", options, signal);
      if (response.status === 204) return this.#update({ state: "done" });
      for await (const change of jsonLines(response)) this.#update(change);
    } catch (error) {
      if (!signal.aborted) this.#fail(error);
    }
  }

  async #post(route, options = {}, signal = null) {
    const body = JSON.stringify({ ...this.order, ...options });
    const response = await fetch(route, { method: "POST", body, signal });
    if (!response.ok) throw new Error(await response.text());
    return response;
  }

  #fail(error) {
    const lost = "The server does not answer. Check that ladder present is still running.";
    this.#update({ state: "failed", message: error instanceof TypeError ? lost : error.message });
  }

  // Progress alone redraws nothing, or a button could vanish in the middle of a click.
  #update(change) {
    Object.assign(this, change);
    this.progress.update();
    if (change.state || change.steps || change.pending) this.onchange();
  }
}

async function* jsonLines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", chunk; !(chunk = await reader.read()).done; ) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}
