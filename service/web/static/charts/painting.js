// Draws a `Scatter`: training rows, the names of their classes, then new cases.

const INK = "#16222f";
const FADED = "#dde2e8";
const LARGE_PRIME = 1_000_003;
const NAMED_CLASSES = 20;
const NAMED_CASES = 40;
const DIAMOND = new Path2D("M0-8L8 0L0 8L-8 0Z");

export function drawMap(scatter) {
  const { canvas, x, y, colouring, singled, placed } = scatter;
  const { width, height, zoom, left, top } = scatter.projection();
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `600 12px ${getComputedStyle(canvas).fontFamily}`;

  const stands = (code) => !singled.size || singled.has(code);
  const radius = Math.min(6, Math.max(2, 110 / Math.sqrt(x.length)) * zoom ** 0.3);
  const stamps = colouring.classes.map(({ colour, shape, size }, code) =>
    makeStamp(shape, stands(code) ? colour : FADED, radius * size),
  );
  for (const standing of [false, true]) {
    for (let k = 0; k < x.length; k++) {
      // In a scattered order, so that no class hides another by being drawn last.
      const point = (k * LARGE_PRIME) % x.length;
      const code = colouring.codes[point];
      if (stands(code) !== standing) continue;
      const { picture, half } = stamps[code];
      const [across, down] = [Math.round(left(x[point])), Math.round(top(y[point]))];
      if (across < -half || down < -half || across > width + half || down > height + half) continue;
      pen.drawImage(picture, across - half, down - half, 2 * half, 2 * half);
    }
  }

  const write = writer(pen);
  for (const { at } of placed) drawDiamond(pen, left(at[0]), top(at[1]));
  for (const { name, at } of placed.slice(0, NAMED_CASES))
    write(name, left(at[0]), top(at[1]) - 13);
  if (colouring.ordered) return;
  const members = colouring.classes.map(() => []);
  colouring.codes.forEach((code, point) => members[code].push(point));
  for (const code of [...members.keys()].filter(stands).slice(0, NAMED_CLASSES)) {
    write(
      colouring.classes[code].name,
      left(median(x, members[code])),
      top(median(y, members[code])),
    );
  }
}

/** Copying a small picture is far quicker than filling a path for each point. */
function makeStamp(shape, colour, radius) {
  const half = Math.ceil(1.3 * radius);
  const side = Math.ceil(2 * half * devicePixelRatio);
  const pen = new OffscreenCanvas(side, side).getContext("2d");
  pen.setTransform(radius * devicePixelRatio, 0, 0, radius * devicePixelRatio, side / 2, side / 2);
  Object.assign(pen, { fillStyle: colour, globalAlpha: 0.75 });
  pen.fill(new Path2D(shape));
  return { picture: pen.canvas.transferToImageBitmap(), half };
}

function drawDiamond(pen, x, y) {
  pen.save();
  pen.translate(x, y);
  Object.assign(pen, { fillStyle: INK, strokeStyle: "#fff", lineWidth: 2 });
  pen.fill(DIAMOND);
  pen.stroke(DIAMOND);
  pen.restore();
}

/** Writes names, leaving out any that would cover an earlier one. */
function writer(pen) {
  const taken = [];
  Object.assign(pen, {
    textAlign: "center",
    fillStyle: INK,
    strokeStyle: "#fff",
    lineWidth: 4,
    lineJoin: "round",
  });
  return (name, x, y) => {
    const text = name.length > 30 ? `${name.slice(0, 29)}…` : name;
    const half = pen.measureText(text).width / 2;
    if (
      taken.some((other) => Math.abs(other.x - x) < other.half + half && Math.abs(other.y - y) < 14)
    )
      return;
    taken.push({ x, y, half });
    pen.strokeText(text, x, y);
    pen.fillText(text, x, y);
  };
}

function median(values, points) {
  return Float64Array.from(points, (point) => values[point]).sort()[points.length >> 1];
}
