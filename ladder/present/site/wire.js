// One call to the model, laid out to be read: its messages, its schemas and the answer.
const SHORT_JSON = 90;

// Indented JSON, in which whatever is short stays on one line.
function compact(value, indent = "") {
  if (value === null || typeof value !== "object") return JSON.stringify(value);
  const [open, close] = Array.isArray(value) ? "[]" : "{}", inner = `${indent}  `;
  const name = (key) => (Array.isArray(value) ? "" : `${JSON.stringify(key)}: `);
  const parts = Object.entries(value).map(([key, item]) => name(key) + compact(item, inner));
  if (parts.join(", ").length <= SHORT_JSON) return open + parts.join(", ") + close;
  return `${open}\n${inner}${parts.join(`,\n${inner}`)}\n${indent}${close}`;
}

const entry = (label, ...children) => make("div", { className: "entry" }, make("b", {}, label), make("div", {}, ...children));
const json = (value) => make("pre", {}, compact(value));

function messageEntry({ role, content, reasoning, tool_calls: calls }) {
  const text = Array.isArray(content) ? content.map((part) => part.text).join("\n") : content;
  return entry(
    role,
    reasoning && make("p", { className: "soft" }, `Reasoning: ${reasoning}`),
    text && make("p", {}, text),
    ...(calls ?? []).map(({ function: call }) => make("pre", {}, `${call.name} ${call.arguments}`)),
  );
}

const toolEntry = ({ function: { name, description, parameters } }) =>
  entry("tool schema", make("p", {}, make("strong", {}, name), description && ` ${description}`), json(parameters ?? {}));

function showWire({ text, data: { request, response } }) {
  const { messages, tools, response_format: format, ...options } = request;
  const answer = response.choices?.[0]?.message;
  openSheet(
    text,
    make("h3", {}, "What was sent"),
    ...messages.map(messageEntry),
    ...(tools ?? []).map(toolEntry),
    format && entry("reply schema", json(format.json_schema ?? format)),
    entry("options", json(options)),
    make("h3", {}, "What came back"),
    answer ? messageEntry(answer) : entry("error", json(response.error ?? response)),
    make("details", {}, make("summary", {}, "All of it, as JSON"), json({ request, response })),
  );
}
