// The steps that are pictures. Each takes the place of the source.
const PICTURES = { chart: chartPane, map: mapPane };
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));

function chartPane({ text, data }) {
  const image = make("img", { src: `data:image/svg+xml,${encodeURIComponent(data.svg)}`, alt: text });
  return pane("chart", text, "", make("div", {}, image));
}

// The request is at the centre, and each passage at its true distance from it. Two dimensions have
// room for no more than that, so the directions only keep the dots apart.
function mapPane({ data: { points, floor } }) {
  const reach = Math.max(1, ...points.map(({ distance }) => distance));
  const reader = make("p", { className: "passage" });
  const pinned = points[parseInt(view.pin)] ?? points.find(({ rank }) => rank === 1);
  const read = (point) => reader.replaceChildren(...(point
    ? [make("b", {}, `${point.distance.toFixed(2)} away: ${point.label}`), point.text]
    : ["No passage is near enough. Click a dot to read it."]));
  const dots = points.map((point, n) => {
    const dot = make("button", {
      id: `passage-${n}`,
      className: point.rank ? "near" : "",
      ariaLabel: point.label,
      ariaPressed: point === pinned,
      onclick: () => go({ pin: `${n}` }),
      onmouseenter: () => view.pin || read(point),
      onmouseleave: () => read(pinned),
    }, point.rank && `${point.rank}`);
    const radius = point.distance / reach, angle = n * GOLDEN_ANGLE;
    return styled(dot, { x: radius * Math.cos(angle), y: radius * Math.sin(angle) });
  });
  const ring = (distance, className) =>
    styled(make("span", { className: `ring ${className}` }), { radius: distance / reach });
  const rings = [ring(0.5, ""), ring(1, ""), floor && ring(floor, "floor")];
  const map = make("div", { className: "map" }, ...rings, ...dots, make("span", { className: "query" }, "★"));
  const caption = floor
    ? `Past the dashed ring, at ${floor.toFixed(2)}, a passage needs keywords to count.`
    : "The rings are at 0.5 and 1. Direction means nothing.";
  read(pinned);
  return pane("passages", "Distance from the request ★", "",
    make("div", { className: "room" }, map), make("p", { className: "caption" }, caption), reader);
}
