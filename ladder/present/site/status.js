// What stands under a job: its clock while it works, or else what stopped it and the ways on.
const LIVE_NAMES = { auto: "the embedded model", embedded: "the embedded model", groq: "Groq", server: "your server" };

class Progress {
  constructor(job) {
    this.job = job;
    this.clock = make("b", { className: "clock" });
    this.text = make("p", {});
    this.bar = make("progress", { ariaLabel: "Progress" });
    const stop = button(job.order.job === "download" ? "Cancel" : "Stop", () => job.stop());
    this.element = make("div", { className: "status working" }, this.clock, this.bar, stop, this.text);
    this.update();
  }

  update() {
    const { seconds, waiting, share } = this.job;
    this.clock.textContent = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
    // A draft grows at its end, so that is the part to keep.
    this.text.textContent = waiting?.length > 120 ? `…${waiting.slice(-120)}` : waiting || "working";
    if (share == null) this.bar.removeAttribute("value");
    else this.bar.value = share;
    this.element.classList.toggle("brief", !seconds && !waiting);
  }
}

const card = (className, message, ...buttons) =>
  make("div", { className: `status ${className}`, role: "status" }, make("p", {}, message), ...buttons);

function statusOf(job) {
  const { job: kind, mode, request, user } = job.order;
  const isTour = mode === "recorded" && request === JOHN.request && user === JOHN.user;
  const tour = kind === "run" && !isTour &&
    button("Go to the recorded tour", () => go({ ...JOHN, mode: "recorded" }));
  const dismiss = job === download && button("Not now", () => job.look());
  switch (job.state) {
    case "running":
      return job.progress.element;
    case "unasked":
      return card("question", "This run needs a live model, which has not been asked yet.", button(`Ask ${LIVE_NAMES[mode]} →`, () => askLive(), "main"));
    case "undownloaded":
      if (download.state === "running") return card("question", "This needs the model that is downloading.", tour);
      return card("question", job.message, button("Download it", () => download.start(), "main"), tour);
    case "unrecorded":
      return card("question", `This stage has no recording of this request from ${user}.`, tour, ...liveChoices());
    case "stopped":
      return card("question", job.message, button("Start again", () => job.start(), "main"), tour);
    case "failed":
      return card("failure", job.message, button("Try again", () => job.start(), "main"), tour, dismiss);
  }
}

function liveChoices() {
  return COURSE.askable.map((mode) => button(`Ask ${LIVE_NAMES[mode]}`, () => runAfresh({ mode })));
}

function approvalOf(run) {
  const [number, call] = Object.entries(run.pending)[0] ?? [];
  return number && card(
    "question approval",
    `Request ${number} waits for an administrator: ${call}`,
    button("Approve", () => decide(run, "approve"), "main"),
    button("Deny", () => decide(run, "deny")),
  );
}
